package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// otherGateways is how many stand beside the one that is edited, at the usual -samples.
const otherGateways = 100

// nextEdit gives an app, and a number that no earlier edit had. It spares the app that
// others are copied from, unless that is the only one.
func (b *bench) nextEdit() (app int, serial int64) {
	serial = b.edits.Add(1)
	return b.apps - 1 - int(serial)%max(b.apps-1, 1), serial
}

// changeRoute edits a weight, which leaves the route where requests find it.
func (b *bench) changeRoute(ctx context.Context) error {
	app, serial := b.nextEdit()
	return b.api.set(ctx, routes, appName(app), "/spec/rules/0/backendRefs/0/weight", 1+serial)
}

// changeEndpoint replaces a pod.
func (b *bench) changeEndpoint(ctx context.Context) error {
	app, serial := b.nextEdit()
	return b.api.set(ctx, endpoints, appName(app), "/endpoints/1/targetRef/uid", fmt.Sprintf("00000000-0000-4000-9000-%012d", serial))
}

func (b *bench) changeGateway(ctx context.Context) error {
	_, serial := b.nextEdit()
	err := b.api.set(ctx, gateways, "other-0", "/spec/listeners/0/hostname", fmt.Sprintf("edit-%d.test", serial))
	time.Sleep(500 * time.Millisecond) // longer than reports and statuses are held back
	return errors.Join(err, b.awaitGateway(ctx, "other-0", isProgrammed))
}

func (b *bench) measureChanges(ctx context.Context) error {
	return errors.Join(
		b.measureCost(ctx, "Route change", b.samples/4, b.changeRoute),
		b.measureCost(ctx, "Endpoint change", b.samples/4, b.changeEndpoint),
	)
}

func (b *bench) measureGatewayEdit(ctx context.Context) (err error) {
	count := min(otherGateways, b.samples/2)
	for i := 0; i < count && err == nil; i++ {
		err = b.api.create(ctx, gateways, gatewayManifest(fmt.Sprint("other-", i), 10000+i, oneHost))
	}
	for i := 0; i < count && err == nil; i++ {
		err = b.awaitGateway(ctx, fmt.Sprint("other-", i), isProgrammed)
	}
	if err != nil {
		return err
	}
	err = b.measureCost(ctx, fmt.Sprintf("Edit of one Gateway of %d", count+1), max(count/25, 1), b.changeGateway)
	return errors.Join(err, b.removeAll(ctx, gateways, "other-", count))
}

// A reading is the state of the meters once all is at rest.
type reading struct {
	node, controller usage
	writes           float64
}

func (b *bench) read(ctx context.Context) (r reading, err error) {
	var errs [3]error
	b.awaitRest(ctx, 250*time.Millisecond)
	r.node, errs[0] = b.node.usage()
	r.controller, errs[1] = b.controller.usage()
	r.writes, errs[2] = b.api.writes(ctx)
	return r, errors.Join(errs[:]...)
}

// measureCost lets each change be dealt with before the next, as a batch would cost less.
func (b *bench) measureCost(ctx context.Context, name string, count int, change step) error {
	before, err := b.read(ctx)
	for i := 0; i < count && err == nil; i++ {
		err = change(ctx)
		b.awaitRest(ctx, 10*time.Millisecond)
	}
	after, readErr := b.read(ctx)
	b.addCost(name+", node", before.node, after.node, count)
	b.addCost(name+", controller", before.controller, after.controller, count)
	b.table.add(name+": further API writes", "", "%.1f", (after.writes-before.writes)/float64(count)-1)
	return errors.Join(err, readErr)
}

func (b *bench) addCost(name string, before, after usage, count int) {
	n := float64(count)
	b.table.add(name+": CPU ms, kB in, kB out", "", "%.2f, %.1f, %.1f",
		milliseconds(after.cpu-before.cpu)/n, float64(after.received-before.received)/n/1e3, float64(after.sent-before.sent)/n/1e3)
}
