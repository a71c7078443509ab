package translate

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/gateway-api/pkg/features"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/dataplane/config"
)

const placedGateway = `
kind: Gateway
metadata: {name: edge, uid: first, generation: 2}
spec:
  allowedListeners: {namespaces: {from: Same}}
  infrastructure: {labels: {team: a}, annotations: {note: b}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
---
kind: ListenerSet
metadata: {name: extra}
spec:
  parentRef: {name: edge}
  listeners: [{name: dns, port: 53, protocol: UDP}]
---
kind: Secret
metadata: {name: site}
data: {tls.crt: CERT(site.test), tls.key: KEY(site.test)}
---
kind: Placement
metadata: {generation: 1}
spec:
  gateway: {namespace: default, name: edge}
  addresses: [192.0.2.1]
  ports:
  - {port: 80, protocol: TCP, targetPort: 10080}
  - {port: 443, protocol: TCP, targetPort: 10443, exceptNodes: [busy]}
  - {port: 53, protocol: UDP, targetPort: 10053}`

var (
	edgeName = objectName{Namespace: "default", Name: "edge"}
	poolIP   = netip.MustParseAddr("192.0.2.1")
)

func optionsFor(mode address.Mode, node string) Options {
	plan := address.Plan{Mode: mode, NodePorts: address.Ports{{First: 1, Last: 1000}}}
	if mode == address.Pool {
		plan.Pools = address.Prefixes{netip.PrefixFrom(poolIP, 32)}
	}
	return Options{AnyClass: true, Plan: plan, NodeName: node}
}

// fakeNode sees the manifests with a replacement made, and cannot take some things.
type fakeNode struct {
	name, from, to   string
	busyPorts        []uint16
	refuses, standby bool
}

func (n fakeNode) observation(t *testing.T, mode address.Mode) NodeObservation {
	manifests := strings.Replace(placedGateway, n.from, n.to, 1)
	if mode != address.Node {
		manifests = strings.Replace(manifests, ", exceptNodes: [busy]", "", 1)
	}
	translator := translated(optionsFor(mode, n.name), decode(t, manifests))
	unavailable, refused := map[config.Address]error{}, map[netip.Addr]error{}
	for _, port := range translator.Snapshot().Ports {
		if slices.Contains(n.busyPorts, port.Number) {
			unavailable[port.Address] = errors.New("in use")
		}
	}
	if n.refuses {
		refused[poolIP] = errors.New("it is the router's")
	}
	host := HostState{Refused: refused, Elsewhere: map[netip.Addr]bool{poolIP: n.standby}, Unavailable: unavailable}
	return NodeObservation{Name: n.name, Addresses: []string{n.name + ".test"}, Served: translator.OfferOf(edgeName).Outcome(host)}
}

