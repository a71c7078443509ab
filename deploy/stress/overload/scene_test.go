//go:build e2e

package overload

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

// The short form has a lower cap, which smaller crowds can reach.
func capBytes() int { return rig.Scale(128, 256) << 20 }

// A scene is Sluice under the cap, with well-behaved clients running throughout.
type scene struct {
	*rig.Rig
	load.Target
	t      *testing.T
	sluice *rig.Sluice
	flows  []load.Flow // that behave well
	run    *load.Run

	mu      sync.Mutex
	conns   []net.Conn
	crowded int
	figures string
}

type setting struct {
	args, wrap []string
	// keptOnly is for a scene in which new connections may be refused.
	keptOnly bool
}

func play(t *testing.T, how setting, act func(*scene)) {
	rig.Run(t, func(r *rig.Rig) {
		r.Backend("127.0.1.1")
		s := &scene{Rig: r, Target: r.Site("127.0.1.1"), t: t}
		s.addAwkwardBackends()
		cgroup := newMemoryCap(t, r, capBytes())
		s.sluice = r.Serve(rig.Options{Args: append(how.args, "--workers=2"), Wrap: append(cgroup.wrap(), how.wrap...)})
		if got := s.sluice.Metric("sluice_memory_limit_bytes"); got != float64(capBytes()) {
			t.Fatalf("sluice takes its limit to be %v", got)
		}
		s.flows = s.wellBehaved(how.keptOnly)
		s.run = load.Start(1, s.flows...)
		peak := watch(cgroup)
		defer peak()
		s.awaitEach()
		if act(s); !s.sluice.Running() {
			t.Fatalf("sluice ended with %v", s.sluice.Wait())
		}
		s.awaitEach()
		s.awaitWithin(cgroup)
		s.conclude(s.run.Stop(), peak())
	})
}

func (s *scene) wellBehaved(keptOnly bool) []load.Flow {
	flows := []load.Flow{
		{Name: "http1", Protocol: load.HTTP1, Address: s.HTTP, Host: s.Host},
		{Name: "http2", Protocol: load.HTTP2, Address: s.HTTPS, Host: s.H2CHost, TLS: s.TLS},
		{Name: "websocket", Protocol: load.WebSocket, Address: s.HTTP, Host: s.Host},
	}
	if !keptOnly {
		flows = append(flows, load.Flow{Name: "https-new", Protocol: load.HTTP1, Address: s.HTTPS, Host: s.Host, TLS: s.TLS, Rounds: 1})
	}
	for i := range flows {
		flows[i].MaxBody = 8 << 10
	}
	return flows
}

// awaitEach waits until each kind of well-behaved client has ended another request.
func (s *scene) awaitEach() {
	since := len(s.run.SoFar().Outcomes)
	rig.Eventually(s.t, func() error {
		for _, flow := range s.flows {
			if !slices.ContainsFunc(s.run.SoFar().Outcomes[since:], func(o load.Outcome) bool { return o.Flow == flow.Name }) {
				return fmt.Errorf("%s has stopped", flow.Name)
			}
		}
		return nil
	})
}

// awaitWithin is for cgroup v1, which lets a burst fill socket buffers past the cap while
// Sluice is not running. The crowd is still connected.
func (s *scene) awaitWithin(cgroup *memoryCap) {
	rig.Eventually(s.t, func() error {
		if used := cgroup.used(); used > capBytes() {
			return fmt.Errorf("%d bytes are in use", used)
		}
		return nil
	})
}

func watch(cgroup *memoryCap) (stop func() (peak int)) {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan int)
	go func() {
		peak := 0
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			peak = max(peak, cgroup.used())
		}
		result <- peak
	}()
	return sync.OnceValue(func() int { cancel(); return <-result })
}

func (s *scene) conclude(result load.Result, peak int) {
	for _, conn := range s.conns {
		conn.Close()
	}
	rig.Report(s.t, "%v median=%v peak=%dMiB/%dMiB crowd=%d shed=%v%s", result, median(result.Outcomes), peak>>20, capBytes()>>20, s.crowded, s.shed(), s.figures)
	rig.Must(s.t, result.Check(s.Ledger))
	if panics := s.sluice.Metric("sluice_panics_total"); panics > 0 {
		s.t.Errorf("there were %v panics", panics)
	}
	if s.sluice.Metric("sluice_steered_connections_total") == 0 {
		s.t.Error("no connection was steered")
	}
}

func (s *scene) shed() float64 { return s.sluice.Metric("sluice_shed_connections_total") }

func (s *scene) note(name string, figure any) { s.figures += fmt.Sprintf(" %s=%v", name, figure) }

func median(outcomes []load.Outcome) time.Duration {
	var times []time.Duration
	for _, o := range outcomes {
		times = append(times, o.Ended.Sub(o.Began))
	}
	slices.Sort(times)
	return times[len(times)/2].Round(10 * time.Microsecond)
}

// dial gives a connection that stays open to the end of the scene. It may run on any goroutine.
func (s *scene) dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, rig.Patience)
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(time.Now().Add(rig.Patience))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns = append(s.conns, conn)
	return conn, nil
}

func (s *scene) connect(address string) net.Conn {
	conn, err := s.dial("tcp", address)
	rig.Must(s.t, err)
	return conn
}

// crowd runs n clients, in waves. Sluice may hang up on any, so they ignore errors. Each wave
// waits for the well-behaved clients, so that the rate suits the machine's speed.
func (s *scene) crowd(n int, address string, client func(net.Conn)) {
	for wave := range slices.Chunk(make([]struct{}, n), max(n/10, 8)) {
		var clients sync.WaitGroup
		for part := range slices.Chunk(wave, len(wave)/8+1) {
			clients.Go(func() {
				for range part {
					if conn, err := s.dial("tcp", address); err == nil {
						client(conn)
					}
				}
			})
		}
		clients.Wait()
		s.awaitEach()
	}
	s.crowded += n
}

// awaitShedding shows that the crowd was large enough to matter, and gives Sluice a
// moment more with it.
func (s *scene) awaitShedding() {
	rig.Eventually(s.t, func() error {
		if s.sluice.Running() && s.shed() == 0 {
			return fmt.Errorf("nothing was shed")
		}
		return nil
	})
	time.Sleep(rig.Scale(300*time.Millisecond, 5*time.Second))
}
