//go:build e2e

package host

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/deploy/stress/rig"
)

type bpfObject struct {
	kind string // map, prog or link
	id   uint32
}

var objectPattern = regexp.MustCompile(`(?m)^(map|prog|link)_id:\s+(\d+)$`)

// bpfObjects lists what a process holds.
func bpfObjects(t *testing.T, pid int) (objects []bpfObject) {
	paths, err := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid))
	rig.Must(t, err)
	for _, path := range paths {
		info, _ := os.ReadFile(path) // a connection may have closed since
		for _, match := range objectPattern.FindAllStringSubmatch(string(info), -1) {
			id, err := strconv.ParseUint(match[2], 10, 32)
			rig.Must(t, err)
			objects = append(objects, bpfObject{match[1], uint32(id)})
		}
	}
	return objects
}

func (o bpfObject) exists(t *testing.T) bool {
	var handle io.Closer
	var err error
	switch o.kind {
	case "map":
		handle, err = ebpf.NewMapFromID(ebpf.MapID(o.id))
	case "prog":
		handle, err = ebpf.NewProgramFromID(ebpf.ProgramID(o.id))
	default:
		handle, err = link.NewFromID(link.ID(o.id))
	}
	if errors.Is(err, os.ErrNotExist) {
		return false
	}
	rig.Must(t, err)
	rig.Must(t, handle.Close())
	return true
}

// mapEntries adds up those of a process's maps.
func mapEntries(t *testing.T, pid int) (count int) {
	for _, object := range bpfObjects(t, pid) {
		if object.kind == "map" {
			count += object.entries(t)
		}
	}
	return count
}

// entries counts a map's keys or sockets. Plain arrays are always full, and count as empty.
func (o bpfObject) entries(t *testing.T) (count int) {
	table, err := ebpf.NewMapFromID(ebpf.MapID(o.id))
	rig.Must(t, err)
	defer table.Close()
	switch table.Type() {
	case ebpf.Array, ebpf.PerCPUArray, ebpf.SkStorage:
		return 0
	}
	var key any
	for range table.MaxEntries() {
		next, err := table.NextKeyBytes(key)
		if rig.Must(t, err); next == nil {
			break
		}
		if value, err := table.LookupBytes(next); value != nil || errors.Is(err, unix.ENOSPC) { // a socket that has no room for its cookie
			count++
		}
		key = next
	}
	return count
}

// leftoverSockets finds listeners of Sluice's, and backends' connections that are still open.
func leftoverSockets(t *testing.T) error {
	ipv4, err4 := netlink.SocketDiagTCP(unix.AF_INET)
	ipv6, err6 := netlink.SocketDiagTCP(unix.AF_INET6)
	names, errUnix := os.ReadFile("/proc/self/net/unix")
	rig.Must(t, errors.Join(err4, err6, errUnix))
	for _, socket := range append(ipv4, ipv6...) {
		port := fmt.Sprint(socket.ID.SourcePort)
		ofBackend := port == rig.BackendHTTPPort || port == rig.BackendTCPPort
		if socket.State == netlink.TCP_LISTEN && !ofBackend || socket.State == netlink.TCP_ESTABLISHED && ofBackend {
			return fmt.Errorf("a socket on port %s is still in state %d", port, socket.State)
		}
	}
	if strings.Contains(string(names), "@sluice/") {
		return errors.New("the hand-over socket is still there")
	}
	return nil
}
