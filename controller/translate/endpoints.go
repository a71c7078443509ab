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
	endpoints []endpoint
}

// endpoint takes far less memory than the API's type, and a large cluster is mostly these.
type endpoint struct {
	ip              netip.Addr
	pod             pod
	node            string
	hints           *discoveryv1.EndpointHints
	ready, draining bool
}

func readEndpoints(all []discoveryv1.Endpoint) []endpoint {
	endpoints := make([]endpoint, 0, len(all))
	for _, e := range all {
		// The API gives no meaning to an endpoint's further addresses.
		if ip, _ := netip.ParseAddr(orOneEmpty(e.Addresses)[0]); isUnicast(ip.Unmap()) {
			ref, state := orZero(e.TargetRef), e.Conditions
			endpoints = append(endpoints, endpoint{
				ip: ip.Unmap(), pod: pod{ref.Name, string(ref.UID)}, node: orZero(e.NodeName), hints: e.Hints,
				ready: ptr.Deref(state.Ready, true), draining: ptr.Deref(state.Serving, true) && orZero(state.Terminating),
			})
		}
	}
	return endpoints
}

// storeEndpointSlice passes over FQDN slices whatever their addresses look
// like: the API server does not keep loopback or link-local ones out of those.
func (t *Translator) storeEndpointSlice(slice *discoveryv1.EndpointSlice, present bool) {
	var services []objectName
	if name := slice.Labels[discoveryv1.LabelServiceName]; present && name != "" && slice.AddressType != discoveryv1.AddressTypeFQDN {
		services = []objectName{{Namespace: slice.Namespace, Name: name}}
	}
	t.inputs.slices.Put(nameOf(slice).String(), endpointSlice{slice.Ports, readEndpoints(slice.Endpoints)}, services)
}

// candidate is an endpoint with its address on the port in question.
type candidate struct {
	*endpoint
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
			endpoints = append(endpoints, config.Endpoint{Address: c.address, Locality: t.options.locality(c), UID: c.pod.uid})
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
	chosen := t.options.closest(only(all, func(c candidate) bool { return c.ready }))
	if len(chosen) == 0 {
		chosen = only(all, func(c candidate) bool { return c.draining })
	}
	return oneFamilyPerPod(chosen, spec.prefersIPv6)
}

func (s endpointSlice) appendCandidates(all []candidate, of port, portName string) []candidate {
	if port, ok := s.port(of, portName); ok {
		for i := range s.endpoints {
			all = append(all, candidate{&s.endpoints[i], netip.AddrPortFrom(s.endpoints[i].ip, port)})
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
	if slices.ContainsFunc(all, func(c candidate) bool { return len(hints(orZero(c.hints))) == 0 }) {
		return nil
	}
	return only(all, func(c candidate) bool { return slices.Contains(hints(*c.hints), here) })
}

// oneFamilyPerPod keeps a dual-stack pod from getting two shares.
func oneFamilyPerPod(all []candidate, prefersIPv6 bool) []candidate {
	preferred := func(c candidate) bool { return c.address.Addr().Is6() == prefersIPv6 }
	hasPreferred := map[pod]bool{}
	for _, c := range only(all, preferred) {
		hasPreferred[c.pod] = c.pod != pod{}
	}
	return only(all, func(c candidate) bool { return preferred(c) || !hasPreferred[c.pod] })
}

// pod is zero for an endpoint that does not say what it stands for.
type pod struct{ name, uid string }

func (o *Options) locality(c candidate) config.Locality {
	switch node := c.node; {
	case node == "" || o.NodeName == "":
		return config.AnyNode
	case node == o.NodeName:
		return config.ThisNode
	}
	return config.OtherNode
}
