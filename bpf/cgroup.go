package bpf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// ErrBadCgroup marks a path that is missing, unreadable or not a cgroup v2 directory.
var ErrBadCgroup = errors.New("bad cgroup path")

// CgroupRoot returns the mount of cgroup v2 that shows the most of the tree. On
// hosts that also use v1 it is not /sys/fs/cgroup, and in a pod that path shows
// only the container's own cgroup.
func CgroupRoot() (string, error) {
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup2"))
	if err != nil {
		return "", fmt.Errorf("read the mount table: %w", err)
	}
	return widestMount(mounts)
}

func widestMount(mounts []*mountinfo.Info) (string, error) {
	if len(mounts) == 0 {
		return "", errors.New("cgroup v2 is not mounted")
	}
	widest := slices.MinFunc(mounts, func(a, b *mountinfo.Info) int { return depth(a.Root) - depth(b.Root) })
	return widest.Mountpoint, nil
}

// depth counts levels below the root of the cgroup namespace. A mount made
// outside the namespace has a root such as "/../..", which is above it.
func depth(root string) (levels int) {
	for name := range strings.SplitSeq(root, "/") {
		if name == ".." {
			levels--
		} else if name != "" {
			levels++
		}
	}
	return levels
}

// ResolveCgroup returns the directory that [OpenFastPath] would attach to.
func ResolveCgroup(path string) (string, error) {
	if path == "" {
		return CgroupRoot()
	}
	var filesystem unix.Statfs_t
	// The trailing slash makes a plain file an error.
	if err := unix.Statfs(path+"/", &filesystem); err != nil {
		return "", fmt.Errorf("%w %q: %w", ErrBadCgroup, path, err)
	}
	if filesystem.Type != unix.CGROUP2_SUPER_MAGIC {
		return "", fmt.Errorf("%w %q: not in a cgroup v2 mount", ErrBadCgroup, path)
	}
	return path, nil
}