func TestStatusFollowsWhatNodesReport(t *testing.T) {
	const waiting = "Programmed=False (Pending): waiting for a ready node"
	good, every := fakeNode{name: "good"}, []uint16{80, 443, 53}
	for name, c := range map[string]struct {
		mode  address.Mode
		seen  Observation
		nodes []fakeNode
		want  []string
	}{
		"no node":        {mode: address.Pool, want: []string{"\n" + waiting, "listener http: " + waiting, "extra " + waiting, "addresses [192.0.2.1]"}},
		"served":         {mode: address.Pool, nodes: []fakeNode{good}, want: []string{"edge ok", "extra ok"}},
		"one node lags":  {mode: address.Pool, nodes: []fakeNode{{name: "a", from: "generation: 2", to: "generation: 1"}, good}, want: []string{"edge ok"}},
		"old generation": {mode: address.Pool, nodes: []fakeNode{{from: "generation: 2", to: "generation: 1"}}, want: []string{"\n" + waiting, "extra ok"}},
		"old placement":  {mode: address.Pool, nodes: []fakeNode{{from: "generation: 1", to: "generation: 0"}}, want: []string{"\n" + waiting}},
		"old namesake":   {mode: address.Pool, nodes: []fakeNode{{from: "uid: first", to: "uid: other"}}, want: []string{"\n" + waiting, "extra " + waiting}},
		"no Secret copy": {mode: address.Pool, nodes: []fakeNode{{from: "metadata: {name: site}", to: "metadata: {name: x}"}}, want: []string{"\n" + waiting}},
		"set not seen":   {mode: address.Pool, nodes: []fakeNode{{from: "parentRef: {name: edge}", to: "parentRef: {name: x}"}}, want: []string{"edge ok", "extra " + waiting}},
		"address refused by one": {mode: address.Pool, nodes: []fakeNode{{name: "a", refuses: true}, good},
			want: []string{"edge ok", "but 192.0.2.1 is not served on node a: it is the router's"}},
		"address refused by all": {mode: address.Pool, nodes: []fakeNode{{name: "a", refuses: true}, {name: "b", refuses: true}},
			want: []string{"(AddressNotUsable): 192.0.2.1 cannot be taken on node a and 1 more: it is the router's", "addresses []"}},
		"on-link, held": {mode: address.Pool, nodes: []fakeNode{{name: "a", standby: true}, good}, want: []string{"edge ok"}},
		"on-link, unheld": {mode: address.Pool, nodes: []fakeNode{{name: "a", standby: true}, {name: "b", refuses: true}},
			want: []string{"\nProgrammed=False (Pending): waiting for a node to be elected", "addresses [192.0.2.1]"}},
		"address is another's": {mode: address.Pool, seen: Observation{Unusable: "taken"}, nodes: []fakeNode{good}, want: []string{"(AddressNotUsable): taken"}},
		"no load balancer":     {mode: address.Service, seen: Observation{Unassigned: "wait"}, nodes: []fakeNode{good}, want: []string{"(AddressNotAssigned): wait"}},
		"load balancer":        {mode: address.Service, seen: Observation{LoadBalancer: []string{"lb.test"}}, nodes: []fakeNode{good}, want: []string{"edge ok", "addresses [lb.test]"}},
		"every node":           {mode: address.Node, nodes: []fakeNode{{name: "a"}, good}, want: []string{"edge ok", "addresses [a.test good.test]"}},
		"one has yet to open a port": {mode: address.Node, nodes: []fakeNode{{name: "a", from: "parentRef: {name: edge}", to: "parentRef: {name: x}"}, good},
			want: []string{"edge ok", "addresses [a.test good.test]"}},
		"hostPort on one": {mode: address.Node, nodes: []fakeNode{{name: "busy"}, good},
			want: []string{"edge ok", "addresses [good.test]", "configured, but not on node busy: a pod has this port as a hostPort"}},
		"port busy on all": {mode: address.Node, nodes: []fakeNode{{name: "a", busyPorts: []uint16{80}}},
			want: []string{"listener http: Accepted=False (PortUnavailable): port 80/TCP cannot be taken on node a: in use", "\nProgrammed=True"}},
		"every port busy": {mode: address.Node, nodes: []fakeNode{{name: "a", busyPorts: every}},
			want: []string{"\nProgrammed=False (NoResources)", "addresses []", "extra Accepted=False (ListenersNotValid)"}},
	} {
		t.Run(name, func(t *testing.T) {
			translator := translated(optionsFor(c.mode, ""), decode(t, placedGateway))
			demand := translator.DemandOf(edgeName)
			c.seen.Nodes = mapped(c.nodes, func(n fakeNode) NodeObservation { return n.observation(t, c.mode) })
			got := describeObserved(translator, translator.Observe(edgeName, c.seen))
			for _, want := range c.want {
				if !strings.Contains(got, want) {
					t.Errorf("no %q in:%s", want, got)
				}
			}
			if translator.Observe(edgeName, c.seen) != nil || !reflect.DeepEqual(translator.DemandOf(edgeName), demand) {
				t.Error("the same observation touched something, or an observation changed the demand")
			}
		})
	}
}

