package provision

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/api"
)

// hostPorts knows which ports pods have on which nodes. No socket shows them, as the
// network plugin forwards them, so a node cannot find out by itself.
type hostPorts struct {
	pods  relation[name, hostPort]
	nodes map[api.Port]sets.Set[string]
}

type hostPort struct {
	api.Port
	node string
}

func newHostPorts() *hostPorts {
	return &hostPorts{newRelation[name, hostPort](), map[api.Port]sets.Set[string]{}}
}

// see gives the ports whose nodes may have changed.
func (h *hostPorts) see(pod *corev1.Pod, gone bool) (changed []api.Port) {
	var held []hostPort
	if !gone {
		held = hostPortsOf(pod)
	}
	for _, port := range h.pods.set(client.ObjectKeyFromObject(pod), held...) {
		if changed = append(changed, port.Port); h.pods.has(port) {
			insert(h.nodes, port.Port, port.node)
		} else {
			remove(h.nodes, port.Port, port.node)
		}
	}
	return changed
}

func hostPortsOf(pod *corev1.Pod) (held []hostPort) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				held = append(held, hostPort{api.Port{Number: port.HostPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}, pod.Spec.NodeName})
			}
		}
	}
	return held
}

func (p *placer) grantNodePorts(g *gateway) *grant {
	granted := &grant{}
	for _, port := range g.Ports {
		granted.ports = append(granted.ports, api.PlacedPort{Port: port, ExceptNodes: sets.List(p.hostPorts.nodes[port])})
	}
	return granted
}
