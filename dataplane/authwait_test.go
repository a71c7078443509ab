package dataplane_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane/config"
)

func approvesAfter(delay time.Duration) http.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) { time.Sleep(delay) }
}

func TestASlowVerdictLeavesTimeToFindAnEndpoint(t *testing.T) {
	t.Parallel()
	const connectTimeout = 500 * time.Millisecond
	r := &routes{}
	rule := authenticatedBy(r.authServer(newWitness(t, http1, approvesAfter(3*connectTimeout))))
	rule.Policy.Limits.ConnectTimeout = connectTimeout
	rule.Backends = []config.Backend{r.backend(1, unusedAddress(t), newWitness(t, http1, nil).address)}
	g := startGateway(t, r.prefix("/", rule))
	var requests sync.WaitGroup
	for range 16 {
		requests.Go(func() {
			if status, body := g.get("/"); status != http.StatusOK {
				t.Errorf("got %d %q", status, body)
			}
		})
	}
	requests.Wait()
}

// The uploads together pass an HTTP/2 connection's window while they wait.
func TestUploadsThatWaitForAVerdictArriveWhole(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		app, r := newWitness(t, d, nil), &routes{}
		rule := authenticatedBy(r.authServer(newWitness(t, d, approvesAfter(100*time.Millisecond))))
		g, body := d.start(t, d.spokenBy(r.toWitness("/", app, rule))), strings.Repeat("0123456", 50_000)
		var requests sync.WaitGroup
		for range 24 {
			requests.Go(func() { fetch(t, g.client, g.requestFor("POST", "/", unsized(body))) })
		}
		requests.Wait()
		for range 24 {
			if got := app.next(t).body; got != body {
				t.Fatalf("the backend got %d bytes", len(got))
			}
		}
	})
}

func TestPipelinedRequestsAreJudgedOneByOneAfterAHalfClose(t *testing.T) {
	var attempts atomic.Int32
	failsOnce := func(w http.ResponseWriter, _ *http.Request) {
		if attempts.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
	app, r := newWitness(t, http1, failsOnce), &routes{}
	auth := r.authServer(newWitness(t, http1, nil))
	auth.BodyBytes = 10
	rule := config.Rule{Policy: guardedBy(basicGuard(), &config.Guard{External: auth}), Retry: &config.Retry{Attempts: 1, Codes: []int{503}}}
	conn := startGateway(t, r.toWitness("/", app, rule)).dial()
	const right, wrong = "YW5uOnNlY3JldA==", "YW5uOndyb25n"
	for i, credentials := range []string{right, wrong, right} {
		must(fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: a\r\nAuthorization: Basic %s\r\nContent-Length: 1\r\n\r\n%d", credentials, i))
	}
	_ = conn.CloseWrite()
	var got string
	for _, response := range strings.Split(string(must(io.ReadAll(conn))), "HTTP/1.1 ")[1:] {
		got += response[:4]
	}
	if got += app.next(t).body + app.next(t).body + app.next(t).body; got != "200 401 200 002" {
		t.Errorf("the statuses and the backend's bodies are %q", got)
	}
}

func TestARefusedUploadThatNeverEndsIsReset(t *testing.T) {
	p := startGateway(t, new(routes).prefix("/", config.Rule{Policy: guardedBy(onlyElsewhere)})).dialFrames(t)
	p.request(1, "HEAD", false)
	p.expect("HEADERS 1 403", "RST 1 NO_ERROR")
	_ = p.WriteData(1, true, nil)
	p.request(3, "HEAD", true)
	p.expect("HEADERS 3 403")
}
