package load_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/backend"
	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
	"sluice.dev/sluice/deploy/stress/wire"
)

// sample runs a flow straight against a backend, through connections that tamper may wrap.
func sample(t *testing.T, protocol load.Protocol, tamper func(net.Conn) net.Conn, enough func(load.Result) bool) (load.Result, *wire.Ledger) {
	web, webErr := net.Listen("tcp", "127.0.0.1:0")
	tcp, tcpErr := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, errors.Join(webErr, tcpErr))
	ledger := new(wire.Ledger)
	defer backend.Start("only", ledger, web, tcp).Close()
	flow := load.Flow{Protocol: protocol, Address: web.Addr().String(), Rate: 500, Rounds: 5}
	if protocol == load.TCP {
		flow.Address = tcp.Addr().String()
	}
	flow.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return tamper(conn), nil
	}
	run := load.Start(1, flow)
	for deadline := time.Now().Add(rig.Patience); !enough(run.SoFar()) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	return run.Stop(), ledger
}

func untouched(conn net.Conn) net.Conn { return conn }

func twenty(r load.Result) bool { return len(r.Outcomes) >= 20 }

func TestEveryProtocolPassesAgainstTheBackend(t *testing.T) {
	for _, protocol := range []load.Protocol{load.HTTP1, load.HTTP2, load.GRPC, load.GRPCStream, load.WebSocket, load.TCP} {
		result, ledger := sample(t, protocol, untouched, twenty)
		if err := result.Check(ledger); err != nil || result.Outcomes[0].Backend != "only" {
			t.Errorf("%s: %v, from %v", protocol, err, result)
		}
	}
}

func TestTheAuditFindsDuplicatesAndInventions(t *testing.T) {
	result, ledger := sample(t, load.HTTP1, untouched, twenty)
	ledger.Record(result.Outcomes[3].Request.ID, wire.Entry{Arrivals: 1})
	for want, ledger := range map[string]*wire.Ledger{"more than once": ledger, "in no ledger": {}} {
		if err := result.Check(ledger); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// flipper changes a bit in the middle of each large read.
type flipper struct{ *net.TCPConn }

func (f flipper) Read(p []byte) (int, error) {
	n, err := f.TCPConn.Read(p)
	if n > 2000 {
		p[n/2] ^= 1
	}
	return n, err
}

func TestAFlippedBitIsNeverExcused(t *testing.T) {
	flip := func(conn net.Conn) net.Conn { return flipper{conn.(*net.TCPConn)} }
	result, ledger := sample(t, load.TCP, flip, func(r load.Result) bool { return len(r.Failures()) > 0 })
	if err := result.CheckExcept(ledger, func(load.Outcome) bool { return true }); err == nil || !strings.Contains(err.Error(), "corrupt") {
		t.Errorf("got %v", err)
	}
}

// cutter ends the connection in the middle of its first large write.
type cutter struct{ *net.TCPConn }

func (c cutter) Write(p []byte) (int, error) {
	if len(p) < 2000 {
		return c.TCPConn.Write(p)
	}
	n, _ := c.TCPConn.Write(p[:len(p)/2])
	return n, errors.Join(net.ErrClosed, c.CloseWrite())
}

func TestACutWebSocketFrameIsNotCorrupt(t *testing.T) {
	cut := func(conn net.Conn) net.Conn { return cutter{conn.(*net.TCPConn)} }
	result, ledger := sample(t, load.WebSocket, cut, func(r load.Result) bool { return len(r.Failures()) >= 10 })
	if err := result.Audit(ledger); err != nil || len(result.Failures()) < 10 {
		t.Errorf("%v, from %v", err, result)
	}
}
