package dataplane_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/listen"
)

var modes = map[string]option{"ordinary": ordinary, "steered": steered, "dedicated": dedicated}

// inEachMode gives each run a sandbox, as engines find all others in their namespace.
func inEachMode(t *testing.T, test func(t *testing.T, mode option)) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) { bpftest.Isolate(t, func(*bpftest.Sandbox) { test(t, mode) }) })
	}
}

// serving starts an engine that must get all its ports.
func serving(t *testing.T, snapshot *config.Snapshot, options ...option) *dataplane.Engine {
	t.Helper()
	engine := startEngine(t, append(options, workers(2))...)
	if engine.Apply(snapshot); len(engine.Unavailable()) > 0 {
		t.Fatalf("unavailable: %v", engine.Unavailable())
	}
	return engine
}

// both serves HTTP and UDP on one port of each IP.
func both(web, datagrams netip.AddrPort, port uint16, ips ...netip.Addr) *config.Snapshot {
	r := everythingTo(web)
	udp, snapshot := r.backend(1, datagrams), r.snapshot()
	for _, ip := range ips {
		snapshot.Ports = append(snapshot.Ports,
			r.snapshot(config.Address{IP: ip, Port: port}).Ports[0],
			streamSnapshot(r, config.Address{IP: ip, Port: port, UDP: true}, udp).Ports[0])
	}
	return snapshot
}

// answeringAs is both, with backends that answer with a name.
func answeringAs(t *testing.T, name string, ips ...netip.Addr) *config.Snapshot {
	return both(named(t, name), serveDatagrams(t, name), 8080, ips...)
}

// settlesOn waits until name alone serves an address. Nothing may fail meanwhile.
func settlesOn(t *testing.T, name, address string) {
	t.Helper()
	conn := must(net.Dial("udp", address))
	defer conn.Close()
	streak := 0
	eventually(t, name+" serves "+address, func() bool {
		tcp, udp := whoServes(t, address), askWithin(conn, "x", patience)
		if tcp == "refused" || udp[0] == "" {
			t.Fatalf("%s: TCP got %q, and UDP %q", address, tcp, udp)
		}
		if streak++; tcp != name || udp[0] != name {
			streak = 0
		}
		return streak == 20
	})
}

func expectAllTaken(t *testing.T, engine *dataplane.Engine, snapshot *config.Snapshot) {
	t.Helper()
	engine.Apply(snapshot)
	for _, port := range snapshot.Ports {
		if err := engine.Unavailable()[port.Address]; !errors.Is(err, listen.ErrPortServed) {
			t.Errorf("%s: %v", port.Address, err)
		}
	}
}

func TestASecondEngineIsRefused(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode option) {
		first, changes := serving(t, answeringAs(t, "first", loopback), mode), make(chan int, 10)
		var second *dataplane.Engine
		second = startEngine(t, mode, func(o *dataplane.Options) { o.PortsChanged = func() { changes <- len(second.Unavailable()) } })
		expectAllTaken(t, second, answeringAs(t, "second", netip.Addr{}))
		expectAllTaken(t, second, answeringAs(t, "second", loopback))
		settlesOn(t, "first", "127.0.0.1:8080")
		if len(changes) > 0 {
			t.Error("PortsChanged was called for no change")
		}
		shutDown(t, first)
		eventually(t, "PortsChanged reports both ports", func() bool { return len(changes) > 0 && <-changes == 0 })
		settlesOn(t, "second", "127.0.0.1:8080")
	})
}

func TestTheNewestOfThreeServes(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode option) {
		third := startEngine(t, mode, replacing) // what counts is when it first has a snapshot
		first := serving(t, answeringAs(t, "first", loopback), mode)
		second := serving(t, answeringAs(t, "second", loopback), mode, replacing)
		settlesOn(t, "second", "127.0.0.1:8080")
		third.Apply(answeringAs(t, "third", loopback))
		settlesOn(t, "third", "127.0.0.1:8080")
		shutDown(t, second)
		settlesOn(t, "third", "127.0.0.1:8080")
		shutDown(t, third)
		settlesOn(t, "first", "127.0.0.1:8080")
		shutDown(t, first)
		expectServers(t, map[string]string{"127.0.0.1:8080": "refused"})
	})
}

