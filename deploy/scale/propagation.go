package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const (
	// churnGap lies between the changes to other objects, which are routes and endpoints in turn.
	churnGap = 50 * time.Millisecond
	// sampleGap lets one route's status be written before the next route comes.
	sampleGap = 10 * time.Millisecond
	burstSize = 1000
)

// amidChurn runs body while other routes and endpoints keep changing.
func (b *bench) amidChurn(ctx context.Context, body step) error {
	finished := make(chan error, 1)
	go func() { finished <- body(ctx) }()
	for turn := 0; ; turn++ {
		select {
		case err := <-finished:
			return err
		case <-time.After(churnGap):
		}
		if err := []step{b.changeRoute, b.changeEndpoint}[turn%2](ctx); err != nil {
			return errors.Join(err, <-finished)
		}
	}
}

func (b *bench) measureNewRoutes(ctx context.Context) error {
	var delays []time.Duration
	var failures int
	err := b.amidChurn(ctx, func(ctx context.Context) error {
		for i := range b.samples {
			delay, failed, err := b.timeNewRoute(ctx, fmt.Sprint("new-", i), i%b.apps)
			if err != nil {
				return err
			}
			delays, failures = append(delays, delay), failures+failed
			time.Sleep(sampleGap)
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(delays)
	b.table.add("New route to first 200: median, p99 ms", "5, 25 up to 3,000", "%.1f, %.1f", milliseconds(delays[len(delays)/2]), milliseconds(delays[(len(delays)*99-1)/100]))
	b.table.add("Answers before that, other than 404", "0", "%d", failures)
	return b.removeAll(ctx, routes, "new-", b.samples)
}

// timeNewRoute counts from the API server's reply.
func (b *bench) timeNewRoute(ctx context.Context, name string, app int) (delay time.Duration, failures int, err error) {
	if err := b.api.create(ctx, routes, routeManifest(name, app)); err != nil {
		return 0, 0, err
	}
	replied := time.Now()
	err = poll(ctx, 250*time.Microsecond, "route "+name, func() (bool, error) {
		status, err := fetch(ctx, "http://127.0.0.1/"+name, b.layout.host(name))
		if status != http.StatusOK && status != http.StatusNotFound {
			failures++
		}
		return status == http.StatusOK, err
	})
	return time.Since(replied), failures, err
}

// measureBurst creates routes one after another, as fast as the API server takes them.
// They have the names of apps, so the first seeding replaces them.
func (b *bench) measureBurst(ctx context.Context) error {
	size := min(burstSize, b.sizes[0]-b.apps)
	return b.amidChurn(ctx, func(ctx context.Context) error {
		for i := range size {
			if err := b.api.create(ctx, routes, routeManifest(appName(b.apps+i), 0)); err != nil {
				return err
			}
		}
		replied := time.Now()
		err := b.awaitGateway(ctx, "edge", func(g *gatewayv1.Gateway) bool { return int(g.Status.Listeners[0].AttachedRoutes) == b.apps+size })
		b.table.add(fmt.Sprintf("`attachedRoutes` after the last of %d routes: s", size), "0.5 for 1,000", "%.2f", time.Since(replied).Seconds())
		return err
	})
}

func (b *bench) removeAll(ctx context.Context, collection, prefix string, count int) (err error) {
	for i := 0; i < count && err == nil; i++ {
		err = b.api.remove(ctx, collection, fmt.Sprint(prefix, i))
	}
	return err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
