package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

// A bench is the cluster as it stands, and the figures so far.
type bench struct {
	options
	api   apiServer
	pod   corev1.Pod // that the node reports for
	table table

	node, controller *process
	apps             int // each is a route, a Service and an EndpointSlice
	layout           layout
	edits            atomic.Int64
}

type step func(context.Context) error

func inOrder(ctx context.Context, steps ...step) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func measure(ctx context.Context, o options, out io.Writer) (err error) {
	if err := checkSandbox(o.dir); err != nil {
		return err
	}
	b := &bench{options: o, apps: 1, layout: manyHosts}
	if b.api, err = connect(); err != nil {
		return err
	}
	log.Print("one route, then Gateways and a burst of routes")
	b.table.begin("from one route")
	err = inOrder(ctx, serveBackend, b.install, b.findPod, stopControllerManager, b.startController, b.startNode, b.measureRestingMemory, b.untargeted(b.measureGatewayEdit), b.measureBurst, b.stop)
	if err = errors.Join(err, b.table.print(out)); err != nil {
		return err
	}
	for _, size := range o.sizes {
		if err = b.measureSize(ctx, size); err != nil {
			break
		}
	}
	return errors.Join(err, b.table.print(out))
}

func (b *bench) measureSize(ctx context.Context, size int) error {
	log.Printf("seeding %d routes", size)
	if err := b.seed(ctx, size); err != nil {
		return err
	}
	for _, b.layout = range []layout{manyHosts, oneHost} {
		column := fmt.Sprintf("%d, %s", size, b.layout.name)
		log.Print("measuring ", column)
		b.table.begin(column)
		profile := func(ctx context.Context) error {
			return errors.Join(b.keepProfile(ctx, b.node, column), b.keepProfile(ctx, b.controller, column))
		}
		err := inOrder(ctx, b.applyLayout, b.startController, b.startNode, b.measureRestingMemory,
			b.measureChanges, b.measureNewRoutes, b.measureWorkingMemory, profile, b.stop, b.untargeted(b.measureCommands))
		if err != nil {
			return fmt.Errorf("%s: %w", column, err)
		}
	}
	return nil
}

// untargeted marks a step that -targets leaves out.
func (b *bench) untargeted(s step) step {
	if b.targets {
		return func(context.Context) error { return nil }
	}
	return s
}

func serveBackend(context.Context) error {
	listener, err := net.Listen("tcp", fmt.Sprint(":", backendPort))
	if err == nil {
		go func() { _ = http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }() // until the program ends
	}
	return err
}

func (b *bench) install(ctx context.Context) error {
	return errors.Join(
		b.api.create(ctx, "/api/v1/namespaces", namespaceManifest),
		b.api.create(ctx, gatewayAPI+"/gatewayclasses", classManifest),
		b.api.create(ctx, gateways, gatewayManifest("edge", 80, b.layout)),
		b.api.create(ctx, services, serviceManifest(0)),
		b.api.create(ctx, endpoints, sliceManifest(0)),
		b.api.create(ctx, routes, routeManifest(appName(0), 0)),
		b.api.create(ctx, "/apis/apps/v1/namespaces/sluice-system/daemonsets", standInManifest),
	)
}

func (b *bench) findPod(ctx context.Context) error {
	return cluster.Await(ctx, func() error {
		var pods corev1.PodList
		if err := b.api.get(ctx, "/api/v1/namespaces/sluice-system/pods", &pods); err != nil {
			return err
		}
		if len(pods.Items) == 0 || pods.Items[0].Status.Phase != corev1.PodRunning {
			return errors.New("the node's stand-in pod is not running")
		}
		b.pod = pods.Items[0]
		return nil
	})
}

func (b *bench) applyLayout(ctx context.Context) error {
	// In two steps, so that the generation moves and the controller has a status to write.
	const pointer = "/spec/listeners/0/hostname"
	return errors.Join(b.api.set(ctx, gateways, "edge", pointer, "between.test"), b.api.set(ctx, gateways, "edge", pointer, b.layout.listener))
}

func (b *bench) stop(context.Context) error { return errors.Join(b.controller.stop(), b.node.stop()) }
