// Package testbed builds the three hosts of a measurement on one machine:
//
//	client ──veth── gateway ──veth── backend
//
// Each has a network namespace and a cgroup of its own, and is pinned to its
// CPUs. The machine's own namespace and cgroups are never changed.
package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// The hosts' addresses, from the range that RFC 2544 sets aside for benchmarks.
const (
	ClientIP  = "198.18.0.2"
	GatewayIP = "198.18.0.1"
	egressIP  = "198.18.1.1"
	BackendIP = "198.18.1.2"
)

// Testbed is the hosts and a directory for their files. Close removes it all.
type Testbed struct {
	Client, Gateway, Backend *Host
	// NodeCgroup holds the gateway and the backend, as a Kubernetes node would.
	NodeCgroup string
	Dir        string

	undo []func() error
}

// New builds a testbed whose cgroups lie below cgroupRoot.
func New(cgroupRoot string, cpus CPUs) (*Testbed, error) {
	bed := &Testbed{}
	if err := bed.build(cgroupRoot, cpus); err != nil {
		return nil, errors.Join(fmt.Errorf("building the testbed: %w", err), bed.Close())
	}
	return bed, nil
}

func (b *Testbed) build(cgroupRoot string, cpus CPUs) (err error) {
	if b.Dir, err = os.MkdirTemp("", fmt.Sprintf("sluice-perf-%d-", os.Getpid())); err != nil {
		return err
	}
	b.onClose(func() error { return os.RemoveAll(b.Dir) })

	top := filepath.Join(cgroupRoot, filepath.Base(b.Dir))
	b.NodeCgroup = filepath.Join(top, "node")
	if err := errors.Join(b.addCgroup(top), b.addCgroup(b.NodeCgroup)); err != nil {
		return err
	}
	b.Client = &Host{name: "client", cpus: []int{cpus.Load}, cgroup: cgroup(filepath.Join(top, "client"))}
	b.Gateway = &Host{name: "gateway", cpus: cpus.Gateways, cgroup: cgroup(filepath.Join(b.NodeCgroup, "gateway"))}
	b.Backend = &Host{name: "backend", cpus: []int{cpus.Backend}, cgroup: cgroup(filepath.Join(b.NodeCgroup, "backend"))}
	for _, host := range []*Host{b.Backend, b.Gateway, b.Client} {
		if err := b.addHost(host); err != nil {
			return fmt.Errorf("%s: %w", host.name, err)
		}
	}
	return errors.Join(join(b.Client, ClientIP, b.Gateway, GatewayIP), join(b.Gateway, egressIP, b.Backend, BackendIP))
}

func (b *Testbed) addCgroup(path string) error {
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	b.onClose(cgroup(path).remove)
	return nil
}

func (b *Testbed) addHost(host *Host) (err error) {
	if host.namespace, err = newNamespace(); err != nil {
		return err
	}
	b.onClose(host.namespace.Close)
	if err := b.addCgroup(string(host.cgroup)); err != nil {
		return err
	}
	return host.inside(tuneNetwork)
}

func (b *Testbed) onClose(undo func() error) { b.undo = append(b.undo, undo) }

// Close kills every process on the hosts and removes what New made.
func (b *Testbed) Close() error {
	var errs []error
	for _, undo := range slices.Backward(b.undo) {
		errs = append(errs, undo())
	}
	b.undo = nil
	return errors.Join(errs...)
}
