//go:build e2e

package fastpath

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"sluice.dev/sluice/deploy/stress/rig"
)

// kernelMap opens one of Sluice's own maps.
func (s *site) kernelMap(name string) *ebpf.Map {
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", s.Pid))
	rig.Must(s.t, err)
	for _, path := range descriptors {
		var id ebpf.MapID
		text, _ := os.ReadFile(path) // a socket may have closed
		_, after, _ := strings.Cut(string(text), "map_id:")
		if _, err := fmt.Sscan(after, &id); err != nil {
			continue
		}
		m, err := ebpf.NewMapFromID(id)
		rig.Must(s.t, err)
		s.t.Cleanup(func() { m.Close() })
		if info, err := m.Info(); err == nil && info.Name == name {
			return m
		}
	}
	s.t.Fatalf("Sluice has no map named %s", name)
	return nil
}

// requireRecovery waits for the fast path to carry a request again.
func (s *site) requireRecovery() {
	large := smallStep
	large.pad = strings.Repeat("x", 10_000)
	rig.Eventually(s.t, func() error {
		if before := s.toBackend(); s.client(large) != whole || s.toBackend()-before < len(large.pad) {
			return errors.New("the fast path has not come back")
		}
		return nil
	})
}

// A crowd is requests that the backend holds, each on a connection of its own.
type crowd struct {
	arrived, answered sync.WaitGroup
	dismissed         chan struct{}
}

func (c *crowd) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/held" {
		respond(w, r)
		return
	}
	c.arrived.Done()
	<-c.dismissed
}

// gather adds a hundred requests on one HTTP/2 connection, to spare descriptors.
func (c *crowd) gather(t *testing.T) {
	transport := &http.Transport{Protocols: new(http.Protocols), MaxConnsPerHost: 1}
	transport.Protocols.SetUnencryptedHTTP2(true)
	c.arrived.Add(100)
	for range 100 {
		c.answered.Go(func() {
			response, err := (&http.Client{Transport: transport}).Get("http://" + gatewayAddress + "/held")
			if err != nil {
				panic(err) // as gather would wait for ever
			}
			defer response.Body.Close()
			if text, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
				panic(fmt.Sprintf("a held request got %s: %s", response.Status, text))
			}
		})
	}
	c.arrived.Wait()
	t.Cleanup(transport.CloseIdleConnections)
}

func TestEverySlotIsTaken(t *testing.T) {
	inSite(t, func(s *site) {
		p, c := s.newPod(), &crowd{dismissed: make(chan struct{})}
		serveGo(t, p.listen(), c.serve)
		s.route(p.IPv4.String())
		s.serve("on")
		s.awaitProbes(true, 1)
		held := 0
		for slots := int(s.kernelMap("slots").MaxEntries()); held < slots+100; held += 100 {
			c.gather(t)
		}
		full := s.play()
		s.requirePath(full, false)
		close(c.dismissed)
		c.answered.Wait()
		s.requireRecovery() // although idle connections still have the slots
		s.compareWithTCP(full, fmt.Sprintf("; %d more were held open meanwhile", held))
	})
}

// fillSockmap adds sockets until there is no room. They outnumber the descriptors that
// a process may have, so each batch is left in transit on a Unix socket.
func fillSockmap(t *testing.T, sockets *ebpf.Map) (keepers []int) {
	for key, full := uint32(0), false; !full; {
		var batch []int
		for ; len(batch) < 250 && !full; key++ {
			batch = append(batch, boundSocket(t, key))
			err := sockets.Put(1<<63|uint64(key), uint64(batch[len(batch)-1]))
			if full = errors.Is(err, unix.E2BIG); !full {
				rig.Must(t, err)
			}
		}
		ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
		rig.Must(t, err)
		rig.Must(t, unix.Sendmsg(ends[0], nil, unix.UnixRights(batch...), nil, 0))
		closeAll(append(batch, ends[0]))
		keepers = append(keepers, ends[1])
	}
	return keepers
}

func boundSocket(t *testing.T, n uint32) int {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	rig.Must(t, err)
	address := &unix.SockaddrInet4{Port: 1 + int(n%60000)}
	binary.BigEndian.PutUint32(address.Addr[:], 127<<24|(n+1))
	rig.Must(t, unix.Bind(fd, address))
	return fd
}

func closeAll(descriptors []int) {
	for _, fd := range descriptors {
		unix.Close(fd)
	}
}

func TestTheSockmapIsFull(t *testing.T) {
	inSite(t, func(s *site) {
		p := s.newPod()
		serveGo(t, p.listen(), respond)
		s.route(p.IPv4.String())
		s.serve("on")
		s.awaitProbes(true, 1)
		// With room for one socket, the engine's is mapped and the backend's is not.
		sockets := s.kernelMap("sockets")
		keepers := fillSockmap(t, sockets)
		rig.Must(t, sockets.Delete(uint64(1<<63)))
		full := s.play()
		if full.toBackend > 500*len(s.script) {
			t.Errorf("%d bytes were redirected", full.toBackend)
		}
		closeAll(keepers)
		s.requireRecovery()
		s.compareWithTCP(full, "")
	})
}
