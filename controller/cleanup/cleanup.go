// Package cleanup removes from a cluster what Sluice's controller and nodes have made.
package cleanup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
)

// Options says which installation to clear away.
type Options struct {
	// Client must know the kinds of Scheme.
	Client    client.Client
	Namespace string
	// Timeout bounds the waits for pods, taken together.
	Timeout time.Duration
	// Out gets a line for each thing done.
	Out io.Writer
}

// Scheme gives the kinds that Run uses.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(appsv1.AddToScheme, coordinationv1.AddToScheme, corev1.AddToScheme,
		discoveryv1.AddToScheme, gatewayv1.Install, api.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

type cleaner struct{ Options }

// Run may be repeated. Once the controller has been told to stop, it does all that it
// can, and fails only for what the API server refused: a pod that does not answer
// must not stand in the way of an uninstall.
func Run(ctx context.Context, options Options) error {
	c, start := cleaner{options}, time.Now()
	if err := c.checkNamespace(ctx); err != nil {
		return err
	}
	// A controller that still ran would put everything back.
	if err := c.stopController(ctx, start.Add(c.Timeout/2)); err != nil {
		return err
	}
	own, ours := client.InNamespace(c.Namespace), client.MatchingLabels{api.ManagedByLabel: api.Manager}
	err := c.removeAll(ctx, "Placement", &api.PlacementList{}, own)
	if err == nil {
		err = c.awaitNodes(ctx, start.Add(c.Timeout))
	}
	err = errors.Join(err,
		c.removeAll(ctx, "EndpointSlice", &discoveryv1.EndpointSliceList{}, ours),
		c.removeAll(ctx, "Service", &corev1.ServiceList{}, ours),
		c.removeAll(ctx, "Secret", &corev1.SecretList{}, own, ours),
		c.removeAll(ctx, "Lease", &coordinationv1.LeaseList{}, own, ours),
		c.resetGateways(ctx))
	if err == nil {
		c.say("The API server has nothing left that Sluice made for Gateways.")
	}
	return err
}

func (c cleaner) say(format string, args ...any) { fmt.Fprintf(c.Out, format+"\n", args...) }
