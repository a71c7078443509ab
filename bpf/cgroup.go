package bpf

import (
	"errors"
	"fmt"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// ErrBadCgroup marks a path that is missing, unreadable or not a cgroup v2 directory.
var ErrBadCgroup = errors.New("bad cgroup path")

// CgroupRoot returns where cgroup v2 is mounted, which on hosts that also use
// v1 is not /sys/fs/cgroup.
func CgroupRoot() (string, error) {
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup2"))
	if err != nil {
		return "", fmt.Errorf("read the mount table: %w", err)
	}
	if len(mounts) == 0 {
		return "", errors.New("cgroup v2 is not mounted")
	}
	return mounts[0].Mountpoint, nil
}

func resolveCgroup(path string) (string, error) {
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
