package provision

import (
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// mirror turns the node pods into endpoints, once for all Gateways. A pod stays in one
// shard for life: between two slices, a proxy could see it in neither.
type mirror struct {
	pods    map[string]*corev1.Pod
	nodeOf  relation[string, string]
	shardOf map[string]int
	members map[int]sets.Set[string]
	due     sets.Set[string]
	// recalled is where the last leader had put each pod. It is nil after the first settle.
	recalled map[string]int

	byShard map[int][]batch
	batches []batch
}

func newMirror() *mirror {
	return &mirror{
		pods: map[string]*corev1.Pod{}, nodeOf: newRelation[string, string](), shardOf: map[string]int{}, members: map[int]sets.Set[string]{},
		due: sets.New[string](), recalled: map[string]int{}, byShard: map[int][]batch{},
	}
}

func (m *mirror) see(pod *corev1.Pod, gone bool) {
	if gone && m.pods[pod.Name] == nil {
		return
	}
	if put(m.pods, pod.Name, pod, !gone); gone {
		m.nodeOf.set(pod.Name)
	} else {
		m.nodeOf.set(pod.Name, pod.Spec.NodeName)
	}
	m.due.Insert(pod.Name)
	maps.Copy(m.due, m.nodeOf.subjects[pod.Spec.NodeName]) // whether they serve may depend on it
}

// recall takes nothing but a hint from a slice, which a tenant may have edited.
func (m *mirror) recall(slice *discoveryv1.EndpointSlice) {
	const maxShard = 10000 / maxSliceEndpoints // two pods on each node of the largest cluster
	shard, err := shardOf(slice)
	if m.recalled == nil || !isOurSlice(slice) || err != nil || shard > maxShard {
		return
	}
	for _, endpoint := range slice.Endpoints {
		if pod := endpoint.TargetRef; pod != nil {
			if earlier, found := m.recalled[pod.Name]; !found || shard < earlier {
				m.recalled[pod.Name] = shard
			}
		}
	}
}

// settle reports whether the batches may have changed.
func (m *mirror) settle() bool {
	due, stale := sets.List(take(&m.due)), sets.New[int]()
	for _, pod := range due {
		if shard, found := m.recalled[pod]; found && m.pods[pod] != nil && m.hasRoom(shard) {
			m.add(pod, shard)
		}
	}
	m.recalled = nil
	for _, pod := range due {
		stale.Insert(m.file(pod))
	}
	for shard := range stale {
		put(m.byShard, shard, m.build(shard), len(m.members[shard]) > 0)
	}
	if len(stale) > 0 {
		m.batches = nil
		for _, shard := range slices.Sorted(maps.Keys(m.byShard)) {
			m.batches = append(m.batches, m.byShard[shard]...)
		}
	}
	return len(stale) > 0
}

// file gives the shard that a pod is in, has joined or has left.
func (m *mirror) file(pod string) int {
	shard, filed := m.shardOf[pod]
	switch {
	case m.pods[pod] == nil:
		delete(m.shardOf, pod)
		remove(m.members, shard, pod)
	case !filed:
		for !m.hasRoom(shard) {
			shard++
		}
		m.add(pod, shard)
	}
	return shard
}

func (m *mirror) hasRoom(shard int) bool { return len(m.members[shard]) < maxSliceEndpoints }

func (m *mirror) add(pod string, shard int) {
	m.shardOf[pod] = shard
	insert(m.members, shard, pod)
}

func (m *mirror) build(shard int) []batch {
	byFamily := map[string][]discoveryv1.Endpoint{}
	for _, podName := range sets.List(m.members[shard]) {
		pod := m.pods[podName]
		for _, podIP := range pod.Status.PodIPs {
			if ip, err := netip.ParseAddr(podIP.IP); err == nil {
				byFamily[familyOf(ip)] = append(byFamily[familyOf(ip)], m.endpointOf(pod, ip))
			}
		}
	}
	return appendBatches(nil, shard, byFamily)
}

func (m *mirror) endpointOf(pod *corev1.Pod, ip netip.Addr) discoveryv1.Endpoint {
	endpoint := endpointAt(ip, m.isServing(pod), pod.DeletionTimestamp != nil)
	endpoint.NodeName = new(pod.Spec.NodeName)
	endpoint.TargetRef = &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
	return endpoint
}

// isServing does not go by a terminating pod's readiness. That ends as its deregistration delay
// begins, and kube-proxy would drop what a load balancer still sends to the node. Where there is a
// successor, kube-proxy must be told at once, as only then does it move UDP flows.
func (m *mirror) isServing(pod *corev1.Pod) bool {
	if pod.DeletionTimestamp == nil {
		return isReady(pod)
	}
	for name := range m.nodeOf.subjects[pod.Spec.NodeName] {
		if other := m.pods[name]; other.DeletionTimestamp == nil && isReady(other) {
			return false
		}
	}
	return isReady(pod) || unreadySinceDeletion(pod)
}
