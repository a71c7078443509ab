package main

import (
	"log/slog"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"
)

func TestServeFollowsItsFiles(t *testing.T) {
	folder, address := t.TempDir(), freeAddress(t)
	write(t, folder, "gateway.yaml", gateway(address))
	write(t, folder, "a.yaml", route("a", "/a", "one"))
	p := start(t, "serve", "-f", folder, "--backend", "one="+startBackend(t, answers("one")), "--backend", "default/two="+startBackend(t, answers("two")))
	p.await("listening")
	// Each wait also checks the way there: an answer is the old one or the new.
	changes := func(path, from, to string) {
		t.Helper()
		p.eventually(path+" to give "+to, func() bool {
			got := get("http://" + address + path)
			if !strings.HasPrefix(got, from) && !strings.HasPrefix(got, to) {
				t.Fatalf("%s gave %q between %q and %q", path, got, from, to)
			}
			return strings.HasPrefix(got, to)
		})
	}
	const one, two, none = "200 OK one", "200 OK two", "404"
	changes("/a", one, one)

	write(t, folder, "a.yaml", route("a", "/a", "two"))
	changes("/a", one, two)

	write(t, folder, "a.yaml", route("a", "relative", "one"))
	p.await(`a.yaml:1: HTTPRoute default/a: spec.rules\[0\].matches\[0\].path`)
	write(t, folder, "b.yaml", route("b", "/b", "one"))
	changes("/b", none, one)
	changes("/a", two, two)

	write(t, folder, "b.yaml", route("b", "/b", "one")+route("a", "/a", "one"))
	check(t, os.Remove(folder+"/a.yaml"))
	changes("/a", two, one)

	check(t, os.Remove(folder+"/b.yaml"))
	changes("/b", one, none)
	p.signal(syscall.SIGTERM)
	p.exits(0)
}

// heldBackend answers its one request when finish is closed.
type heldBackend struct {
	address         string
	arrived, finish chan struct{}
}

func newHeldBackend(t *testing.T) *heldBackend {
	b := &heldBackend{arrived: make(chan struct{}, 1), finish: make(chan struct{})}
	b.address = startBackend(t, func(w http.ResponseWriter, r *http.Request) {
		b.arrived <- struct{}{}
		select {
		case <-b.finish:
			answers("finished")(w, r)
		case <-t.Context().Done():
		}
	})
	return b
}

// request returns once a request to the gateway's address has reached the backend.
func (b *heldBackend) request(p *process, address string) (answer chan string) {
	answer = make(chan string, 1)
	go func() { answer <- get("http://" + address) }()
	p.eventually("the request", func() bool { return len(b.arrived) > 0 })
	return answer
}

// drainWithRequest signals a sluice that has one request in flight, which its
// backend answers when finish is closed.
func drainWithRequest(t *testing.T, flags ...string) (p *process, finish chan struct{}, answer chan string) {
	address, held := freeAddress(t), newHeldBackend(t)
	manifests := write(t, t.TempDir(), "all.yaml", gateway(address)+route("a", "/", "web"))
	p = start(t, "serve", append(flags, "-f", manifests, "--backend", "web="+held.address)...)
	p.await("listening")
	answer = held.request(p, address)
	p.signal(syscall.SIGTERM)
	p.await("draining")
	return p, held.finish, answer
}

func TestSignalDrains(t *testing.T) {
	p, finish, answer := drainWithRequest(t, "--admin=127.0.0.1:0", "--drain-timeout=1h")
	admin := "http://" + p.await(`metrics" address=(\S+)`)
	p.eventually("unreadiness", func() bool { return strings.HasPrefix(get(admin+"/readyz"), "503") })
	expectText(t, get(admin+"/healthz"), "200 OK")
	close(finish)
	expectText(t, <-answer, "200 OK finished")
	p.exits(0)
}

func TestSecondSignalExitsAtOnce(t *testing.T) {
	p, _, _ := drainWithRequest(t, "--drain-timeout=1h")
	p.signal(syscall.SIGINT)
	p.exits(1)
}

func TestDrainTimeout(t *testing.T) {
	p, _, _ := drainWithRequest(t, "--drain-timeout=10ms")
	p.exits(0, "--drain-timeout has passed")
}

func TestOneFreePortIsEnoughAndLimitsApply(t *testing.T) {
	address, taken := freeAddress(t), startBackend(t, answers("other"))
	p := start(t, "serve", "-f", write(t, t.TempDir(), "g.yaml", gateway(address, taken)), "--max-head-bytes=300")
	p.await("listening")
	expectText(t, get("http://"+address), "404")
	expectText(t, fetch(http.MethodGet, "http://"+address, http.Header{"Cookie": {strings.Repeat("x", 300)}}), "431")
	p.signal(syscall.SIGINT)
	p.exits(0, "cannot listen")
}

func TestFailuresToStart(t *testing.T) {
	folder, taken := t.TempDir(), startBackend(t, answers("other"))
	busy := write(t, folder, "busy.yaml", gateway(taken))
	for want, args := range map[string][]string{
		"cannot listen on " + taken:          {"serve", "-f", busy},
		folder + "/bad.yaml:1: yaml":         {"serve", "-f", write(t, folder, "bad.yaml", "{")},
		"--admin: listen tcp " + taken:       {"serve", "-f", busy, "--admin", taken},
		`--admin: "" is neither`:             {"serve", "-f", busy, "--admin="},
		"the number of workers is -1":        {"serve", "-f", busy, "--workers=-1"},
		"--drain-timeout cannot be negative": {"serve", "-f", busy, "--drain-timeout=-1s"},
		`invalid argument "true"`:            {"serve", "-f", busy, "--fast-path=true"},
		`invalid argument "loud"`:            {"serve", "-f", busy, "--log-level=loud"},
		"name the manifests with -f":         {"serve", busy},
	} {
		start(t, args[0], args[1:]...).exits(1, "sluice: "+want)
	}
	start(t, "demo", "--port", strings.TrimPrefix(taken, "127.0.0.1:")).exits(1, "sluice: cannot listen on "+taken)
	start(t, "node", "--kubeconfig", folder+"/missing").exits(1, folder+"/missing")
}

func TestTakenDefaultAdminAddressOnlyWarns(t *testing.T) {
	var flags engineFlags
	flags.addTo(&cobra.Command{})
	flags.admin = startBackend(t, answers("other")) // as if that were the default
	var log strings.Builder
	server := newAdminServer(nil, slog.New(slog.NewTextHandler(&log, nil)))
	defer server.Close()
	check(t, flags.openAdmin(t.Context(), server))
	expectText(t, log.String(), "level=WARN", "--admin")
}
