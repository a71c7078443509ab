//go:build e2e

package cluster

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/deploy/e2e/cluster"
	"sluice.dev/sluice/deploy/e2e/install"
	"sluice.dev/sluice/deploy/stress/rig"
)

// connect makes a client, as kubectl takes too long to start for polling and for timing.
func (s *site) connect(t *testing.T) {
	log.SetLogger(logr.Discard())
	config, err := clientcmd.BuildConfigFromFlags("", s.Kubeconfig())
	rig.Must(t, err)
	config.Dial, config.QPS = s.ControlPlane.DialContext, -1
	kinds := runtime.NewScheme()
	rig.Must(t, errors.Join(scheme.AddToScheme(kinds), gatewayv1.Install(kinds), api.AddToScheme(kinds)))
	s.api, err = client.NewWithWatch(config, client.Options{Scheme: kinds})
	rig.Must(t, err)
}

func (s *site) kubectl(t *testing.T, arguments ...string) string {
	t.Helper()
	text, err := s.Kubectl(t.Context(), arguments...)
	rig.Must(t, err)
	return text
}

func (s *site) apply(t *testing.T, manifests string) {
	t.Helper()
	for _, object := range decode(t, manifests) {
		rig.Must(t, s.api.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("stress"), client.ForceOwnership))
	}
}

func (s *site) remove(t *testing.T, manifests string) {
	t.Helper()
	for _, object := range decode(t, manifests) {
		rig.Must(t, s.api.Delete(t.Context(), object))
	}
}

func decode(t *testing.T, manifests string) (objects []*unstructured.Unstructured) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		object := new(unstructured.Unstructured)
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		rig.Must(t, err)
		object.SetNamespace(corev1.NamespaceDefault)
		objects = append(objects, object)
	}
}

func named(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: corev1.NamespaceDefault, Name: name}
}

func await(t *testing.T, check func() error) {
	t.Helper()
	rig.Must(t, cluster.Await(t.Context(), check))
}

// pods gives those of a component of Sluice's, terminating ones too.
func (s *site) pods(t *testing.T, component string) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	rig.Must(t, s.api.List(t.Context(), &list, client.InNamespace(install.Namespace), client.MatchingLabels{"app.kubernetes.io/component": component}))
	return list.Items
}

func (s *site) podsOn(t *testing.T, node *cluster.Host) []corev1.Pod {
	t.Helper()
	return slices.DeleteFunc(s.pods(t, "node"), func(pod corev1.Pod) bool { return pod.Spec.NodeName != node.Name })
}

// awaitPodOn waits until a node has one pod, which is ready.
func (s *site) awaitPodOn(t *testing.T, node *cluster.Host) (pod corev1.Pod) {
	t.Helper()
	await(t, func() error {
		pods := s.podsOn(t, node)
		if len(pods) != 1 || !isReady(pods[0]) {
			return fmt.Errorf("%s has %d pods, want one that is ready", node, len(pods))
		}
		pod = pods[0]
		return nil
	})
	return pod
}

func (s *site) awaitNodePods(t *testing.T) (pods []corev1.Pod) {
	t.Helper()
	for _, node := range s.Nodes {
		pods = append(pods, s.awaitPodOn(t, node))
	}
	return pods
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready
}

func restarts(pod corev1.Pod) (count int32) {
	for _, container := range pod.Status.ContainerStatuses {
		count += container.RestartCount
	}
	return count
}

func (s *site) hostOf(t *testing.T, pod corev1.Pod) *cluster.Host {
	t.Helper()
	host, err := s.Host(pod.Spec.NodeName)
	rig.Must(t, err)
	return host
}

// signal reaches a pod's process, which it finds by the container's ID.
func (s *site) signal(t *testing.T, pod corev1.Pod, signal string) {
	t.Helper()
	id := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	_, err := s.hostOf(t, pod).Run(t.Context(), "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal="+signal, id)
	rig.Must(t, err)
}
