package upstream

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"syscall"
	"time"

	"sluice.dev/sluice/bpf"
)

const (
	probeConnectTime = 3 * time.Second
	// pairingTime is how long a backend's half of the handshake may lag ours.
	pairingTime = 100 * time.Millisecond
	partingTime = 50 * time.Millisecond
)

// probeConn is one connection of a probe. It writes far less than the window, so it
// keeps no account with its pair.
type probeConn struct {
	*net.TCPConn
	pair *bpf.Pair // nil for plain TCP
}

// dialProbe offers the connection to path, unless that is nil.
func dialProbe(ctx context.Context, address netip.AddrPort, path *bpf.FastPath, server bpf.ServerID) (c *probeConn, err error) {
	c = &probeConn{}
	dialer := net.Dialer{Timeout: probeConnectTime}
	dialer.SetMultipathTCP(false)
	if path != nil {
		dialer.Control = func(_, _ string, raw syscall.RawConn) (err error) {
			controlErr := raw.Control(func(fd uintptr) {
				c.release() // the dialler may try a second socket
				c.pair, err = path.Register(int(fd), server)
			})
			return errors.Join(controlErr, err)
		}
	}
	if c.TCPConn, err = dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, address); err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

func (c *probeConn) awaitPairing() bool {
	for deadline := time.Now().Add(pairingTime); !c.pair.Paired() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	return c.pair.Settle()
}

// trapDuring keeps setting the trap while wait runs, since any signal opens it.
func (c *probeConn) trapDuring(wait func()) (err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	for {
		if err == nil {
			err = c.pair.TrapBlockingReader(c)
		}
		select {
		case <-done:
			return err
		case <-time.After(trapInterval):
		}
	}
}

func (c *probeConn) within(limit time.Duration) io.Reader {
	_ = c.SetReadDeadline(time.Now().Add(limit)) // fails only once closed, as the read will
	return c
}

// hangUp lets the server finish what it is saying, or it logs a broken pipe.
func (c *probeConn) hangUp() {
	if c.CloseWrite() == nil {
		_, _ = io.CopyN(io.Discard, c.within(partingTime), longestAnswer)
	}
	c.Close()
	c.release()
}

func (c *probeConn) release() {
	if c.pair != nil {
		c.pair.Release()
	}
}
