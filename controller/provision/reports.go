package provision

import (
	"cmp"
	"maps"
	"net/netip"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/translate"
)

// reports knows what each node says of each Gateway. A node speaks through its newest
// ready pod that has reported, as that one takes the new connections.
type reports struct {
	withAddresses bool
	pods          map[string]*corev1.Pod     // ready and not terminating
	reports       map[string]*api.NodeReport // by pod
	nodeOf        relation[string, string]   // from pod to node
	addresses     map[string][]string        // by node
	due           sets.Set[string]           // nodes

	byNode    map[string]map[name]translate.NodeObservation
	reporters map[name]sets.Set[string]
}

func newReports(withAddresses bool) *reports {
	return &reports{
		withAddresses: withAddresses, pods: map[string]*corev1.Pod{}, reports: map[string]*api.NodeReport{},
		nodeOf: newRelation[string, string](), addresses: map[string][]string{}, due: sets.New[string](),
		byNode: map[string]map[name]translate.NodeObservation{}, reporters: map[name]sets.Set[string]{},
	}
}

func (r *reports) seePod(pod *corev1.Pod, gone bool) {
	maps.Copy(r.due, r.nodeOf.items[pod.Name])
	if put(r.pods, pod.Name, pod, !gone); gone {
		r.nodeOf.set(pod.Name)
	} else {
		r.due.Insert(r.nodeOf.set(pod.Name, pod.Spec.NodeName)...)
	}
}

func (r *reports) seeReport(report *api.NodeReport, deleted bool) {
	put(r.reports, report.Name, report, !deleted)
	maps.Copy(r.due, r.nodeOf.items[report.Name])
}

func (r *reports) seeNode(node *corev1.Node, deleted bool) {
	if !r.withAddresses {
		return
	}
	addresses := addressesOfType(node, corev1.NodeExternalIP)
	if addresses == nil {
		addresses = addressesOfType(node, corev1.NodeInternalIP)
	}
	put(r.addresses, node.Name, addresses, !deleted)
	r.due.Insert(node.Name)
}

func addressesOfType(node *corev1.Node, types ...corev1.NodeAddressType) (addresses []string) {
	for _, a := range node.Status.Addresses {
		if ip, err := netip.ParseAddr(a.Address); err == nil && slices.Contains(types, a.Type) {
			addresses = append(addresses, ip.Unmap().String())
		}
	}
	return addresses
}

// settle gives the Gateways whose entries have changed.
func (r *reports) settle() []name {
	changed := sets.New[name]()
	for node := range take(&r.due) {
		before, now := r.byNode[node], r.read(node)
		for gateway := range before {
			if _, still := now[gateway]; !still {
				remove(r.reporters, gateway, node)
				changed.Insert(gateway)
			}
		}
		for gateway, entry := range now {
			if !reflect.DeepEqual(entry, before[gateway]) {
				insert(r.reporters, gateway, node)
				changed.Insert(gateway)
			}
		}
		put(r.byNode, node, now, len(now) > 0)
	}
	return changed.UnsortedList()
}

func (r *reports) read(node string) map[name]translate.NodeObservation {
	pods := slices.DeleteFunc(r.nodeOf.subjects[node].UnsortedList(), func(pod string) bool { return !r.hasReported(pod) })
	if len(pods) == 0 {
		return nil
	}
	newest := slices.MaxFunc(pods, func(a, b string) int {
		return cmp.Or(r.pods[a].CreationTimestamp.Compare(r.pods[b].CreationTimestamp.Time), cmp.Compare(a, b))
	})
	entries := map[name]translate.NodeObservation{}
	for _, served := range r.reports[newest].Spec.Gateways {
		entries[served.Gateway.Key()] = translate.NodeObservation{Name: node, Addresses: r.addresses[node], Served: served}
	}
	return entries
}

func (r *reports) hasReported(pod string) bool {
	report := r.reports[pod]
	return report != nil && slices.ContainsFunc(report.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == r.pods[pod].UID })
}

func (r *reports) of(gateway name) (nodes []translate.NodeObservation) {
	for _, node := range sets.List(r.reporters[gateway]) {
		nodes = append(nodes, r.byNode[node][gateway])
	}
	return nodes
}
