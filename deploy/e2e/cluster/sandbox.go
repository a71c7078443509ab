package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const initReady = "ready\n"

// runInit is a host's first process, which has all its namespaces but the cgroup's.
func (h *Host) runInit() error {
	if os.Getpid() != 1 {
		return errors.New("a host's init must start in new namespaces")
	}
	steps := []func() error{h.confineCgroups, h.isolate, mountCgroups}
	if h.isNode() {
		steps = append(steps, h.mountDisks, feignSysctls, shareMounts)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	signal.Ignore(unix.SIGCHLD) // the kernel then reaps orphans
	fmt.Print(initReady)
	for {
		time.Sleep(time.Hour)
	}
}

// confineCgroups makes the host's cgroup the root of all that it sees, and then
// leaves that root empty, as cgroup v2 requires of a parent.
func (h *Host) confineCgroups() error {
	if err := h.cgroups().join(); err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("make a cgroup namespace: %w", err)
	}
	return h.cgroups().child("init").join()
}

type mount struct {
	source, target, filesystem string
	flags                      uintptr
	options                    string
}

func mountAll(mounts ...mount) error {
	for _, m := range mounts {
		if err := unix.Mount(m.source, m.target, m.filesystem, m.flags, m.options); err != nil {
			return fmt.Errorf("mount %s: %w", m.target, err)
		}
	}
	return nil
}

func fresh(filesystem, target string) mount {
	return mount{source: filesystem, target: target, filesystem: filesystem}
}

func bind(source, target string) mount {
	return mount{source: source, target: target, flags: unix.MS_BIND | unix.MS_REC}
}

func readOnly(target string) mount {
	return mount{target: target, flags: unix.MS_REMOUNT | unix.MS_BIND | unix.MS_RDONLY}
}

// isolate hides the machine's /sys and /run, and leaves writable only the
// kernel settings that belong to the network namespace.
func (h *Host) isolate() error {
	if err := mountAll(mount{target: "/", flags: unix.MS_REC | unix.MS_PRIVATE}); err != nil {
		return err
	}
	if err := unix.Unmount("/sys", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("unmount /sys: %w", err)
	}
	return errors.Join(unix.Sethostname([]byte(h.Name)), mountAll(
		fresh("proc", "/proc"),
		bind("/proc/sys/net", "/proc/sys/net"), bind("/proc/sys", "/proc/sys"), readOnly("/proc/sys"),
		fresh("sysfs", "/sys"), readOnly("/sys"),
		fresh("bpf", "/sys/fs/bpf"), fresh("tmpfs", cgroupMounts), fresh("tmpfs", "/run"),
	))
}

func mountCgroups() error {
	all, err := hierarchies()
	for _, h := range all {
		m := fresh("cgroup2", h.mount)
		if h.controllers != "" {
			m.filesystem, m.options = "cgroup", h.controllers
		}
		err = errors.Join(err, os.MkdirAll(h.mount, 0o755), mountAll(m))
	}
	return err
}

// mountDisks gives a node the folders that outlast its reboots.
func (h *Host) mountDisks() (err error) {
	for _, dir := range []string{"/var/lib", "/var/log"} {
		err = errors.Join(err, os.MkdirAll(h.path(dir), 0o755), mountAll(bind(h.path(dir), dir)))
	}
	return errors.Join(err, mountAll(bind("/dev/null", "/dev/kmsg")))
}

// kubeletSysctls are settings of the whole machine, without which the kubelet does not start.
var kubeletSysctls = map[string]string{
	"kernel/panic": "10", "kernel/panic_on_oops": "1",
	"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
	"vm/overcommit_memory": "1", "vm/panic_on_oom": "0",
}

// feignSysctls covers each with a plain file, so that the machine keeps its own.
func feignSysctls() (err error) {
	for name, value := range kubeletSysctls {
		file := filepath.Join("/run", filepath.Base(name))
		err = errors.Join(err, os.WriteFile(file, []byte(value), 0o644), mountAll(bind(file, "/proc/sys/"+name)))
	}
	return err
}

// shareMounts lets volumes propagate to pods. The peer groups are new, as the
// mounts were private, so nothing reaches the machine.
func shareMounts() error { return mountAll(mount{target: "/", flags: unix.MS_REC | unix.MS_SHARED}) }
