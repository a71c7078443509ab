package translate

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
)

// maxAddresses is as many as the API server takes in a Gateway's status.
const maxAddresses = 16

// verdict is how far a cluster's ready nodes have got with a Gateway.
type verdict struct {
	addresses    []string
	unprogrammed problems
	// current says that a node has caught up with the Gateway, its Placement and its Secrets.
	current bool
	open    set[port]
	unheld  string // an on-link address that no ready node has
	// shortfalls are what some nodes could not take and others did.
	portShortfalls map[port]refusals
	shortfalls     problems
}

// refusals are the nodes that could not take one port or address.
type refusals struct {
	node, cause string // of the first
	count       int
}

func (r refusals) and(node, cause string) refusals {
	if r.count++; r.count == 1 {
		r.node, r.cause = node, cause
	}
	return r
}

func (r refusals) String() string {
	if r.count > 1 {
		return fmt.Sprintf("on node %s and %d more: %s", r.node, r.count-1, r.cause)
	}
	return fmt.Sprintf("on node %s: %s", r.node, r.cause)
}

// judge gives a copy of the site that has lost the ports which no node could take.
func (s *site) judge(seen Observation) *site {
	seen.Nodes = only(seen.Nodes, func(n NodeObservation) bool { return n.Served.UID == s.uid })
	judged := *s
	judged.lostPorts, judged.verdict = maps.Clone(s.lostPorts), &verdict{open: set[port]{}, portShortfalls: map[port]refusals{}}
	judged.judgePorts(seen.Nodes)
	judged.verdict.current = slices.ContainsFunc(seen.Nodes, s.isCurrentOn)
	judged.judgeAddresses(seen)
	if v := judged.verdict; v.unprogrammed == nil {
		v.unprogrammed = judged.awaited()
	}
	return &judged
}

func (s *site) judgePorts(nodes []NodeObservation) {
	v, refused := s.verdict, map[port]refusals{}
	for _, node := range nodes {
		for _, p := range node.Served.Ports {
			v.open.add(portOf(p))
		}
		for _, r := range node.Served.RefusedPorts {
			refused[portOf(r.Port)] = refused[portOf(r.Port)].and(node.Name, r.Cause)
		}
	}
	for _, p := range s.openPorts() {
		switch r := refused[p]; {
		case r.count == 0:
		case v.open.has(p):
			v.portShortfalls[p] = r
			v.shortfalls = append(v.shortfalls, problemf("", "port %s is not served %s", p.inAPI(), r)...)
		default:
			s.lose(p, problemf(gatewayv1.ListenerReasonPortUnavailable, "port %s cannot be taken %s", p.inAPI(), r))
		}
	}
}

// isCurrentOn leaves out the ports of ListenerSets, which wait for their own.
func (s *site) isCurrentOn(node NodeObservation) bool {
	report := node.Served
	lags := func(l *listener) bool {
		p := l.port.inAPI()
		tried := slices.Contains(report.Ports, p) || slices.ContainsFunc(report.RefusedPorts, func(r api.RefusedPort) bool { return r.Port == p })
		return s.opens(l) && !tried || s.serves(l) && slices.Contains(report.Uncertified, l.name)
	}
	return report.Generation == s.generation && s.placement != nil && report.PlacementGeneration == s.placement.generation &&
		!slices.ContainsFunc(s.own().listeners, lags)
}

