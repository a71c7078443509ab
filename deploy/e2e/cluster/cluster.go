// Package cluster runs a real two-node Kubernetes cluster in namespaces, with
// no link to the machine's network. It needs root.
//
//	control-plane     node1          node2          client
//	 10.200.0.1     10.200.0.11    10.200.0.12    10.200.0.100
//	     └───────────────┴───── LAN ────┴──────────────┘
//
// A cluster has no supervisor. All that is known of it is in its directory and
// all its processes are in its cgroups, so any process can [Open] it.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

const stateFile = "cluster.json"

// A Cluster is four hosts on one LAN.
type Cluster struct {
	// Dir holds the credentials, the nodes' disks, and each daemon's log.
	Dir string
	// Client stands for the world: it has no route to pods or Services.
	ControlPlane, Client *Host
	Nodes                []*Host

	state   state
	janitor *janitor // nil unless this process started the cluster
}

type state struct {
	Cgroups cgroups
}

func newCluster(dir string) (*Cluster, error) {
	dir, err := filepath.Abs(dir)
	c := &Cluster{Dir: dir}
	c.ControlPlane, c.Client = c.newHost("control-plane", 1), c.newHost("client", 100)
	c.Nodes = []*Host{c.newHost("node1", 11), c.newHost("node2", 12)}
	return c, err
}

// Start brings a cluster up in dir, which must not exist. Unless [Cluster.Keep]
// is called, the cluster goes when this process ends, however that happens.
func Start(ctx context.Context, dir string) (*Cluster, error) {
	if err := checkMachine(); err != nil {
		return nil, err
	}
	c, err := create(dir)
	if err != nil {
		return nil, err
	}
	if err := c.boot(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%w\n%s", err, c.logTails()), c.Down())
	}
	return c, nil
}

// create records what the cluster will own before any of it exists.
func create(dir string) (c *Cluster, err error) {
	if c, err = newCluster(dir); err != nil {
		return nil, err
	}
	if c.state.Cgroups, err = chooseCgroups(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(c.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("a new cluster needs a new directory: %w", err)
	}
	text, _ := json.Marshal(c.state) // only strings
	if err = os.WriteFile(c.path(stateFile), text, 0o600); err == nil {
		c.janitor, err = startJanitor(c.Dir)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.Dir))
	}
	return c, nil
}

func (c *Cluster) boot(ctx context.Context) error {
	if err := errors.Join(c.state.Cgroups.createParent(), c.state.Cgroups.weigh(2*len(c.hosts()))); err != nil {
		return err
	}
	if err := c.startControlPlane(ctx); err != nil {
		return err
	}
	group, groupContext := errgroup.WithContext(ctx)
	group.Go(func() error { return c.startClient(groupContext) })
	for _, node := range c.Nodes {
		group.Go(func() error { return c.StartNode(groupContext, node) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := c.loadTestImages(ctx); err != nil {
		return err
	}
	return c.awaitKubectl(ctx, "get", "serviceaccount", "default") // pods are refused until then
}

// Open finds the cluster that was started in dir.
func Open(dir string) (*Cluster, error) {
	c, err := newCluster(dir)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(c.path(stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no cluster in %s", c.Dir)
	} else if err != nil {
		return nil, err
	}
	return c, json.Unmarshal(text, &c.state)
}

// Keep lets the cluster outlive this process.
func (c *Cluster) Keep() error {
	janitor := c.janitor
	c.janitor = nil
	return janitor.dismiss()
}

// Down ends every process and removes the directory. Mounts, links and eBPF
// programs go with their namespaces.
func (c *Cluster) Down() error {
	err := c.state.Cgroups.destroy()
	if err == nil {
		err = os.RemoveAll(c.Dir)
	}
	return errors.Join(err, c.Keep())
}

// Host finds a host by name.
func (c *Cluster) Host(name string) (*Host, error) {
	for _, host := range c.hosts() {
		if host.Name == name {
			return host, nil
		}
	}
	return nil, fmt.Errorf("no host is named %q: there are %v", name, c.hosts())
}

func (c *Cluster) hosts() []*Host { return append([]*Host{c.ControlPlane, c.Client}, c.Nodes...) }

func (c *Cluster) path(elements ...string) string {
	return filepath.Join(c.Dir, filepath.Join(elements...))
}
