package cluster

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"runtime"
	"strings"

	"github.com/vishvananda/netns"
)

// Ranges that no host uses, for Gateways' addresses.
var (
	// The client reaches the routed pools through both nodes, choosing by address.
	RoutedPool   = netip.MustParsePrefix("10.201.0.0/24")
	RoutedPoolV6 = netip.MustParsePrefix("fd00:201::/120")
	// The on-link pools are part of the LAN.
	OnLinkPool   = netip.MustParsePrefix("10.200.0.128/26")
	OnLinkPoolV6 = netip.MustParsePrefix("fd00:200::1:0/120")
	// Unrouted leads nowhere until it is given to [Cluster.Route].
	Unrouted = netip.MustParsePrefix("10.202.0.0/24")
)

const (
	podRange     = "10.244.0.0/16"
	serviceRange = "10.96.0.0/16"
	apiServiceIP = "10.96.0.1"
)

func (h *Host) podRange() string { return fmt.Sprintf("10.244.%d.0/24", h.number) }

// makeLAN puts the switch in the control plane, the one host that never goes away.
func (c *Cluster) makeLAN(ctx context.Context) error {
	if err := c.ControlPlane.ip(ctx, "link add eth0 type bridge mcast_snooping 0"); err != nil {
		return err
	}
	return c.ControlPlane.configureLink(ctx)
}

func (h *Host) plugIn(ctx context.Context) error {
	pid, err := h.initPID()
	if err != nil {
		return err
	}
	if err := h.cluster.ControlPlane.ip(ctx,
		fmt.Sprintf("link add %s type veth peer name eth0 netns %d", h, pid),
		fmt.Sprintf("link set %s master eth0 up", h),
	); err != nil {
		return err
	}
	return h.configureLink(ctx)
}

// configureLink adds no default route. The hardware address is fixed, so that
// neighbours know a node that comes back.
func (h *Host) configureLink(ctx context.Context) error {
	commands := []string{
		"link set lo up",
		fmt.Sprintf("link set eth0 address 02:00:00:00:00:%02x up", h.number),
		fmt.Sprintf("address add %s/24 dev eth0", h.IPv4),
		fmt.Sprintf("address add %s/64 dev eth0 nodad", h.IPv6),
	}
	for _, node := range h.cluster.Nodes {
		if node != h && h != h.cluster.Client {
			commands = append(commands, fmt.Sprintf("route add %s via %s", node.podRange(), node.IPv4))
		}
	}
	return h.ip(ctx, commands...)
}

func (c *Cluster) startClient(ctx context.Context) error {
	return inOrder(
		c.Client.powerOn,
		func() error { return c.Client.plugIn(ctx) },
		func() error { return c.Route(ctx, RoutedPool, c.Nodes...) },
		func() error { return c.Route(ctx, RoutedPoolV6, c.Nodes...) },
	)
}

// Route has the client reach prefix through nodes.
func (c *Cluster) Route(ctx context.Context, prefix netip.Prefix, nodes ...*Host) error {
	command := "route replace " + prefix.String()
	for _, node := range nodes {
		via := node.IPv4
		if prefix.Addr().Is6() {
			via = node.IPv6
		}
		command += " nexthop via " + via.String()
	}
	return c.Client.ip(ctx, command)
}

// ip enters only the network namespace, so that it knows other hosts by their PIDs.
func (h *Host) ip(ctx context.Context, commands ...string) error {
	cmd := exec.CommandContext(ctx, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	return h.inNetwork(func() error {
		if _, err := Output(cmd); err != nil {
			return fmt.Errorf("%q on %s: %w", commands, h, err)
		}
		return nil
	})
}

// DialContext connects from the host. It takes no names, as they would be
// resolved and dialled by other goroutines, on the machine's network.
func (h *Host) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	if _, err := netip.ParseAddrPort(address); err != nil {
		return nil, fmt.Errorf("dial %s from %s: %w", address, h, err)
	}
	err = h.inNetwork(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// inNetwork runs body on a thread in the host's network namespace.
func (h *Host) inNetwork(body func() error) error {
	pid, err := h.initPID()
	if err != nil {
		return err
	}
	namespace, err := netns.GetFromPid(pid)
	if err != nil {
		return fmt.Errorf("find the network of %s: %w", h, err)
	}
	defer namespace.Close()
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		result <- inOrder(func() error { return netns.Set(namespace) }, body)
	}()
	return <-result
}
