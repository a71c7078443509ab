package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// patience only bounds a failure.
const patience = 5 * time.Minute

// poll pauses for a twentieth of the time waited if that is longer, so that a long wait takes little CPU.
func poll(ctx context.Context, pause time.Duration, what string, done func() (bool, error)) error {
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < patience; time.Sleep(min(max(pause, time.Since(began)/20), 50*time.Millisecond)) {
		if ok, err := done(); ok || err != nil {
			return err
		}
	}
	return errors.Join(ctx.Err(), fmt.Errorf("gave up waiting for %s", what))
}

func (b *bench) awaitGateway(ctx context.Context, name string, done func(*gatewayv1.Gateway) bool) error {
	return poll(ctx, 10*time.Millisecond, "the status of Gateway "+name, func() (bool, error) {
		var gateway gatewayv1.Gateway
		err := b.api.get(ctx, gateways+"/"+name, &gateway)
		return err == nil && done(&gateway), client.IgnoreNotFound(err)
	})
}

func isProgrammed(g *gatewayv1.Gateway) bool {
	c := meta.FindStatusCondition(g.Status.Conditions, "Programmed")
	return c != nil && c.Status == "True" && c.ObservedGeneration == g.Generation
}

func fetch(ctx context.Context, url, host string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}
