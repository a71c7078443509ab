package cluster

import (
	"log/slog"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

func TestAKindMovesToAnotherVersion(t *testing.T) {
	const old = "gateway.networking.k8s.io/v1alpha2"
	tcpRoute := func(apiVersion, name string) string {
		return "{apiVersion: " + apiVersion + ", kind: TCPRoute, metadata: {name: " + name + "}}"
	}
	server := newFakeAPIServer(t)
	server.installCRDs()
	server.serve(old, "TCPRoute")
	server.send("ADDED", tcpRoute(old, "stays"))
	server.send("ADDED", tcpRoute(old, "goes"))
	server.endLists("")
	r := start(t, server)
	r.expect("+TCPRoute stays", "+TCPRoute goes")

	server.withdraw(old, "TCPRoute")
	r.awaitLog("not served any more")
	server.send("ADDED", tcpRoute(gatewayV1, "stays"))
	server.endList(gatewayV1, "TCPRoute")
	server.serve(gatewayV1, "TCPRoute")
	r.expect("-TCPRoute goes")
	if got := r.source.Resource("TCPRoute"); got.Version != "v1" {
		t.Errorf("statuses would go to %v", got)
	}
}

type failingTransport struct {
	err   error
	tries atomic.Int32
}

func (f *failingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	f.tries.Add(1)
	return nil, f.err
}

// The reflector retries a refused connection by itself, and returns other errors.
func TestALongOutageDoesNotSlowTheRetries(t *testing.T) {
	for _, err := range []error{syscall.ECONNREFUSED, syscall.EHOSTUNREACH} {
		synctest.Test(t, func(t *testing.T) {
			network := &failingTransport{err: err}
			source := &Source{config: &rest.Config{Host: "http://127.0.0.1", QPS: -1}, http: &http.Client{Transport: network}, log: slog.New(slog.DiscardHandler)}
			m, changes := serviceMirror()
			go source.newSupervisor(changes).follow(t.Context(), m, schema.GroupVersionResource{Version: "v1", Resource: "services"})
			t.Cleanup(func() { time.Sleep(2 * retryPause) }) // a reflector's pause cannot be interrupted
			for range 200 {
				time.Sleep(2*retryPause + time.Millisecond)
				if tries := network.tries.Swap(0); tries == 0 || tries > 20 {
					t.Fatalf("%v: %d tries in %v", err, tries, 2*retryPause)
				}
			}
		})
	}
}