func (s *site) judgeAddresses(seen Observation) {
	v := s.verdict
	switch s.mode {
	case address.Pool:
		s.judgePoolAddresses(seen.Nodes)
	case address.Node:
		v.addresses = BestNodes(s.uid, seen.Nodes, maxAddresses)
	default:
		v.addresses = seen.LoadBalancer
	}
	missing := slices.IndexFunc(s.wanted, func(ip netip.Addr) bool { return ip.IsValid() && !slices.Contains(v.addresses, ip.String()) })
	switch {
	case v.unprogrammed != nil:
	case seen.Unusable != "":
		v.unprogrammed = problemf(gatewayv1.GatewayReasonAddressNotUsable, "%s", seen.Unusable)
	case seen.Unassigned != "":
		v.unprogrammed = problemf(gatewayv1.GatewayReasonAddressNotAssigned, "%s", seen.Unassigned)
	case missing >= 0:
		v.unprogrammed = problemf(gatewayv1.GatewayReasonPending, "waiting for the address %s", s.wanted[missing])
	}
	v.addresses = v.addresses[:min(len(v.addresses), maxAddresses)]
}

func (s *site) judgePoolAddresses(nodes []NodeObservation) {
	v, refused, elsewhere := s.verdict, map[string]refusals{}, counts[string]{}
	for _, node := range nodes {
		for _, ip := range node.Served.Elsewhere {
			elsewhere.add(ip, 1)
		}
		for _, r := range node.Served.RefusedAddresses {
			refused[r.Address] = refused[r.Address].and(node.Name, r.Cause)
		}
	}
	for _, ip := range mapped(s.ips, netip.Addr.String) {
		switch r := refused[ip]; r.count {
		case 0:
		case len(nodes):
			v.unprogrammed = append(v.unprogrammed, problemf(gatewayv1.GatewayReasonAddressNotUsable, "%s cannot be taken %s", ip, r)...)
			continue
		default:
			v.shortfalls = append(v.shortfalls, problemf("", "%s is not served %s", ip, r)...)
		}
		v.addresses = append(v.addresses, ip)
		if elsewhere[ip] > 0 && elsewhere[ip]+refused[ip].count == len(nodes) {
			v.unheld = ip
		}
	}
}

// BestNodes gives the addresses of the nodes that serve a Gateway and have refused the
// fewest of its ports, so that DNS sends no client to where something else would answer.
// A node that has yet to hear of a new port stays among them.
func BestNodes(gateway types.UID, nodes []NodeObservation, limit int) (addresses []string) {
	nodes = only(nodes, func(n NodeObservation) bool { return n.Served.UID == gateway && len(n.Served.Ports) > 0 })
	fewest := math.MaxInt
	for _, node := range nodes {
		fewest = min(fewest, len(node.Served.RefusedPorts))
	}
	for _, node := range nodes {
		for _, ip := range node.Addresses {
			if len(node.Served.RefusedPorts) == fewest && len(addresses) < limit {
				addresses = appendNew(addresses, ip)
			}
		}
	}
	return addresses
}

// awaited says what keeps a Gateway whose addresses are in order from being programmed.
func (s *site) awaited() problems {
	switch v := s.verdict; {
	case !v.current:
		return awaitingNode
	case len(v.open) == 0:
		return problemf(gatewayv1.GatewayReasonNoResources, "no node can take any of its ports")
	case v.unheld != "":
		return problemf(gatewayv1.GatewayReasonPending, "waiting for a node to be elected as the holder of %s", v.unheld)
	case len(v.addresses) == 0:
		return problemf(gatewayv1.GatewayReasonPending, "waiting for an address")
	}
	return nil
}

// awaitingNode has the same reason on Gateways, ListenerSets and their listeners.
var awaitingNode = problemf(gatewayv1.GatewayReasonPending, "waiting for a ready node to serve it")

// awaitsNode reports whether a listener that is fit to be served is not served yet.
func (m member) awaitsNode(l *listener) bool {
	v := m.verdict
	return v != nil && (!v.open.has(l.port) || !v.current && m.id.Kind == kindGateway)
}

func (v *verdict) note() string {
	if v == nil || v.shortfalls == nil {
		return ""
	}
	return ", but " + v.shortfalls.String()
}

func (v *verdict) portNote(p port) string {
	if r := orZero(v).portShortfalls[p]; r.count > 0 {
		return ", but " + problemf("", "not %s", r).String()
	}
	return ""
}