func TestAPortAddedDuringAnUpgradeIsServedByBoth(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode option) {
		older, newer := serving(t, &config.Snapshot{}, mode, replacing), serving(t, &config.Snapshot{}, mode, replacing)
		newer.Apply(answeringAs(t, "newer", loopback))
		if older.Apply(answeringAs(t, "older", loopback)); len(older.Unavailable()) > 0 {
			t.Errorf("unavailable: %v", older.Unavailable())
		}
		settlesOn(t, "newer", "127.0.0.1:8080")
		newer.Apply(&config.Snapshot{})
		settlesOn(t, "older", "127.0.0.1:8080")
	})
}

func TestASuccessorMayWidenOrNarrowAnAddress(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode option) {
		narrow := serving(t, answeringAs(t, "narrow", loopback), mode)
		wide := serving(t, answeringAs(t, "wide", netip.Addr{}), mode, replacing)
		settlesOn(t, "wide", "127.0.0.1:8080")
		shutDown(t, narrow)
		settlesOn(t, "wide", "127.0.0.1:8080")

		serving(t, answeringAs(t, "another", netip.MustParseAddr("127.0.0.2")), mode, replacing)
		settlesOn(t, "another", "127.0.0.2:8080")
		settlesOn(t, "wide", "127.0.0.3:8080")
		shutDown(t, wide)
		settlesOn(t, "another", "127.0.0.2:8080")
		expectServers(t, map[string]string{"127.0.0.1:8080": "refused", "127.0.0.3:8080": "refused"})
	})
}

func TestWideningAndNarrowingRefuseNoConnection(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		narrow, wide := answeringAs(t, "ok", loopback), answeringAs(t, "ok", netip.Addr{})
		engine := serving(t, narrow, ordinary)
		var changed atomic.Bool
		go func() {
			defer changed.Store(true)
			for range 30 {
				engine.Apply(wide)
				engine.Apply(narrow)
			}
		}()
		for !changed.Load() {
			expectServers(t, map[string]string{"127.0.0.1:8080": "ok"})
		}
		expectServers(t, map[string]string{"127.0.0.2:8080": "refused"})
	})
}

func TestASuccessorOutwaitsAPredecessorThatIsClosing(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		snapshot := everythingTo(named(t, "ok")).snapshot(config.Address{IP: loopback, Port: 8080})
		for range 10 {
			old, next := serving(t, snapshot, ordinary), startEngine(t, ordinary, replacing)
			var closing sync.WaitGroup
			closing.Go(func() { shutDown(t, old) })
			time.Sleep(2 * time.Millisecond) // into its wait for handshakes
			if next.Apply(snapshot); len(next.Unavailable()) > 0 {
				t.Errorf("unavailable: %v", next.Unavailable())
			}
			closing.Wait()
			shutDown(t, next)
		}
	})
}

// listenWith runs another server, with a socket option.
func listenWith(t *testing.T, socketOption int, address string) {
	options := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, socketOption, 1) })
	}}
	serveHTTP(t, must(options.Listen(t.Context(), "tcp", address)), otherProcess)
	conn := must(options.ListenPacket(t.Context(), "udp", address))
	t.Cleanup(func() { conn.Close() })
}

func TestReplaceTakesNothingFromAnotherServer(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		listenWith(t, unix.SO_REUSEPORT, "127.0.0.2:8080")
		serving(t, answeringAs(t, "first", loopback), steered)
		expectAllTaken(t, startEngine(t, steered, replacing), answeringAs(t, "second", netip.Addr{}, netip.MustParseAddr("127.0.0.2")))
		expectServers(t, map[string]string{"127.0.0.1:8080": "first", "127.0.0.2:8080": "other"})
	})
}

