package dataplane_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/listen"
	"sluice.dev/sluice/matcher/cow"
)

func steered(o *dataplane.Options) { o.NoSteering = false }

// inBothModes runs a test in a sandbox, where it may use any port and every
// address, with and without steering.
func inBothModes(t *testing.T, test func(t *testing.T, engine *dataplane.Engine)) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		t.Run("ordinary", func(t *testing.T) { test(t, startEngine(t, workers(2))) })
		t.Run("steered", func(t *testing.T) {
			engine := startEngine(t, workers(2), steered)
			test(t, engine)
			if must(engine.Stats()).Steered == 0 {
				t.Error("nothing was steered")
			}
		})
	})
}

// whoServes returns the body from a new connection, or "refused".
func whoServes(t *testing.T, address string) string {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	response, err := client.Get("http://" + address)
	if errors.Is(err, unix.ECONNREFUSED) {
		return "refused"
	} else if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func expectServers(t *testing.T, want map[string]string) {
	t.Helper()
	for address, name := range want {
		if got := whoServes(t, address); got != name {
			t.Errorf("%s: %q, want %q", address, got, name)
		}
	}
}

func otherProcess(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "other") }

func TestAddressesFollowTheSnapshot(t *testing.T) {
	inBothModes(t, func(t *testing.T, engine *dataplane.Engine) {
		r := &routes{}
		general, specific := r.backend(1, named(t, "general")), r.backend(1, named(t, "specific"))
		port := func(address config.Address, b config.Backend) *config.Port {
			return (&routes{}).prefix("/", config.Rule{Backends: []config.Backend{b}}).snapshot(address).Ports[0]
		}
		everywhere, one := port(config.Address{Port: 80}, general), port(config.Address{IP: loopback, Port: 80}, specific)
		for _, c := range []struct {
			ports         []*config.Port
			one, two, six string
		}{
			{[]*config.Port{one}, "specific", "refused", "refused"},
			{[]*config.Port{everywhere, one}, "specific", "general", "general"},
			{[]*config.Port{everywhere}, "general", "general", "general"},
			{[]*config.Port{one}, "specific", "refused", "refused"},
			{nil, "refused", "refused", "refused"},
		} {
			engine.Apply(&config.Snapshot{Ports: c.ports, Services: cow.From(r.services)})
			expectServers(t, map[string]string{"127.0.0.1:80": c.one, "127.0.0.2:80": c.two, "[::1]:80": c.six, "127.0.0.1:81": "refused"})
		}
	})
}

func TestIPv6OnBothSides(t *testing.T) {
	inBothModes(t, func(t *testing.T, engine *dataplane.Engine) {
		six := serveHTTP(t, listenOn(t, "[::1]:0"), func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("X-Real-IP")) })
		engine.Apply(everythingTo(six).snapshot(config.Address{IP: netip.IPv6Loopback(), Port: 80}, config.Address{Port: 81}))
		expectServers(t, map[string]string{"[::1]:80": "::1", "127.0.0.1:80": "refused", "127.0.0.1:81": "127.0.0.1"})
	})
}

func TestAnotherProcessKeepsItsPort(t *testing.T) {
	inBothModes(t, func(t *testing.T, engine *dataplane.Engine) {
		other := listenOn(t, "127.0.0.2:80")
		serveHTTP(t, other, otherProcess)
		everywhere, foreign := config.Address{Port: 80}, config.Address{IP: netip.MustParseAddr("192.0.2.1"), Port: 81}
		engine.Apply(everythingTo(named(t, "sluice")).snapshot(everywhere, foreign, config.Address{IP: loopback, Port: 80}))
		if got := engine.Unavailable(); len(got) != 2 || !errors.Is(got[everywhere], listen.ErrPortServed) || got[foreign] == nil {
			t.Errorf("unavailable: %v", got)
		}
		expectServers(t, map[string]string{"127.0.0.1:80": "sluice", "127.0.0.2:80": "other", "127.0.0.3:80": "refused"})

		other.Close()
		eventually(t, "the port is taken up", func() bool { return engine.Unavailable()[everywhere] == nil })
		expectServers(t, map[string]string{"127.0.0.2:80": "sluice"})
		if late, err := net.Listen("tcp", "127.0.0.2:80"); err == nil {
			late.Close()
			t.Error("a later process could bind a port on which it would get nothing")
		}
	})
}

func TestSteeringServesAPortThatWeMayNotBind(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		engine := startEngine(t, steered)
		snapshot := everythingTo(named(t, "sluice")).snapshot(config.Address{Port: 80}, config.Address{Port: 81})
		serveHTTP(t, listenOn(t, "127.0.0.1:81"), otherProcess)
		bpftest.WithCapabilities(t, []int{unix.CAP_BPF, unix.CAP_NET_ADMIN}, func() { engine.Apply(snapshot) })
		// The engine's next look at its ports, in two seconds, has every capability again.
		expectServers(t, map[string]string{"127.0.0.1:80": "sluice", "127.0.0.1:81": "other"})
		if must(engine.Stats()).Steered != 1 {
			t.Errorf("stats: %+v", must(engine.Stats()))
		}
	})
}

func TestConnectionLimit(t *testing.T) {
	g := startGateway(t, everythingTo(named(t, "ok")), func(o *dataplane.Options) { o.Limits.Connections = 2 })
	first, _ := g.dial(), g.dial()
	script{client.sends("GET / HTTP/1.1|Host: a||"), answered(503, "connection limit"), client.seesEOF()}.play(t, g, nil, 0)
	first.Close()
	eventually(t, "there is room", func() bool { return g.stats().Connections == 1 })
	if status, _ := g.get("/"); status != http.StatusOK {
		t.Errorf("status %d", status)
	}
}

func TestShutdownFinishesWhatHasBegun(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := startGateway(t, everythingTo(addressOf(listener)))
	idle, done := g.dial(), make(chan error, 1)
	plainRequest.then(
		func(*play) {
			go func() { done <- g.Shutdown(context.Background()) }()
			if _, err := idle.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || g.Ready() {
				t.Errorf("an idle connection read %v, and Ready is %v", err, g.Ready())
			}
			expectServers(t, map[string]string{g.address.String(): "refused"})
		},
		func(p *play) { _, _ = io.WriteString(p.peer(backend), expand("HTTP/1.1 204 No Content||")) },
		client.gets("HTTP/1.1 204 No Content|Connection: close||"), client.seesEOF(),
	).play(t, g, listener, 0)
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestShutdownLeavesNoDescriptor(t *testing.T) {
	open := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	listener := listenOn(t, "127.0.0.1:0")
	before := open()
	t.Run("engine", func(t *testing.T) {
		g := startGateway(t, everythingTo(addressOf(listener)), workers(3))
		plainRequest.then(func(*play) {
			now, cancel := context.WithCancel(context.Background())
			cancel()
			if err := g.Shutdown(now); err == nil || !strings.Contains(err.Error(), "cut 1 ") {
				t.Errorf("Shutdown returned %v", err)
			}
		}, client.seesReset()).play(t, g, listener, 0)
	})
	if after := open(); after > before {
		t.Errorf("%d descriptors before and %d after", before, after)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	limits := config.DefaultLimits()
	limits.HeadTimeout = 0
	_, err := dataplane.Start(dataplane.Options{Workers: -1, Limits: limits, NoSteering: true})
	if err == nil || !strings.Contains(err.Error(), "workers is -1") || !strings.Contains(err.Error(), "head timeout is 0s") {
		t.Errorf("got %v", err)
	}
}
