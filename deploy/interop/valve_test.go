package interop

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// valveAllowance covers handshakes and a small request.
const valveAllowance = 128 * kib

// A valve lets its readers have valveAllowance bytes between them, and then
// blocks them until it is opened. A nil valve wraps nothing.
type valve struct {
	passed atomic.Int64
	opened chan struct{}
	open   func()
}

func newValve() *valve {
	v := &valve{opened: make(chan struct{})}
	v.open = sync.OnceFunc(func() { close(v.opened) })
	return v
}

func (v *valve) reached() bool { return v.passed.Load() >= valveAllowance }

func (v *valve) reader(r io.Reader) io.Reader {
	if v == nil {
		return r
	}
	return readerFunc(func(p []byte) (int, error) {
		if v.reached() {
			<-v.opened
		}
		n, err := r.Read(p)
		v.passed.Add(int64(n))
		return n, err
	})
}

func (v *valve) conn(c net.Conn) net.Conn {
	if v == nil {
		return c
	}
	return valveConn{c, v.reader(c)}
}

func (v *valve) listener(l net.Listener) net.Listener { return valveListener{l, v} }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

type valveConn struct {
	net.Conn
	reader io.Reader
}

func (c valveConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

type valveListener struct {
	net.Listener
	valve *valve
}

func (l valveListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.valve.conn(conn), nil
}
