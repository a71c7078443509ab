package cleanup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/api"
)

const pollInterval = 500 * time.Millisecond

// checkNamespace keeps a wrong --namespace from deleting a running installation's load
// balancers. The uninstall Job may not look elsewhere, and has no need to.
func (c cleaner) checkNamespace(ctx context.Context) error {
	pods, err := c.pods(ctx, metav1.NamespaceAll, api.ControllerSelector)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if len(pods) == 0 || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Namespace == c.Namespace }) {
		return nil
	}
	return fmt.Errorf("the controller runs in the namespace %s, not in %s: give --namespace %[1]s", pods[0].Namespace, c.Namespace)
}

func (c cleaner) stopController(ctx context.Context, deadline time.Time) error {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: api.ControllerDeployment}}
	if err := c.remove(ctx, "Deployment", deployment, client.PropagationPolicy(metav1.DeletePropagationBackground)); err != nil {
		return err
	}
	left, err := await(ctx, deadline, func() (names []string, err error) {
		pods, err := c.pods(ctx, c.Namespace, api.ControllerSelector)
		for _, pod := range pods {
			if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
				names = append(names, pod.Name)
			}
		}
		return names, err
	})
	if len(left) > 0 {
		c.say("Going on, though these controller pods have not ended: %s", strings.Join(left, ", "))
	}
	return err
}

func (c cleaner) awaitNodes(ctx context.Context, deadline time.Time) error {
	left, err := await(ctx, deadline, func() ([]string, error) { return c.unclearedNodes(ctx) })
	if len(left) > 0 {
		c.say("These nodes did not answer in time, and may still hold pool addresses: %s", strings.Join(left, ", "))
		c.say("Run `sluice cleanup --host` on each of them, or reboot it.")
	}
	return err
}

// unclearedNodes leaves out the pod network, where a pod has nothing that outlasts it.
func (c cleaner) unclearedNodes(ctx context.Context) ([]string, error) {
	pods, err := c.pods(ctx, c.Namespace, api.NodePodSelector)
	if err != nil {
		return nil, err
	}
	idle, err := c.idlePods(ctx)
	if err != nil {
		return nil, err
	}
	nodes, cleared := sets.New[string](), sets.New[string]()
	for _, pod := range pods {
		if idle.Has(pod.UID) {
			cleared.Insert(pod.Spec.NodeName)
		} else if pod.Spec.HostNetwork && pod.Spec.NodeName != "" {
			nodes.Insert(pod.Spec.NodeName)
		}
	}
	return sets.List(nodes.Difference(cleared)), nil
}

// idlePods gives those whose reports show no Gateway and no address.
func (c cleaner) idlePods(ctx context.Context) (sets.Set[types.UID], error) {
	var reports api.NodeReportList
	err := c.list(ctx, "NodeReport", &reports, client.InNamespace(c.Namespace))
	idle := sets.New[types.UID]()
	for _, report := range reports.Items {
		if len(report.Spec.Gateways) == 0 && report.Spec.HeldAddresses == 0 && len(report.OwnerReferences) > 0 {
			idle.Insert(report.OwnerReferences[0].UID)
		}
	}
	return idle, err
}

func (c cleaner) pods(ctx context.Context, namespace, selector string) ([]corev1.Pod, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = c.list(ctx, "Pod", &pods, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: parsed})
	return pods.Items, err
}

// await polls until nothing is left, and gives what is left at the deadline.
func await(ctx context.Context, deadline time.Time, remaining func() ([]string, error)) ([]string, error) {
	for {
		left, err := remaining()
		if err != nil || len(left) == 0 || !time.Now().Before(deadline) {
			return left, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
