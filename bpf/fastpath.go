package bpf

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"
)

// Window is the most redirected bytes that may be unread in one direction.
const Window = int(fastPathLimitLIMIT_WINDOW)

// ServerID identifies one listener, for as long as nothing else listens on its
// port. It is comparable, and has meaning only to the FastPath that gave it.
// The zero value stands for any server.
type ServerID struct {
	netns, generation uint64
}

// FastPath moves bytes straight between the engine's sockets and their peers on
// this node, past the TCP stack. It is safe for concurrent use, except for Close.
type FastPath struct {
	objects fastPathObjects
	held    closers
	table   *slotTable
	closed  atomic.Bool

	// What the self-test sent, which Bytes leaves out.
	testedTo, testedFrom uint64
}

// OpenFastPath attaches the fast path to a cgroup v2 directory, or to the root
// of the mount if that is "", and tests it. The cgroup must hold both this
// process and the backends. The error wraps [ErrBadCgroup], [os.ErrPermission],
// [ErrOutsideCgroup] or [ErrUnsafeKernel] when one of those is the cause.
func OpenFastPath(cgroup string) (*FastPath, error) {
	cgroup, err := ResolveCgroup(cgroup)
	if err != nil {
		return nil, err
	}
	if err := checkKernel(); err != nil {
		return nil, err
	}
	return attachAndTest(cgroup)
}

func attachAndTest(cgroup string) (*FastPath, error) {
	f := &FastPath{}
	if err := f.attach(cgroup); err != nil {
		return nil, errors.Join(fmt.Errorf("attach the fast path: %w", explain(err)), f.Close())
	}
	if err := f.selfTest(); err != nil {
		return nil, errors.Join(fmt.Errorf("self-test in %s: %w", cgroup, err), f.Close())
	}
	f.testedTo, f.testedFrom = f.table.sent()
	return f, nil
}

func (f *FastPath) attach(cgroup string) (err error) {
	if err := loadFastPathObjects(&f.objects, nil); err != nil {
		return err
	}
	f.held = append(f.held, &f.objects)
	if f.table, err = newSlotTable(f.objects.Slots); err != nil {
		return err
	}
	// A socket takes the map's program when it is added, so this comes first.
	err = link.RawAttachProgram(link.RawAttachProgramOptions{
		Target: f.objects.Sockets.FD(), Program: f.objects.RouteMessage, Attach: ebpf.AttachSkMsgVerdict,
	})
	if err != nil {
		return err
	}
	attached, err := link.AttachCgroup(link.CgroupOptions{
		Path: cgroup, Program: f.objects.PairSockets, Attach: ebpf.AttachCGroupSockOps,
	})
	if err != nil {
		return err
	}
	f.held = append(f.held, attached)
	return nil
}

// Register offers a TCP socket for the fast path, before it connects. It will
// pair only with the given server; a probe passes the zero ServerID. After an
// error, such as [ErrFull], the socket is untouched and works as plain TCP.
func (f *FastPath) Register(fd int, server ServerID) (*Pair, error) {
	cookie, err := unix.GetsockoptUint64(fd, unix.SOL_SOCKET, unix.SO_COOKIE)
	if err != nil {
		return nil, fmt.Errorf("read the cookie of descriptor %d: %w", fd, err)
	}
	index, err := f.table.take(cookie, server)
	if err != nil {
		return nil, err
	}
	member := fastPathMember{
		Cookie: cookie,
		Peer:   socketKey(cookie, fastPathSideSIDE_BACKEND),
		Slot:   uint64(index),
		Side:   uint64(fastPathSideSIDE_ENGINE),
	}
	if err := f.objects.Members.Update(int32(fd), &member, ebpf.UpdateNoExist); err != nil {
		f.table.release(index)
		return nil, fmt.Errorf("register descriptor %d: %w", fd, err)
	}
	return &Pair{path: f, slot: &f.table.slots[index], index: index, cookie: cookie}, nil
}

// Full reports whether Register would give [ErrFull]. It takes no lock.
func (f *FastPath) Full() bool { return len(f.table.free) == 0 }

// Bytes returns how many bytes have been redirected in each direction.
func (f *FastPath) Bytes() (toBackend, fromBackend uint64, err error) {
	if f.closed.Load() {
		return 0, 0, fmt.Errorf("read the fast path's counters: %w", os.ErrClosed)
	}
	toBackend, fromBackend = f.table.sent()
	return toBackend - f.testedTo, fromBackend - f.testedFrom, nil
}

// Close detaches the fast path. Call it once the engine has stopped: pairs that
// remain keep their bytes, but can no longer fall back to TCP.
func (f *FastPath) Close() error {
	f.closed.Store(true)
	return f.held.close()
}
