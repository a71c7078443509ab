package cluster

import (
	"context"
	"embed"
	"errors"
	"os"
	"strings"
	"text/template"
)

//go:embed config
var configFiles embed.FS

var nodeConfigs = template.Must(template.ParseFS(configFiles, "config/*"))

// StartNode boots a node, at first or after [Cluster.KillNode].
func (c *Cluster) StartNode(ctx context.Context, node *Host) error {
	return inOrder(
		node.checkIsNode,
		node.powerOn,
		func() error { return node.plugIn(ctx) },
		func() error { return node.enableForwarding(ctx) },
		node.writeConfigs,
		func() error { return node.startContainerd(ctx) },
		func() error { return node.startKubelet(ctx) },
		func() error { return c.awaitNode(ctx, node) },
	)
}

// KillNode cuts a node's power: its link goes first, so no peer is told.
func (c *Cluster) KillNode(ctx context.Context, node *Host) error {
	if err := node.checkIsNode(); err != nil {
		return err
	}
	return errors.Join(c.ControlPlane.ip(ctx, "link delete "+node.Name), node.cgroups().destroy())
}

func (h *Host) checkIsNode() error {
	if !h.isNode() {
		return errors.New(h.Name + " is not a node")
	}
	return nil
}

func (h *Host) enableForwarding(ctx context.Context) error {
	_, err := h.Run(ctx, "sysctl", "--write", "net.ipv4.ip_forward=1", "net.bridge.bridge-nf-call-iptables=1")
	// With no default route, a connection to a Service would fail before kube-proxy's rules saw it.
	return errors.Join(err, h.ip(ctx, "route add "+serviceRange+" dev eth0"))
}

func (h *Host) writeConfigs() error {
	values := map[string]string{"Dir": h.path(""), "Pods": h.podRange(), "Pause": pauseImage.names[0], "Plugins": cniPlugins}
	for _, config := range nodeConfigs.Templates() {
		var text strings.Builder
		if err := config.Execute(&text, values); err != nil {
			return err
		}
		if err := os.WriteFile(h.path(config.Name()), []byte(text.String()), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) startContainerd(ctx context.Context) error {
	if err := h.startDaemon(ctx, "containerd", "containerd", "--config=containerd.toml"); err != nil {
		return err
	}
	return Await(ctx, func() error {
		_, err := h.Run(ctx, "ctr", "version")
		return err
	})
}

func (h *Host) startKubelet(ctx context.Context) error {
	kubeconfig := "--kubeconfig=" + h.cluster.Kubeconfig()
	return errors.Join(
		h.startDaemon(ctx, "kubelet", "kubelet", kubeconfig, "--config=kubelet.yaml", "--node-ip="+h.IPv4.String()),
		h.startDaemon(ctx, "kube-proxy", "kube-proxy", kubeconfig, "--cluster-cidr="+podRange,
			"--conntrack-max-per-core=0", "--oom-score-adj=0"), // both defaults reach beyond the node
	)
}

// awaitNode asks the kubelet too, as a node that was killed is Ready for a while yet.
func (c *Cluster) awaitNode(ctx context.Context, node *Host) error {
	if err := c.awaitKubectl(ctx, "get", "--raw=/api/v1/nodes/"+node.Name+"/proxy/healthz"); err != nil {
		return err
	}
	return c.awaitKubectl(ctx, "wait", "--for=condition=Ready", "node/"+node.Name)
}
