package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const cgroupMounts = "/sys/fs/cgroup"

// A hierarchy is a line of /proc/self/cgroup.
type hierarchy struct {
	controllers string // empty for cgroup v2
	mount       string
	own         string // this process's cgroup
}

// hierarchies puts cgroup v2 first.
func hierarchies() ([]hierarchy, error) {
	text, err := os.ReadFile("/proc/self/cgroup")
	all := []hierarchy{{mount: cgroupMounts}}
	for line := range strings.Lines(string(text)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); fields[1] != "" {
			mount := filepath.Join(cgroupMounts, strings.TrimPrefix(fields[1], "name="))
			all = append(all, hierarchy{controllers: fields[1], mount: mount, own: fields[2]})
			all[0].mount = filepath.Join(cgroupMounts, "unified")
		}
	}
	return all, err
}

// cgroups is one group's directory in each hierarchy, that of cgroup v2 first.
type cgroups []string

// chooseCgroups stays below the caller, and so within its limits, in cgroup v1.
// In v2 it starts from the root, as a cgroup with processes passes on no controllers.
func chooseCgroups() (cgroups, error) {
	all, err := hierarchies()
	name := "sluice-cluster-" + strings.ToLower(rand.Text()[:10])
	var group cgroups
	for _, h := range all {
		group = append(group, filepath.Join(h.mount, h.own, name))
	}
	return group, err
}

func (g cgroups) child(name string) (child cgroups) {
	for _, dir := range g {
		child = append(child, filepath.Join(dir, name))
	}
	return child
}

func (g cgroups) create() error {
	for _, dir := range g {
		if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("make a cgroup: %w", err)
		}
	}
	return nil
}

// createParent makes a group whose children are ready for use.
func (g cgroups) createParent() error {
	err := g.create()
	if err != nil {
		return err
	}
	for _, dir := range g[1:] {
		err = errors.Join(err, inheritCPUSet(dir))
	}
	return errors.Join(err, g.delegateControllers())
}

// inheritCPUSet has a v1 cpuset, and all below it, start with its parent's CPUs.
// An empty one takes no process.
func inheritCPUSet(dir string) (err error) {
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
		if value, missing := os.ReadFile(filepath.Join(dir, "..", name)); missing == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), value, 0))
		}
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "cgroup.clone_children"), []byte("1"), 0))
}

// weigh has the group compete for the CPUs as so many busy threads would. Left alone,
// a whole cluster counts as one, and starves beside a compiler.
func (g cgroups) weigh(threads int) (err error) {
	for _, dir := range g[1:] {
		shares := filepath.Join(dir, "cpu.shares")
		if _, missing := os.Stat(shares); missing == nil {
			err = os.WriteFile(shares, fmt.Append(nil, 1024*threads), 0)
		}
	}
	return err
}

func (g cgroups) delegateControllers() error {
	controllers, err := os.ReadFile(filepath.Join(g[0], "cgroup.controllers"))
	if err != nil {
		return fmt.Errorf("the cluster needs cgroup v2, alone or beside v1: %w", err)
	}
	for name := range strings.FieldsSeq(string(controllers)) {
		err = errors.Join(err, os.WriteFile(filepath.Join(g[0], "cgroup.subtree_control"), []byte("+"+name), 0))
	}
	return err
}

// join moves this process into the group, which it makes if need be.
func (g cgroups) join() error {
	if err := g.create(); err != nil {
		return err
	}
	for _, dir := range g {
		if err := os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0); err != nil {
			return err
		}
	}
	return nil
}

// destroy kills every process in and below the group, and removes it.
func (g cgroups) destroy() error {
	return Await(context.Background(), func() error {
		err := os.WriteFile(filepath.Join(g[0], "cgroup.kill"), []byte("1"), 0)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		for _, dir := range g {
			err = errors.Join(err, removeCgroup(dir))
		}
		return err
	})
}

// removeCgroup works upwards from the leaves. A cgroup's files go with it.
func removeCgroup(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if err := removeCgroup(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(dir)
}
