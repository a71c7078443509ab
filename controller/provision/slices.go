package provision

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/provision/internal/keep"
	"sluice.dev/sluice/controller/translate"
)

const (
	maxSlicePorts = 100 // the API's limit
	// maxSliceEndpoints is a tenth of the API's limit, as each change sends a whole slice to every node.
	maxSliceEndpoints = 100
)

var sliceKind = keep.Kind[*discoveryv1.EndpointSlice]{
	Name: "EndpointSlice", Writers: 4,
	New:     func() *discoveryv1.EndpointSlice { return &discoveryv1.EndpointSlice{} },
	Ours:    isOurSlice,
	Replace: func(have, want *discoveryv1.EndpointSlice) bool { return have.AddressType != want.AddressType },
	Merge: func(into, want *discoveryv1.EndpointSlice) {
		mergeMeta(&into.ObjectMeta, &want.ObjectMeta)
		into.Ports, into.Endpoints = want.Ports, want.Endpoints
	},
}

func isOurSlice(slice *discoveryv1.EndpointSlice) bool {
	return slice.Labels[discoveryv1.LabelManagedBy] == api.SliceManager
}

// batch is the endpoints of one slice.
type batch struct {
	family    string
	shard     int
	endpoints []discoveryv1.Endpoint
}

// settleEndpoints takes the Gateways whose Services, and whose reports, may have changed.
func (p *Provisioner) settleEndpoints(due, reported []name) {
	if p.mirror.settle() {
		due = slices.AppendSeq(due, maps.Keys(p.gateways))
	}
	if p.options.Plan.Mode == address.Node {
		due = append(due, reported...)
	}
	for _, gateway := range due {
		p.sliceKeeper.Keep(gateway, p.slicesFor(p.gateways[gateway])...)
	}
	p.sliceKeeper.Flush()
}

// slicesFor waits for the Service, lest its name turn out to be someone else's.
func (p *Provisioner) slicesFor(g *gateway) (all []*discoveryv1.EndpointSlice) {
	if g == nil || g.service == nil {
		return nil
	}
	var ports []discoveryv1.EndpointPort
	for _, port := range p.servicePorts(g) {
		ports = append(ports, discoveryv1.EndpointPort{Name: &port.Name, Protocol: &port.Protocol, Port: &port.TargetPort.IntVal})
	}
	meta, batches := p.sliceMeta(g), p.batchesFor(g)
	for part, ports := range slices.Collect(slices.Chunk(ports, maxSlicePorts)) {
		for _, b := range batches {
			meta.Name = fmt.Sprintf("%s-%s-%d-%d", g.service.Name, strings.ToLower(b.family), part, b.shard)
			all = append(all, &discoveryv1.EndpointSlice{ObjectMeta: meta, AddressType: discoveryv1.AddressType(b.family), Ports: ports, Endpoints: b.endpoints})
		}
	}
	return all
}

// shardOf reads back what slicesFor has put in a name.
func shardOf(slice *discoveryv1.EndpointSlice) (int, error) {
	return strconv.Atoi(slice.Name[strings.LastIndex(slice.Name, "-")+1:])
}

// sliceMeta has none of the Gateway's own labels: a bad one would leave endpoints stale.
func (p *Provisioner) sliceMeta(g *gateway) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Namespace: g.name.Namespace, Labels: g.ownLabels(),
		OwnerReferences: controlledBy(corev1.SchemeGroupVersion.WithKind("Service"), g.service),
	}
	meta.Labels[discoveryv1.LabelServiceName], meta.Labels[discoveryv1.LabelManagedBy] = g.service.Name, api.SliceManager
	if p.options.Plan.Mode != address.Service {
		meta.Labels[corev1.IsHeadlessService] = "" // kube-proxy need not watch it
	}
	recordOwned(&meta)
	return meta
}

func (p *Provisioner) batchesFor(g *gateway) []batch {
	switch p.options.Plan.Mode {
	case address.Pool:
		return batchesOf(g.grant.addresses)
	case address.Node:
		return batchesOf(parseIPs(translate.BestNodes(g.UID, p.reports.of(g.name), maxSliceEndpoints)))
	}
	return p.mirror.batches
}

// batchesOf is for a headless Service, whose DNS answer has no use for a second slice.
func batchesOf(ips []netip.Addr) (batches []batch) {
	byFamily := map[string][]discoveryv1.Endpoint{}
	for _, ip := range ips {
		// The API server takes no loopback or link-local endpoint.
		if family := familyOf(ip); ip.IsGlobalUnicast() && len(byFamily[family]) < maxSliceEndpoints {
			byFamily[family] = append(byFamily[family], endpointAt(ip, true, false))
		}
	}
	return appendBatches(batches, 0, byFamily)
}

func appendBatches(batches []batch, shard int, byFamily map[string][]discoveryv1.Endpoint) []batch {
	for _, family := range slices.Sorted(maps.Keys(byFamily)) {
		batches = append(batches, batch{family, shard, byFamily[family]})
	}
	return batches
}

func endpointAt(ip netip.Addr, serving, terminating bool) discoveryv1.Endpoint {
	return discoveryv1.Endpoint{
		Addresses:  []string{ip.String()},
		Conditions: discoveryv1.EndpointConditions{Ready: new(serving && !terminating), Serving: &serving, Terminating: &terminating},
	}
}
