package bpf

import (
	"errors"
	"fmt"
	"os"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"
)

const ownNamespace = "/proc/thread-self/ns/net"

// installation identifies a loaded program and the maps that it reads.
type installation struct {
	program          ebpf.ProgramID
	fenced, refusals ebpf.MapID
}

// Enforce makes this release's program the fence, with no moment unfenced. It
// also moves the fence behind any newer program: that changes no verdict, but
// only the last program can tell what is refused. When there is nothing to
// change it costs a few system calls.
func (e *FenceEditor) Enforce() error {
	if e.isEmpty() {
		return nil
	}
	if err := e.enforce(); err != nil {
		return fmt.Errorf("attach the fence: %w", explain(err))
	}
	return nil
}

func (e *FenceEditor) enforce() error {
	namespace, err := os.Open(ownNamespace)
	if err != nil {
		return err
	}
	defer namespace.Close()
	if err := e.makeMaps(); err != nil {
		return err
	}
	found, err := e.lastInstalled(namespace)
	if err != nil || found.program != 0 && found == e.fence.installed {
		return err
	}
	if err := e.install(namespace, &found.program); err != nil {
		return err
	}
	e.fence.installed = found
	return nil
}

// lastInstalled pairs the namespace's last program, if any, with the pinned maps.
func (e *FenceEditor) lastInstalled(namespace *os.File) (found installation, err error) {
	attached, queryErr := link.QueryPrograms(link.QueryOptions{Target: int(namespace.Fd()), Attach: ebpf.AttachSkLookup})
	fenced, fencedErr := e.fenced.Info()
	refusals, refusalsErr := e.refusals.Info()
	if err := errors.Join(queryErr, fencedErr, refusalsErr); err != nil {
		return found, err
	}
	if count := len(attached.Programs); count > 0 {
		found.program = attached.Programs[count-1].ID
	}
	found.fenced, _ = fenced.ID()
	found.refusals, _ = refusals.ID()
	return found, nil
}

func (e *FenceEditor) install(namespace *os.File, id *ebpf.ProgramID) error {
	var programs fencePrograms
	maps := map[string]*ebpf.Map{fenceMapFenced: e.fenced, fenceMapRefusals: e.refusals}
	if err := loadFenceObjects(&programs, &ebpf.CollectionOptions{MapReplacements: maps}); err != nil {
		return err
	}
	defer programs.Close()
	attached, err := link.AttachNetNs(int(namespace.Fd()), programs.Refuse)
	if err != nil {
		return err
	}
	defer attached.Close()
	info, err := attached.Info()
	if err != nil {
		return err
	}
	*id = info.Program
	return e.fence.replaceLink(attached)
}

// replaceLink lets go of the pinned link only once its successor is pinned.
func (f *Fence) replaceLink(successor link.Link) error {
	// Closing the last descriptor detaches at once, where unpinning alone is lazy.
	if old, err := link.LoadPinnedLink(f.path(linkPin), nil); err == nil {
		defer old.Close()
	}
	if err := f.unpin(nextLinkPin); err != nil {
		return err
	}
	if err := successor.Pin(f.path(nextLinkPin)); err != nil {
		return err
	}
	return os.Rename(f.path(nextLinkPin), f.path(linkPin))
}

// checkNamespace keeps us from editing the fence of another host that shares the
// directory. A link whose namespace is gone has inode 0, and may be replaced.
func (f *Fence) checkNamespace() error {
	pinned, err := link.LoadPinnedLink(f.path(linkPin), nil)
	if err != nil {
		return err
	}
	defer pinned.Close()
	var own unix.Stat_t
	info, err := pinned.Info()
	if err := errors.Join(err, unix.Stat(ownNamespace, &own)); err != nil {
		return err
	}
	if target := info.NetNs(); target != nil && target.NetnsInode != 0 && uint64(target.NetnsInode) != own.Ino {
		return errors.New("it belongs to another network namespace")
	}
	return nil
}