func TestReplacingAPortThatIsOnlySteered(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		start := func(name string, options ...option) *dataplane.Engine {
			engine, snapshot := startEngine(t, append(options, steered)...), everythingTo(named(t, name)).snapshot(config.Address{Port: 80})
			bpftest.WithCapabilities(t, []int{unix.CAP_BPF, unix.CAP_NET_ADMIN}, func() { engine.Apply(snapshot) })
			return engine
		}
		first, refused := start("first"), start("refused")
		expectServers(t, map[string]string{"127.0.0.1:80": "first"})
		shutDown(t, refused)
		start("second", replacing)
		expectServers(t, map[string]string{"127.0.0.1:80": "second"})
		shutDown(t, first)
		expectServers(t, map[string]string{"127.0.0.1:80": "second"})
	})
}

func TestOnlyTheReplacedAreDismissed(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode option) {
		var dismissals [3]atomic.Int32
		start := func(i int, ip string) *dataplane.Engine {
			snapshot := everythingTo(named(t, "ok")).snapshot(config.Address{IP: netip.MustParseAddr(ip), Port: 80})
			return serving(t, snapshot, mode, replacing, func(o *dataplane.Options) { o.Dismissed = func() { dismissals[i].Add(1) } })
		}
		bystander, older, newer := start(0, "127.0.0.2"), start(1, "127.0.0.1"), start(2, "127.0.0.1")
		older.DismissPredecessors()
		newer.DismissPredecessors()
		newer.DismissPredecessors()
		eventually(t, "the older is dismissed", func() bool { return dismissals[1].Load() > 0 })
		for _, engine := range []*dataplane.Engine{newer, older, bystander} {
			shutDown(t, engine)
		}
		if got := fmt.Sprint(dismissals[0].Load(), dismissals[1].Load(), dismissals[2].Load()); got != "0 1 0" {
			t.Errorf("dismissals: %s", got)
		}
	})
}

// successorVariable turns the test binary into an engine. It holds a mode and two backends.
const successorVariable = "SLUICE_TEST_SUCCESSOR"

func runSuccessor(arguments string) {
	var mode, web, datagrams string
	must(fmt.Sscan(arguments, &mode, &web, &datagrams))
	options := dataplane.Options{Workers: 1, NoSteering: true, Replace: true, Log: slog.New(slog.DiscardHandler)}
	modes[mode](&options)
	engine := must(dataplane.Start(options))
	engine.Apply(both(netip.MustParseAddrPort(web), netip.MustParseAddrPort(datagrams), 8080, loopback))
	fmt.Println(len(engine.Unavailable()), "unavailable")
	_, _ = io.ReadAll(os.Stdin)
}

// startSuccessor returns a process that has applied its snapshot, and what it said then.
func startSuccessor(t *testing.T, mode string, user uint32) (*os.Process, string) {
	cmd := exec.Command("/proc/self/exe")
	cmd.Env = []string{fmt.Sprintln(successorVariable+"="+mode, named(t, "successor"), serveDatagrams(t, "successor"))}
	cmd.SysProcAttr, cmd.Stderr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user}}, os.Stderr
	input, output := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = input.Close(), cmd.Wait() })
	return cmd.Process, must(bufio.NewReader(output).ReadString('\n'))
}

func TestThePredecessorServesAgainAfterACrash(t *testing.T) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			bpftest.Isolate(t, func(*bpftest.Sandbox) {
				serving(t, answeringAs(t, "first", loopback), mode)
				successor, _ := startSuccessor(t, name, 0)
				settlesOn(t, "successor", "127.0.0.1:8080")
				_ = successor.Kill()
				must(successor.Wait())
				settlesOn(t, "first", "127.0.0.1:8080")
			})
		})
	}
}

func TestAnotherUserCannotReplace(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		serving(t, answeringAs(t, "first", loopback))
		if _, said := startSuccessor(t, "ordinary", 65534); said != "2 unavailable\n" {
			t.Errorf("the successor said %q", said)
		}
		settlesOn(t, "first", "127.0.0.1:8080")
	})
}
