package cluster

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

var nodePods, _ = labels.Parse(api.NodePodSelector) // a constant, which the tests use

// podKind delivers Sluice's node pods and, if asked, the pods that have a hostPort.
func podKind(options Options) kind {
	isNodePod := func(p *corev1.Pod) bool {
		return p.Namespace == options.Namespace && nodePods.Matches(labels.Set(p.Labels))
	}
	k := newKind(corev1.GroupName, &corev1.PodList{}, func(p *corev1.Pod) *corev1.Pod {
		if isNodePod(p) {
			return trimNodePod(p)
		}
		return trimPod(p)
	}, "v1")
	k.present = func(object objects.Object) (objects.Object, bool) {
		p := object.(*corev1.Pod)
		return p, isNodePod(p) || len(p.Spec.Containers)+len(p.Spec.InitContainers) > 0
	}
	if options.HostPorts {
		return k
	}
	return k.within(options.Namespace, api.NodePodSelector)
}

func trimPod(p *corev1.Pod) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: trimMeta(&p.ObjectMeta),
		Spec:       corev1.PodSpec{NodeName: p.Spec.NodeName, Containers: hostPorts(p.Spec.Containers), InitContainers: hostPorts(p.Spec.InitContainers)},
		Status:     corev1.PodStatus{Phase: p.Status.Phase},
	}
}

func hostPorts(containers []corev1.Container) (trimmed []corev1.Container) {
	for _, container := range containers {
		var ports []corev1.ContainerPort
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, port)
			}
		}
		if ports != nil {
			trimmed = append(trimmed, corev1.Container{Ports: ports})
		}
	}
	return trimmed
}

func trimNodePod(p *corev1.Pod) *corev1.Pod {
	trimmed := trimPod(p)
	trimmed.Labels, trimmed.UID, trimmed.DeletionTimestamp = p.Labels, p.UID, p.DeletionTimestamp
	trimmed.DeletionGracePeriodSeconds = p.DeletionGracePeriodSeconds
	trimmed.Status.PodIPs, trimmed.Status.HostIPs = p.Status.PodIPs, p.Status.HostIPs
	for _, condition := range p.Status.Conditions {
		if condition.Type == corev1.PodReady {
			trimmed.Status.Conditions = []corev1.PodCondition{{Type: condition.Type, Status: condition.Status, LastTransitionTime: condition.LastTransitionTime}}
		}
	}
	return trimmed
}
