package translate

import (
	"net/netip"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"sluice.dev/sluice/controller/translate/internal/track"
	"sluice.dev/sluice/dataplane/config"
)

type endpointSlice struct {
	ports     []discoveryv1.EndpointPort
	endpoints []discoveryv1.Endpoint
}

// storeEndpointSlice passes over FQDN slices whatever their addresses look
// like: the API server does not keep loopback or link-local ones out of those.
func (t *Translator) storeEndpointSlice(slice *discoveryv1.EndpointSlice, present bool) {
	var services []objectName
	if name := slice.Labels[discoveryv1.LabelServiceName]; present && name != "" && slice.AddressType != discoveryv1.AddressTypeFQDN {
		services = []objectName{{Namespace: slice.Namespace, Name: name}}
	}
	t.inputs.slices.Put(nameOf(slice).String(), endpointSlice{slice.Ports, slice.Endpoints}, services)
}

// candidate is an endpoint with its address on the port in question.
type candidate struct {
	*discoveryv1.Endpoint
	address netip.AddrPort
}

// endpoints gives where this node sends a Service's requests, by address.
func (t *Translator) endpoints(r *track.Reader, s servicePort) (endpoints []config.Endpoint) {
	addresses, overridden := t.options.backend(s.service)
	for _, address := range addresses {
		endpoints = append(endpoints, config.Endpoint{Address: netip.AddrPortFrom(address.Addr().Unmap(), address.Port())})
	}
	if !overridden {
		for _, c := range t.chooseCandidates(r, s) {
			endpoints = append(endpoints, config.Endpoint{Address: c.address, Locality: t.options.locality(c), UID: c.pod().uid})
		}
	}
	// An endpoint is in two slices while it moves between them.
	slices.SortStableFunc(endpoints, func(a, b config.Endpoint) int { return a.Address.Compare(b.Address) })
	return slices.CompactFunc(endpoints, func(a, b config.Endpoint) bool { return a.Address == b.Address })
}

func (t *Translator) chooseCandidates(r *track.Reader, s servicePort) []candidate {
	spec, _ := t.inputs.services.Get(r, s.service)
	portName := orZero(spec.find(s.port)).Name
	var all []candidate
	for _, slice := range t.inputs.slices.Get(r, s.service) {
		all = slice.Value.appendCandidates(all, s.port, portName)
	}
	chosen := t.options.closest(only(all, candidate.ready))
	if len(chosen) == 0 {
		chosen = only(all, candidate.draining)
	}
	return oneFamilyPerPod(chosen, spec.prefersIPv6)
}

func (s endpointSlice) appendCandidates(all []candidate, of port, portName string) []candidate {
	port, ok := s.port(of, portName)
	for i := range s.endpoints {
		// The API gives no meaning to an endpoint's further addresses.
		if e := &s.endpoints[i]; ok && len(e.Addresses) > 0 {
			if ip, _ := netip.ParseAddr(e.Addresses[0]); isUnicast(ip.Unmap()) {
				all = append(all, candidate{e, netip.AddrPortFrom(ip.Unmap(), port)})
			}
		}
	}
	return all
}

func (s endpointSlice) port(of port, name string) (number uint16, ok bool) {
	for _, port := range s.ports {
		if orZero(port.Name) == name && of.speaks(orZero(port.Protocol)) {
			return portNumber(orZero(port.Port))
		}
	}
	return 0, false
}

func (c candidate) ready() bool { return ptr.Deref(c.Conditions.Ready, true) }

func (c candidate) draining() bool {
	return ptr.Deref(c.Conditions.Serving, true) && orZero(c.Conditions.Terminating)
}

// closest honours trafficDistribution through the hints that Kubernetes derives
// from it: this node's endpoints, else this zone's, else all.
func (o *Options) closest(ready []candidate) []candidate {
	onNode := hintedFor(ready, discoveryv1.ForNode{Name: o.NodeName}, func(h discoveryv1.EndpointHints) []discoveryv1.ForNode { return h.ForNodes })
	if len(onNode) > 0 {
		return onNode
	}
	inZone := hintedFor(ready, discoveryv1.ForZone{Name: o.Zone}, func(h discoveryv1.EndpointHints) []discoveryv1.ForZone { return h.ForZones })
	if len(inZone) > 0 {
		return inZone
	}
	return ready
}

// hintedFor trusts hints only if every endpoint has some. While they are being
// added or removed, the few that have them would get all the traffic.
func hintedFor[Hint comparable](all []candidate, here Hint, hints func(discoveryv1.EndpointHints) []Hint) []candidate {
	if slices.ContainsFunc(all, func(c candidate) bool { return len(hints(orZero(c.Hints))) == 0 }) {
		return nil
	}
	return only(all, func(c candidate) bool { return slices.Contains(hints(*c.Hints), here) })
}

// oneFamilyPerPod keeps a dual-stack pod from getting two shares.
func oneFamilyPerPod(all []candidate, prefersIPv6 bool) []candidate {
	preferred := func(c candidate) bool { return c.address.Addr().Is6() == prefersIPv6 }
	hasPreferred := map[pod]bool{}
	for _, c := range only(all, preferred) {
		hasPreferred[c.pod()] = c.pod() != pod{}
	}
	return only(all, func(c candidate) bool { return preferred(c) || !hasPreferred[c.pod()] })
}

// pod is zero for an endpoint that does not say what it stands for.
type pod struct{ name, uid string }

func (c candidate) pod() pod {
	ref := orZero(c.TargetRef)
	return pod{ref.Name, string(ref.UID)}
}

func (o *Options) locality(c candidate) config.Locality {
	switch node := orZero(c.NodeName); {
	case node == "" || o.NodeName == "":
		return config.AnyNode
	case node == o.NodeName:
		return config.ThisNode
	}
	return config.OtherNode
}
