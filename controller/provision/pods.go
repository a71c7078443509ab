package provision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
)

var nodePodSelector, _ = labels.Parse(api.NodePodSelector)

func (p *Provisioner) seePod(pod *corev1.Pod, deleted bool) {
	gone := deleted || pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if p.options.Plan.Mode == address.Node {
		p.placer.seePod(pod, gone)
	}
	if pod.Namespace != p.options.Namespace {
		return
	}
	gone = gone || !nodePodSelector.Matches(labels.Set(pod.Labels))
	p.reports.seePod(pod, gone || !isReady(pod) || pod.DeletionTimestamp != nil)
	if p.options.Plan.Mode == address.Service {
		p.mirror.see(pod, gone || len(pod.Status.PodIPs) == 0)
	}
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// unreadySinceDeletion tells a pod that is retiring from one that did not work before either.
func unreadySinceDeletion(pod *corev1.Pod) bool {
	deleted := pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.LastTransitionTime.After(deleted)
	})
}
