package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/retry"
)

const zoneTimeout = 10 * time.Second

// Zone waits for the cluster as Run does, and reads a Node's zone label. Traffic
// can do without a zone, so a failure is only logged, and gives "".
func (s *Source) Zone(ctx context.Context, nodeName string) string {
	inBackground(ctx, func() { _, _ = s.awaitAPI(ctx) }) // fails only when ctx ends, and then so does the rest
	node, err := s.readNode(ctx, nodeName)
	if err != nil {
		if ctx.Err() == nil {
			s.log.Warn("cannot read this node's zone, so zone hints have no effect", "node", nodeName, "error", err)
		}
		return ""
	}
	zone := node.Labels[corev1.LabelTopologyZone]
	s.log.Info("read this node's zone", "node", nodeName, "zone", zone)
	return zone
}

func (s *Source) readNode(ctx context.Context, name string) (node *metav1.PartialObjectMetadata, err error) {
	client, err := metadata.NewForConfigAndClient(s.config, s.http)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, zoneTimeout)
	defer cancel()
	mayPass := func(err error) bool {
		return ctx.Err() == nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err)
	}
	_ = retry.OnError(retry.DefaultBackoff, mayPass, func() error { // its own result hides a context's error
		node, err = client.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).Get(ctx, name, metav1.GetOptions{})
		return err
	})
	return node, err
}
