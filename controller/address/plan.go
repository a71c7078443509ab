// Package address holds the operator's choice of how Gateways get their addresses.
// The controller and the nodes are given the same Plan, and each enforces it.
package address

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Mode says where a cluster's Gateways are reached. docs/addresses.md compares them.
type Mode string

// The zero Mode is for files, where a manifest's own addresses are taken as they are.
const (
	Files   Mode = ""
	Service Mode = "service"
	Pool    Mode = "pool"
	Node    Mode = "node"
)

// MarshalText implements encoding.TextMarshaler.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m), nil }

// UnmarshalText takes the name of a cluster's mode, in any case.
func (m *Mode) UnmarshalText(text []byte) error {
	*m = Mode(strings.ToLower(string(text)))
	if *m != Service && *m != Pool && *m != Node {
		return errors.New("must be service, pool or node")
	}
	return nil
}

// Plan is a Mode with the addresses and ports that the operator allows.
type Plan struct {
	Mode Mode
	// Pools are handed out in Pool mode. A Gateway may also ask for an address in them.
	Pools Prefixes
	// StaticPools are only for Gateways that ask.
	StaticPools Prefixes
	// NodePorts may be taken on the nodes' own addresses, in Node mode.
	NodePorts Ports
}

// Allows reports whether a Gateway may ask for an address.
func (p Plan) Allows(ip netip.Addr) bool {
	return p.Mode == Files || p.Pools.Contains(ip) || p.StaticPools.Contains(ip)
}

// Validate refuses settings that the Mode lacks or cannot use.
func (p Plan) Validate() error {
	switch all := slices.Concat(p.Pools, p.StaticPools); {
	case p.Mode == Pool && len(all) == 0:
		return errors.New("pool mode needs --pool or --static-pool")
	case p.Mode != Pool && len(p.Pools) > 0:
		return fmt.Errorf("--pool is for pool mode, not %s mode", p.Mode)
	case p.Mode == Node && len(all) > 0:
		return errors.New("--static-pool is not for node mode")
	}
	return nil
}
