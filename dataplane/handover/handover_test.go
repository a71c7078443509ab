package handover

import (
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/socket"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// careless lends its descriptors, whatever is asked for.
type careless []int

func (careless) Serves(config.Address) bool { return true }
func (careless) Reconsider(config.Address)  {}
func (careless) Dismissed()                 {}

func (c careless) Lend(config.Address) (fds []int) {
	for _, fd := range c {
		fds = append(fds, must(unix.Dup(fd)))
	}
	return fds
}

func join(t *testing.T, owner Owner) *Peers {
	p := NewPeers(owner, slog.New(slog.DiscardHandler))
	p.Join(true)
	t.Cleanup(p.Close)
	return p
}

var web = config.Address{IP: netip.MustParseAddr("127.0.0.1"), Port: 80}

func TestOnlyTheSocketAskedForIsTaken(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		listen := func(address string, udp bool) int {
			return must(socket.Binding{Address: netip.MustParseAddrPort(address), UDP: udp}.Listen())
		}
		join(t, careless{
			listen("127.0.0.1:81", false), listen("127.0.0.2:80", false), listen("127.0.0.1:80", true),
			must(socket.New(web.IP)), must(unix.Eventfd(0, 0)), listen("127.0.0.1:80", false),
		})
		loans := join(t, careless{}).Borrow(web)
		defer loans.Close()
		if len(loans) != 1 || !loans.Has(web) {
			t.Errorf("borrowed %v", loans)
		}
	})
}

func TestBadMessagesEndOnlyTheirConnection(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		p := join(t, careless{})
		c := must(dial(p.name))
		defer c.Close()
		_, _ = c.send(message{verbHold, web}), c.send(message{Verb: "from a later version"})
		if _, err := c.ask(verbServes, web); err != nil || !p.Superseded(web) {
			t.Errorf("after an unknown notice: %v", err)
		}
		must(c.Write(make([]byte, 2*maxMessage)))
		if _, _, err := c.receive(); err == nil {
			t.Error("nonsense got an answer")
		}
		if !join(t, careless{}).Serve(web) {
			t.Error("the next caller got no answer")
		}
	})
}

// asAnotherUser runs f on a thread that ends with it.
func asAnotherUser(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		const nobody = 65534
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, nobody, nobody, nobody); errno != 0 {
			panic(errno)
		}
		f()
	}()
	<-done
}

func TestBothSidesCheckTheUser(t *testing.T) {
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		p := join(t, careless{})
		var caller channel
		var listener net.Listener
		asAnotherUser(func() {
			caller = channel{must(net.DialUnix(network, nil, &net.UnixAddr{Name: p.name}))}
			listener = must(net.Listen(network, namePrefix+"other"))
		})
		defer caller.Close()
		defer listener.Close()
		if answers, err := caller.ask(verbServes, web); err == nil {
			t.Errorf("another user was told %v", answers)
		}
		if _, err := dial(namePrefix + "other"); !errors.Is(err, errStranger) {
			t.Errorf("calling another user: %v", err)
		}
	})
}
