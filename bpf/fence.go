package bpf

//go:generate go tool bpf2go -cc clang-14 -target bpfel -cflags "-mcpu=v2 -Wall -Werror -I/usr/include/x86_64-linux-gnu -I/usr/include/aarch64-linux-gnu" fence c/fence.c

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// lockPatience bounds the wait for another process, which may be stopped.
const lockPatience = 2 * time.Second

// Fence refuses all TCP and UDP to a set of addresses, but for what [Steering]
// gives a socket. It is pinned, so it outlasts the process, and the processes of
// one network namespace share it. Only Refusals is safe for concurrent use.
type Fence struct {
	directory *os.File
	installed installation
}

// OpenFence prepares to use the fence in a directory of a BPF file system,
// making the directory if need be. It changes nothing that is pinned there.
// Without privileges, the error wraps [os.ErrPermission].
func OpenFence(directory string) (*Fence, error) {
	if err := CheckFence(directory); err != nil {
		return nil, err
	}
	opened, err := openPinDirectory(directory)
	if err != nil {
		return nil, fmt.Errorf("pin directory %q: %w", directory, err)
	}
	return &Fence{directory: opened}, nil
}

// Edit runs change while no other process edits the fence, so change can keep
// the host's addresses in step with it. If no address is left, the pins go.
func (f *Fence) Edit(change func(*FenceEditor) error) error {
	if err := f.lock(); err != nil {
		return fmt.Errorf("lock %s: %w", f.directory.Name(), err)
	}
	defer func() { _ = unix.Flock(int(f.directory.Fd()), unix.LOCK_UN) }()

	editor := &FenceEditor{fence: f}
	defer editor.close()
	if err := editor.open(); err != nil {
		return fmt.Errorf("open the fence in %s: %w", f.directory.Name(), explain(err))
	}
	return errors.Join(change(editor), editor.unpinIfEmpty())
}

func (f *Fence) lock() error {
	for deadline := time.Now().Add(lockPatience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if err := unix.Flock(int(f.directory.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
	}
	return errors.New("another process holds the lock")
}

// Refusals counts the SYNs and datagrams refused since the fence was pinned. It
// includes what was steered by a program attached since the last Enforce.
func (f *Fence) Refusals() (count uint64, err error) {
	counter, err := ebpf.LoadPinnedMap(f.path(refusalsPin), nil)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err == nil {
		defer counter.Close()
		err = counter.Lookup(uint32(0), &count)
	}
	if err != nil {
		return 0, fmt.Errorf("read the fence's counter: %w", err)
	}
	return count, nil
}

// Close leaves the fence standing.
func (f *Fence) Close() error {
	return f.directory.Close()
}

// Addresses lists what has been added, by any process.
func (e *FenceEditor) Addresses() (addresses []netip.Addr, err error) {
	if e.fenced == nil {
		return nil, nil
	}
	var key [16]byte
	entries := e.fenced.Iterate()
	for entries.Next(&key, new(uint8)) {
		addresses = append(addresses, netip.AddrFrom16(key).Unmap())
	}
	return addresses, entries.Err()
}

// Add lists an address. It is sure to be fenced only after [FenceEditor.Enforce].
func (e *FenceEditor) Add(address netip.Addr) error {
	err := e.makeMaps()
	if err == nil {
		err = e.fenced.Put(address.As16(), uint8(1))
	}
	if errors.Is(err, unix.E2BIG) {
		err = fmt.Errorf("the limit of %d addresses is reached", e.fenced.MaxEntries())
	}
	if err != nil {
		return fmt.Errorf("fence %s: %w", address, explain(err))
	}
	return nil
}

// Remove stops fencing an address, if it was fenced.
func (e *FenceEditor) Remove(address netip.Addr) error {
	if e.fenced == nil {
		return nil
	}
	if err := e.fenced.Delete(address.As16()); err != nil && !errors.Is(err, ebpf.ErrKeyNotExist) {
		return fmt.Errorf("stop fencing %s: %w", address, err)
	}
	return nil
}
