package interop

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func TestGRPCMissingBackend(t *testing.T) {
	for name, services := range map[string][]service{
		"no_service":      nil,
		"no_endpoint":     {h2c.service()},
		"nothing_listens": {h2c.service(newPort())},
	} {
		t.Run(name, func(t *testing.T) {
			front := h2c.listener()
			m := oneRoute(front, "GRPCRoute", h2c.service())
			m.Services = services
			serve(t, m)
			var trailer metadata.MD
			_, err := h2c.grpcClient(t, front.Port, tuning{}).UnaryCall(bounded(t), &pb.SimpleRequest{}, grpc.Trailer(&trailer))
			equal(t, fmt.Sprintf("the code of %q", err), status.Code(err), codes.Unavailable)
			// The client makes up the same code for a lost connection, or for a plain 503.
			equal(t, "the answer's content type", strings.Join(trailer["content-type"], ""), "application/grpc")
		})
	}
}

// echo makes a call that must return its payload.
func echo(ctx context.Context, client pb.TestServiceClient, size int) error {
	response, err := client.UnaryCall(ctx, &pb.SimpleRequest{Payload: message(size)})
	if err == nil && messageHash(response.Payload) != payloadHash(size) {
		return fmt.Errorf("the echo of %d bytes differs", size)
	}
	return err
}

func TestGRPCGracefulStopLosesNoCall(t *testing.T) {
	const callers, callsEach = 16, 250
	pairings(t, []protocol{h2c}, http2Protocols, func(t *testing.T, front, backend protocol) {
		leaving, staying := newEchoService(), newEchoService()
		server, first := backend.grpcBackend(t, leaving, tuning{})
		_, second := backend.grpcBackend(t, staying, tuning{})
		_, client := serveGRPC(t, front, backend, first, second)

		var stopping atomic.Bool
		group, ctx := errgroup.WithContext(bounded(t))
		for caller := range callers {
			group.Go(func() (err error) {
				for i := 0; i < callsEach && err == nil; i++ {
					if leaving.unaryCalls.Load() > callsEach && stopping.CompareAndSwap(false, true) {
						server.GracefulStop() // while the other callers go on
					}
					err = echo(ctx, client, caller*kib+i)
				}
				return err
			})
		}
		must(t, group.Wait())
		equal(t, "a backend was stopped", stopping.Load(), true)
		equal(t, "calls that the backends ran", leaving.unaryCalls.Load()+staying.unaryCalls.Load(), callers*callsEach)
	})
}

// TestGRPCTakesFastPath wants whole batches counted, which Sluice's probe of the backend cannot explain.
func TestGRPCTakesFastPath(t *testing.T) {
	const calls = 100
	_, endpoint := h2c.grpcBackend(t, newEchoService(), tuning{})
	sluice, client := serveGRPC(t, h2, h2c, endpoint)
	if sluice.metric(t, "sluice_fast_path_enabled") != 1 {
		t.Fatal("the fast path is off")
	}
	for _, direction := range []string{"to_backend", "from_backend"} {
		series := fmt.Sprintf("sluice_fast_path_bytes_total{direction=%q}", direction)
		eventually(t, func() error {
			before := sluice.metric(t, series)
			for range calls {
				must(t, echo(bounded(t), client, kib))
			}
			if rise := sluice.metric(t, series) - before; rise < calls*kib {
				return fmt.Errorf("%s rose by %d over %d calls of 1 KiB", series, rise, calls)
			}
			return nil
		})
	}
}
