package bpf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrUnsafeKernel marks a kernel that fails the fast path's version check or self-test.
var ErrUnsafeKernel = errors.New("the fast path is not safe on this kernel")

// Mapping a socket that an MPTCP listener accepted can crash Linux
// (CVE-2025-68227), so this is decided by version and never by trying.
var (
	mptcpFixed     = []int{6, 18}
	mptcpBackports = map[[2]int]int{{6, 1}: 159, {6, 6}: 118, {6, 12}: 60, {6, 17}: 10}
)

// Release is the running kernel's version.
func Release() string {
	var system unix.Utsname
	_ = unix.Uname(&system) // fails only for a bad pointer
	return unix.ByteSliceToString(system.Release[:])
}

func checkKernel() error { return checkRelease(Release()) }

// checkRelease takes a release at its word. One that hides its patch level, as
// in 6.8.0-51-generic, is refused even if its vendor has applied the fix.
func checkRelease(release string) error {
	var major, minor, patch int
	if _, err := fmt.Sscanf(release, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return fmt.Errorf("%w: cannot read a version in %q", ErrUnsafeKernel, release)
	}
	order := slices.Compare([]int{major, minor}, mptcpFixed)
	mainline := order > 0 || order == 0 && !strings.Contains(release, ".0-rc")
	if first, backported := mptcpBackports[[2]int{major, minor}]; mainline || backported && patch >= first {
		return nil
	}
	return fmt.Errorf("%w: Linux %s may crash on a mapped MPTCP socket (CVE-2025-68227); "+
		"6.1.159, 6.6.118, 6.12.60, 6.17.10 and 6.18 have the fix", ErrUnsafeKernel, release)
}
