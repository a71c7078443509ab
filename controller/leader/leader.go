// Package leader is the controller: it campaigns for a Lease and, while it holds
// that, keeps the cluster's statuses and Sluice's own objects in step with the translator.
package leader

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"sluice.dev/sluice/controller/address"
	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/provision"
	"sluice.dev/sluice/controller/source/cluster"
	"sluice.dev/sluice/controller/status"
	"sluice.dev/sluice/controller/translate"
)

// Options are the controller's settings.
type Options struct {
	// Kubeconfig is as for cluster.LoadConfig, and Namespace is Sluice's own.
	Kubeconfig, Namespace string
	// Identity stands in the Lease. No two running controllers may share one.
	Identity string
	Plan     address.Plan
	Service  provision.ServiceOptions
	Log      *slog.Logger
}

// Controller is one replica, leading or standing by.
type Controller struct {
	options  Options
	source   *cluster.Source
	election *election
	metrics  *metrics

	objects  client.Client
	statuses metadata.Interface
	events   record.EventSink

	writer atomic.Pointer[status.Writer] // nil unless leading
}

// New does not yet connect.
func New(options Options) (*Controller, error) {
	source, err := cluster.New(cluster.Options{
		Kubeconfig: options.Kubeconfig, Namespace: options.Namespace, Role: cluster.Controller, HostPorts: options.Plan.Mode == address.Node,
	}, options.Log)
	if err != nil {
		return nil, err
	}
	c := &Controller{options: options, source: source}
	c.metrics = newMetrics(&c.writer)
	return c, errors.Join(c.prepareWriting(source.Config()), c.prepareElection(source.Config()))
}

func (c *Controller) prepareWriting(config *rest.Config) error {
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), discoveryv1.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return err
	}
	objects, objectsErr := client.New(config, client.Options{Scheme: scheme, HTTPClient: connection})
	statuses, statusesErr := metadata.NewForConfigAndClient(config, connection)
	core, coreErr := coreclient.NewForConfigAndClient(config, connection)
	if err := errors.Join(objectsErr, statusesErr, coreErr); err != nil {
		return err
	}
	c.objects, c.statuses, c.events = countingClient{objects, c.metrics}, statuses, &coreclient.EventSinkImpl{Interface: core.Events("")}
	return nil
}

// prepareElection gives the Lease a connection of its own, so that no flood of writes delays a renewal.
func (c *Controller) prepareElection(config *rest.Config) error {
	config.Timeout = defaultTiming.renew / 2 // one hung request must not cost the Lease
	leases, err := coordinationclient.NewForConfig(config)
	c.election = &election{timing: defaultTiming, log: c.options.Log, Interface: &resourcelock.LeaseLock{
		Client: leases, LockConfig: resourcelock.ResourceLockConfig{Identity: c.options.Identity},
		LeaseMeta: metav1.ObjectMeta{Namespace: c.options.Namespace, Name: api.ControllerDeployment},
		Labels:    map[string]string{api.ManagedByLabel: api.Manager},
	}}
	return err
}

// Run campaigns and leads until ctx ends, whatever becomes of the API server.
func (c *Controller) Run(ctx context.Context) error { return c.election.run(ctx, c.lead) }

// lead serves one term. Each starts from nothing, as another leader may have come between.
func (c *Controller) lead(ctx context.Context) error {
	events := record.NewBroadcaster(record.WithContext(ctx))
	defer events.Shutdown()
	events.StartRecordingToSink(c.events)
	server := status.APIServer{
		Client: c.statuses, Resource: c.source.Resource,
		Events: events.NewRecorder(nil, corev1.EventSource{Component: api.ControllerDeployment}), // references need no scheme
	}
	l := newLoop(translate.New(translate.Options{Plan: c.options.Plan, StatusOnly: true}), status.New(countingServer{server, c.metrics}, c.options.Log))
	l.provisioner = provision.New(provision.Options{
		Namespace: c.options.Namespace, Plan: c.options.Plan, Service: c.options.Service, Client: c.objects, Wake: l.wake, Log: c.options.Log,
	})
	c.writer.Store(l.statuses)
	defer c.writer.Store(nil)
	return l.run(ctx, c.source)
}
