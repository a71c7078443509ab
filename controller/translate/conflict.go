package translate

import (
	"slices"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
)

// holdings is what the listeners of senior owners have taken.
type holdings map[port]map[config.Protocol]set[string]

// findConflicts has the owners of one Gateway's listeners choose in turn. What
// an earlier one holds, a later one loses. Within one owner there is no winner.
func findConflicts(owners []*owner) {
	held := holdings{}
	holding := func(l *listener) bool { return l.holds }
	for _, o := range owners {
		for _, l := range only(o.listeners, holding) {
			l.conflicts = held.conflict(l)
			l.holds = l.conflicts == nil
		}
		siblings := only(o.listeners, holding)
		for _, l := range siblings {
			l.conflicts = l.conflictAmong(siblings)
			// Holding a port in two protocols would shut every later owner out of it.
			l.holds = o.id.Kind == kindGateway || l.conflicts == nil || l.conflicts[0].reason != string(gatewayv1.ListenerReasonProtocolConflict)
			if l.holds {
				held.add(l)
			}
		}
	}
}

func (h holdings) add(l *listener) {
	if h[l.port] == nil {
		h[l.port] = map[config.Protocol]set[string]{}
	}
	if h[l.port][l.wire()] == nil {
		h[l.port][l.wire()] = set[string]{}
	}
	h[l.port][l.wire()].add(l.hostname)
}

// conflict names no listener, as the senior one may be another tenant's.
func (h holdings) conflict(l *listener) problems {
	const senior = "a listener of the Gateway or of an older ListenerSet"
	for wire := range h[l.port] {
		if wire != l.wire() {
			return protocolConflict(senior)
		}
	}
	if _, taken := h[l.port][l.wire()][l.hostname]; taken {
		return l.indistinct(senior)
	}
	return nil
}

func (l *listener) conflictAmong(siblings []*listener) (found problems) {
	for _, other := range siblings {
		switch {
		case other == l || other.port != l.port:
		case other.wire() != l.wire():
			return protocolConflict("listener " + other.name)
		case other.hostname == l.hostname && found == nil:
			found = l.indistinct("listener " + other.name)
		}
	}
	return found
}

func protocolConflict(other string) problems {
	return problemf(gatewayv1.ListenerReasonProtocolConflict, "%s has the same port, with a protocol that cannot share it", other)
}

func (l *listener) indistinct(other string) problems {
	if !l.hasHostnames() {
		return protocolConflict(other)
	}
	return problemf(gatewayv1.ListenerReasonHostnameConflict, "%s has the same port and hostname", other)
}

// findOverlaps marks the listeners whose clients might reuse one TLS connection
// for another listener of the port.
func findOverlaps(owners []*owner) {
	byPort := map[port][]*listener{}
	for _, l := range listenersOf(owners) {
		if l.wire() == config.TLS && l.conflicts == nil && l.holds {
			byPort[l.port] = append(byPort[l.port], l)
		}
	}
	for _, listeners := range byPort {
		markOverlaps(listeners, func(l *listener) []string { return []string{l.hostname} }, overlappingHostnames)
		// The API prefers this reason if both hold.
		markOverlaps(listeners, (*listener).certifiedNames, overlappingCertificates)
	}
}

var (
	overlappingHostnames    = problemf(gatewayv1.ListenerReasonOverlappingHostnames, "The hostname overlaps that of another listener on the port")
	overlappingCertificates = problemf(gatewayv1.ListenerReasonOverlappingCertificates, "A certificate's names overlap those of another listener on the port")
)

// markOverlaps compares each listener with those before it, and then after it.
func markOverlaps(listeners []*listener, namesOf func(*listener) []string, mark problems) {
	for range 2 {
		seen := newHostIndex[struct{}]()
		for _, l := range listeners {
			names := namesOf(l)
			if _, found := seen.find(names); found {
				l.overlaps = mark
			}
			seen.add(names, struct{}{})
		}
		slices.Reverse(listeners)
	}
}

func (l *listener) certifiedNames() (names []string) {
	for _, certificate := range orZero(l.tls).Certificates {
		names = append(names, mapped(certificate.Leaf.DNSNames, strings.ToLower)...)
	}
	return names
}
