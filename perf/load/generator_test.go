package load

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"sluice.dev/sluice/perf/workload"
)

func TestMain(m *testing.M) {
	Main()
	m.Run()
}

func small(protocol workload.Protocol, headers ...workload.Pair) workload.Workload {
	return workload.Workload{
		Protocol: protocol, Connections: 2, ResponseSize: 16, Routes: []workload.Route{{Backend: "app"}},
		Requests: []workload.Request{{Method: http.MethodGet, URI: "/", Headers: headers, Backend: "app"}},
	}
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// run has the generator do a job against the handler.
func run(t *testing.T, job Job, handler http.Handler) (Result, error) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Config.Protocols.SetHTTP2(true)
	if server.EnableHTTP2 = job.Workload.Multiplexed(); job.Workload.TLS {
		server.StartTLS()
	} else {
		server.Start()
	}
	defer server.Close()
	job.Address = server.Listener.Addr().String()
	return runProcess(t, job)
}

// runProcess runs the generator as the benchmark does, since it keeps a CPU from Go's scheduler.
func runProcess(t *testing.T, job Job) (Result, error) {
	job.Dir, job.Duration = t.TempDir(), max(job.Duration, 30*time.Millisecond)
	args, err := BuiltIn.Args(job)
	if err != nil {
		t.Fatal(err)
	}
	output, err := exec.CommandContext(t.Context(), os.Args[0], args...).CombinedOutput()
	if err != nil {
		return Result{}, errors.New(string(output))
	}
	return BuiltIn.Parse(job, output)
}

func TestEveryAnswerIsCounted(t *testing.T) {
	bulky := func(w *workload.Workload) {
		w.ResponseSize, w.Requests[0].Method, w.Requests[0].Body = 3<<20, http.MethodPost, strings.Repeat("x", 3<<20)
	}
	for name, change := range map[string]func(*workload.Workload){
		"plain":       func(*workload.Workload) {},
		"empty":       func(w *workload.Workload) { w.ResponseSize = 0 },
		"idle":        func(w *workload.Workload) { w.Idle = true },
		"bulk":        bulky,
		"h2c":         func(w *workload.Workload) { w.Protocol, w.Streams = workload.HTTP2, 8 },
		"h2 and bulk": func(w *workload.Workload) { bulky(w); w.Protocol, w.Streams, w.TLS = workload.HTTP2, 2, true },
	} {
		w := small(workload.HTTP1)
		change(&w)
		var whole atomic.Int64
		respond := answering(w.Response("app"))
		result, err := run(t, Job{Workload: w}, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); string(body) == w.Requests[0].Body {
				whole.Add(1)
			}
			respond(out, r)
		}))
		if answered := result.Requests + result.Untimed; err != nil || answered == 0 || answered != whole.Load() {
			t.Errorf("%s: got %+v for %d requests, %v", name, result, whole.Load(), err)
		}
	}
}

func TestABadAnswerEndsTheRun(t *testing.T) {
	good := small(workload.HTTP1).Response("app")
	for _, protocol := range []workload.Protocol{workload.HTTP1, workload.HTTP2} {
		for want, handler := range map[string]http.Handler{
			"404":           http.NotFoundHandler(),
			`has "wrong"`:   answering("wrong"),
			"1 bytes short": answering(good[:15]),
			"should be":     answering(good + "!"),
			"":              http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		} {
			if _, err := run(t, Job{Workload: small(protocol)}, handler); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want an error with %q", protocol, err, want)
			}
		}
	}
	call := small(workload.GRPC)
	if _, err := run(t, Job{Workload: call}, answering(call.Response("app"))); err == nil || !strings.Contains(err.Error(), "grpc-status") {
		t.Errorf("a call without a status: got %v", err)
	}
}

// A generator that timed requests from when it sent them would see one slow answer among many.
func TestAStallDelaysEveryRequestThatWasDue(t *testing.T) {
	const stall = time.Second
	w := small(workload.HTTP1)
	w.Connections = 1
	var once sync.Once
	var served atomic.Int64
	result, err := run(t, Job{Workload: w, Rate: 1000, Duration: stall / 10}, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		once.Do(func() { time.Sleep(stall) })
		served.Add(1)
		answering(w.Response("app"))(out, r)
	}))
	if err != nil || result.P50 < grace || result.Unanswered == 0 || served.Load()+result.Unanswered != 100 {
		t.Errorf("got %+v with %d served, %v", result, served.Load(), err)
	}
}

func TestEveryVisitHasAFullHandshake(t *testing.T) {
	w := small(workload.HTTP1, workload.Close)
	w.TLS = true
	var full atomic.Int64
	result, err := run(t, Job{Workload: w}, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !r.TLS.DidResume && r.TLS.CurveID == tls.X25519 && r.TLS.ServerName == workload.Host {
			full.Add(1)
		}
		answering(w.Response("app"))(out, r)
	}))
	if err != nil || full.Load() == 0 || full.Load() != result.Requests+result.Untimed {
		t.Errorf("got %+v with %d full handshakes, %v", result, full.Load(), err)
	}
}

func TestEchoes(t *testing.T) {
	if result, err := run(t, Job{Workload: small(workload.WebSocket)}, websocket.Handler(echoMessages)); err != nil || result.P50 == 0 {
		t.Errorf("WebSocket: got %+v, %v", result, err)
	}
	packets, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer packets.Close()
	go func() { _ = echoPackets(packets) }()
	if result, err := runProcess(t, Job{Workload: small(workload.UDP), Address: packets.LocalAddr().String()}); err != nil || result.P50 == 0 {
		t.Errorf("UDP: got %+v, %v", result, err)
	}
}

func FuzzResponse(f *testing.F) {
	f.Add([]byte("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok"))
	f.Add([]byte("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nA: b\r\n\r\n"))
	f.Fuzz(func(t *testing.T, response []byte) {
		h := http1{in: bufio.NewReader(bytes.NewReader(response)), open: call{exchange: &exchange{want: "ok"}}}
		if _, err := h.receive(); err != nil {
			return
		}
		reference, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(response)), nil)
		if err != nil {
			return // it is stricter about the fields that we pass over
		}
		defer reference.Body.Close()
		if reference.StatusCode != http.StatusOK || reference.ContentLength != 2 && reference.ContentLength != -1 {
			t.Errorf("%q was accepted, and is %+v", response, reference)
		}
	})
}