func TestABadEditLeavesTheAddressInStatus(t *testing.T) {
	for _, field := range []string{"addresses: [{type: Hostname, value: a.test}]", "addresses: [{value: 198.51.100.1}]"} {
		for mode, want := range map[address.Mode]string{address.Pool: "addresses [192.0.2.1]", address.Service: "addresses [lb.test]"} {
			translator := translated(optionsFor(mode, ""), decode(t, strings.Replace(placedGateway, "spec:", "spec:\n  "+field, 1)))
			got := describeObserved(translator, translator.Observe(edgeName, Observation{LoadBalancer: []string{"lb.test"}}))
			if !strings.Contains(got, want) || !strings.Contains(got, "\nProgrammed=False") {
				t.Errorf("%s mode with %s gave:%s", mode, field, got)
			}
		}
	}
}

func describeObserved(translator *Translator, touched []ID) (text string) {
	for _, id := range touched {
		report, _ := translator.ReportOf(id)
		if report.OK() {
			text += "\n" + id.Name + " ok"
		}
		for _, c := range report.Conditions {
			text += "\n" + strings.TrimPrefix(id.Name+" ", "edge ") + c.String()
		}
	}
	status, _ := translator.StatusOf(named(kindGateway, edgeName))
	var addresses []string
	for _, a := range status.Gateway.Addresses {
		addresses = append(addresses, a.Value)
	}
	return text + fmt.Sprint("\naddresses ", addresses)
}

func TestDemand(t *testing.T) {
	d := translated(optionsFor(address.Pool, ""), decode(t, placedGateway)).DemandOf(edgeName)
	got := fmt.Sprint(d.UID, d.Addresses, d.AnyAddress, d.Ports, d.Labels, d.Annotations, d.Secrets)
	sameText(t, "demand", got, "first[] true [53/UDP 80/TCP 443/TCP] map[team:a] map[note:b] [default/site]")
}

func TestOnlyPermittedSecretsAreDemanded(t *testing.T) {
	s := readScenario(t, "testdata/certificates.yaml")
	secrets := mapped(translated(s.options, decode(t, s.manifests)).DemandOf(edgeName).Secrets, objectName.String)
	for name, want := range map[string]bool{"default/client": true, "default/absent": true, "open/site": true, "closed/site": false} {
		if slices.Contains(secrets, name) != want {
			t.Errorf("%s demanded: %t, in %v", name, !want, secrets)
		}
	}
}

func TestSupportedFeatures(t *testing.T) {
	missing := func(mode address.Mode) []features.FeatureName {
		names := features.SetsToNamesSet(features.AllFeatures.Difference(features.MeshCoreFeatures).Difference(features.MeshExtendedFeatures))
		for _, f := range supportedFeatures(optionsFor(mode, "").Plan) {
			names.Delete(features.FeatureName(f.Name))
		}
		return slices.Sorted(slices.Values(names.UnsortedList()))
	}
	got := fmt.Sprint(missing(address.Pool), missing(address.Service), missing(address.Node))
	sameText(t, "not supported", got, "[] [GatewayStaticAddresses] [GatewayPort8080 GatewayStaticAddresses]")
}

func TestAClustersGatewayHasALimitOfPorts(t *testing.T) {
	manifests := placedGateway
	for i := range maxPorts {
		manifests += fmt.Sprintf("\n---\n{kind: ListenerSet, metadata: {name: set-%03d}, spec: {parentRef: {name: edge}, listeners: ["+
			"{name: new, port: %d, protocol: TCP}, {name: shared, port: 80, protocol: HTTP, hostname: h%[1]d.test}]}}", i, 1000+i)
	}
	translator := translated(optionsFor(address.Pool, ""), decode(t, manifests))
	if got := len(translator.DemandOf(edgeName).Ports); got != maxPorts {
		t.Errorf("%d ports are demanded", got)
	}
	last, _ := translator.ReportOf(ID{kindListenerSet, "default", fmt.Sprintf("set-%03d", maxPorts-1)})
	for _, want := range []string{"listener new: Accepted=False (PortUnavailable): port: a Gateway and its ListenerSets may have 128", "listener shared: Programmed=True"} {
		if got := fmt.Sprint(last.Conditions); !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}
