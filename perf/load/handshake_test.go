package load

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/perf/workload"
)

var closing = workload.Workload{
	TLS: true, Connections: 2, ResponseSize: 16,
	Requests: []workload.Request{{Method: "GET", URI: "/", Headers: []workload.Pair{workload.Close}, Backend: "app"}},
}

func shakeHandsWith(t *testing.T, body string) (result Result, handshakes, tickets int64, err error) {
	var full, issued atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.TLS.DidResume && r.TLS.CurveID == tls.X25519 && r.TLS.ServerName == workload.Host {
			full.Add(1)
		}
		_, _ = io.WriteString(w, body)
	}))
	keys := new(tls.Config)
	server.TLS = &tls.Config{UnwrapSession: keys.DecryptTicket, WrapSession: func(c tls.ConnectionState, s *tls.SessionState) ([]byte, error) {
		issued.Add(1)
		return keys.EncryptTicket(c, s)
	}}
	server.StartTLS()
	defer server.Close()

	job := Job{Workload: closing, Address: server.Listener.Addr().String(), Duration: 50 * time.Millisecond}
	args, err := For(closing).Args(job)
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	if err = runHandshaker(args[1], &output); err == nil {
		result, err = For(closing).Parse(job, []byte(output.String()))
	}
	return result, full.Load(), issued.Load(), err
}

func TestEveryRequestHasAFullHandshakeAndATicket(t *testing.T) {
	result, handshakes, tickets, err := shakeHandsWith(t, closing.Response("app"))
	if err != nil || result.Check(closing.ResponseSize) != nil || handshakes != result.Requests || tickets != handshakes {
		t.Errorf("got %+v with %d full handshakes and %d tickets, %v", result, handshakes, tickets, err)
	}
}

func TestHandshakerRefusesAWrongBody(t *testing.T) {
	if _, _, _, err := shakeHandsWith(t, "wrong"); err == nil || !strings.Contains(err.Error(), `200 "wrong"`) {
		t.Errorf("got %v", err)
	}
}
