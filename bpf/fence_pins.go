package bpf

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// The pins are a stored format, shared with earlier and later releases, as is the
// flock on their directory. Any subset of them is a state to carry on from.
const (
	addressesPin = "fence-v1-addresses"
	refusalsPin  = "fence-v1-refusals"
	linkPin      = "fence-v1-link"
	nextLinkPin  = "fence-v1-next-link" // only until it is renamed to linkPin
)

// FenceEditor changes a fence, during one call of [Fence.Edit]. It opens the pins
// anew each time, as another process may have replaced them.
// The zero value lists no address and has none to remove.
type FenceEditor struct {
	fence            *Fence
	fenced, refusals *ebpf.Map // nil if not pinned
}

// checkPinDirectory allows for one that is yet to be made.
func checkPinDirectory(path string) error {
	var filesystem unix.Statfs_t
	err := unix.Statfs(path, &filesystem)
	if errors.Is(err, fs.ErrNotExist) {
		err = unix.Statfs(filepath.Dir(path), &filesystem)
	}
	if err == nil && filesystem.Type != unix.BPF_FS_MAGIC {
		return errors.New("not on a BPF file system (to mount one: mount -t bpf bpf /sys/fs/bpf)")
	}
	return err
}

func openPinDirectory(path string) (*os.File, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return os.Open(path)
}

func (f *Fence) path(pin string) string {
	return filepath.Join(f.directory.Name(), pin)
}

func (f *Fence) unpin(pins ...string) error {
	for _, pin := range pins {
		if err := unlessMissing(os.Remove(f.path(pin))); err != nil {
			return err
		}
	}
	return nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (e *FenceEditor) open() (err error) {
	if err := unlessMissing(e.fence.checkNamespace()); err != nil {
		return err
	}
	if e.fenced, err = ebpf.LoadPinnedMap(e.fence.path(addressesPin), nil); unlessMissing(err) != nil {
		return err
	}
	e.refusals, err = ebpf.LoadPinnedMap(e.fence.path(refusalsPin), nil)
	return unlessMissing(err)
}

func (e *FenceEditor) makeMaps() (err error) {
	if e.fenced == nil {
		e.fenced, err = e.fence.pinNewMap(fenceMapFenced, addressesPin)
	}
	if e.refusals == nil && err == nil {
		e.refusals, err = e.fence.pinNewMap(fenceMapRefusals, refusalsPin)
	}
	return err
}

func (f *Fence) pinNewMap(name, pin string) (*ebpf.Map, error) {
	spec, err := loadFence()
	if err != nil {
		return nil, err
	}
	made, err := ebpf.NewMap(spec.Maps[name])
	if err != nil {
		return nil, err
	}
	if err := made.Pin(f.path(pin)); err != nil {
		return nil, errors.Join(err, made.Close())
	}
	return made, nil
}

func (e *FenceEditor) isEmpty() bool {
	return e.fenced == nil || errors.Is(e.fenced.NextKey(nil, new([16]byte)), ebpf.ErrKeyNotExist)
}

func (e *FenceEditor) unpinIfEmpty() error {
	if !e.isEmpty() {
		return nil
	}
	return e.fence.unpin(nextLinkPin, linkPin, refusalsPin, addressesPin)
}

func (e *FenceEditor) close() {
	e.fenced.Close()
	e.refusals.Close()
}
