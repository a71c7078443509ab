package load

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"iter"
	"net"
	"net/url"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/perf/workload"
)

// call is a request on its way.
type call struct {
	*exchange
	due time.Duration
}

// A wire is the client's side of a protocol.
type wire interface {
	// send must not wait.
	send(call) error
	// receive waits for the next whole response, and checks it.
	receive() (call, error)
}

// conn is a connection, with the coroutine that reads it.
type conn struct {
	*generator
	socket *socket
	out    *bufio.Writer
	wire   wire
	resume func() (struct{}, bool)
	stop   func()
}

// connect opens a connection that runs converse once it is ready for requests.
func (g *generator) connect(converse func(*conn) error) {
	kind := unix.SOCK_STREAM
	if g.Workload.Protocol == workload.UDP {
		kind = unix.SOCK_DGRAM
	}
	socket, err := dialSocket(kind, g.address)
	if g.fail(err) {
		return
	}
	c := &conn{generator: g, socket: socket}
	g.conns[c] = true
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		socket.yield = yield
		if !g.fail(c.open()) {
			g.fail(converse(c))
		}
		delete(g.conns, c)
		socket.Close()
	})
	g.fail(g.poller.watch(socket.fd, c.ready))
	c.resume()
}

func (c *conn) ready(events uint32) {
	if !c.fail(c.socket.notice(events)) && c.socket.readable {
		c.resume()
	}
}

func (c *conn) open() (err error) {
	var stream net.Conn = c.socket
	w := c.Workload
	if w.TLS {
		if stream, err = c.shakeHands(); err != nil {
			return err
		}
	}
	if w.Echoes() {
		c.wire, err = openEcho(stream, w)
		return err
	}
	in := c.reader(stream)
	if !w.Multiplexed() {
		c.wire = &http1{in: in, out: stream}
		return nil
	}
	c.out = bufio.NewWriterSize(stream, 64<<10)
	c.wire, err = openHTTP2(in, c.out, w.Protocol == workload.GRPC)
	return err
}

func (c *conn) reader(stream io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(stream, min(256<<10, (1<<10+c.Workload.ResponseSize)*max(1, c.Workload.Streams)+3<<10))
}

// shakeHands makes sure that every gateway is timed on the same protocols.
func (c *conn) shakeHands() (net.Conn, error) {
	conn := tls.Client(c.socket, c.tls)
	if err := conn.Handshake(); err != nil {
		return nil, err
	}
	state := conn.ConnectionState()
	if cipher := tls.CipherSuiteName(state.CipherSuite); cipher != workload.Cipher {
		return nil, fmt.Errorf("the cipher is %s, want %s", cipher, workload.Cipher)
	}
	return conn, nil
}

func tlsConfig(w workload.Workload) *tls.Config {
	protocol := workload.HTTP1
	if w.Multiplexed() {
		protocol = workload.HTTP2
	}
	return &tls.Config{
		ServerName: (&url.URL{Host: w.Authority()}).Hostname(), NextProtos: []string{string(protocol)},
		MinVersion: tls.VersionTLS13, CurvePreferences: []tls.CurveID{tls.X25519},
		InsecureSkipVerify: true, // the checks before the load have verified the certificate
		ClientSessionCache: forgetful{},
	}
}

// forgetful is a session cache that keeps nothing. Without any, the client would
// not ask for a ticket, and Go's server would skip work that OpenSSL's does anyway.
type forgetful struct{}

func (forgetful) Get(string) (*tls.ClientSessionState, bool) { return nil, false }
func (forgetful) Put(string, *tls.ClientSessionState)        {}

// serve offers the connection for requests, and reads their answers.
func (c *conn) serve() error {
	for range max(1, c.Workload.Streams) {
		c.free = append(c.free, c)
	}
	for {
		answered, err := c.wire.receive()
		if err != nil {
			return err
		}
		c.finish(answered, c)
	}
}

// visit makes one request, on a connection that was opened for it.
func (c *conn) visit(only call) error {
	if err := c.wire.send(only); err != nil {
		return err
	}
	if _, err := c.wire.receive(); err != nil {
		return err
	}
	c.finish(only, nil)
	return nil
}
