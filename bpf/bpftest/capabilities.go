package bpftest

import (
	"errors"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// capabilitySets holds a thread's capabilities, 32 to an element.
type capabilitySets [2]unix.CapUserData

func header() *unix.CapUserHeader {
	return &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
}

func checkCapabilities() error {
	var held capabilitySets
	if err := unix.Capget(header(), &held[0]); err != nil {
		return err
	}
	for _, capability := range []int{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_BPF} {
		if held[capability/32].Effective&(1<<(capability%32)) == 0 {
			return errors.New("eBPF tests need CAP_SYS_ADMIN, CAP_NET_ADMIN and CAP_BPF")
		}
	}
	return nil
}

// WithCapabilities runs body with only the given capabilities in effect.
// Goroutines that body starts keep them all.
func WithCapabilities(t testing.TB, capabilities []int, body func()) {
	t.Helper()
	runtime.LockOSThread()
	var held capabilitySets
	must(t, "read capabilities", unix.Capget(header(), &held[0]))
	defer func() {
		must(t, "restore capabilities", unix.Capset(header(), &held[0]))
		runtime.UnlockOSThread() // only a restored thread may run other goroutines
	}()

	reduced := held
	reduced[0].Effective, reduced[1].Effective = 0, 0
	for _, capability := range capabilities {
		reduced[capability/32].Effective |= 1 << (capability % 32)
	}
	must(t, "drop capabilities", unix.Capset(header(), &reduced[0]))
	body()
}
