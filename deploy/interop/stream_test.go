package interop

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"testing"
	"time"
)

// A tunnel is a kind of route that carries a plain stream of bytes.
type tunnel struct{ name, kind, tlsMode string }

var tunnels = []tunnel{
	{"tcp", "TCPRoute", ""},
	{"tls_passthrough", "TLSRoute", "Passthrough"},
	{"tls_terminate", "TLSRoute", "Terminate"},
}

type stream interface {
	net.Conn
	CloseWrite() error
}

// manifests starts a backend, and describes the way to it. The listener's
// hostname is only in the certificate of whoever should answer the handshake.
func (k tunnel) manifests(t *testing.T, handle func(stream)) manifests {
	at := newPort()
	backend, front := at.listen(t), listener{Protocol: "TCP", Port: newPort(), TLSMode: k.tlsMode}
	switch k.tlsMode {
	case "Passthrough":
		front.Protocol, front.Hostname = "TLS", backendName
		backend = tls.NewListener(backend, backendCertificate.serverTLS())
	case "Terminate":
		front.Protocol, front.Hostname = "TLS", "a.test"
	}
	go acceptEach(backend, func(conn net.Conn) { handle(conn.(stream)) })
	return oneRoute(front, k.kind, service{Name: "stream", Ports: []port{at}})
}

func dialStream(l listener) (stream, error) {
	conn, err := net.Dial("tcp", l.Port.address())
	if err != nil {
		return nil, err
	}
	if l.Protocol == "TLS" {
		conn = tls.Client(conn, clientTLS(l.Hostname))
	}
	return conn.(stream), conn.SetDeadline(time.Now().Add(patience))
}

// acceptEach handles connections until the listener is closed.
func acceptEach(l net.Listener, handle func(net.Conn)) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			handle(conn)
		}()
	}
}

const halfCloseSize = 3*mib + 1

// speakFirst sends a payload and half-closes, and gives the hash of the reply.
func speakFirst(s stream) string {
	if _, err := io.Copy(s, payload(halfCloseSize)); err != nil {
		return err.Error()
	}
	if err := s.CloseWrite(); err != nil {
		return err.Error()
	}
	return hashOf(s)
}

// speakLast reads to the end before it replies, and gives the hash of what it read.
func speakLast(s stream) string {
	hash := hashOf(s)
	_, _ = io.Copy(s, payload(halfCloseSize)) // the other end checks what came
	_ = s.CloseWrite()
	return hash
}

func TestHalfClose(t *testing.T) {
	for _, k := range tunnels {
		t.Run(k.name+"/client_first", func(t *testing.T) { converse(t, k, speakFirst, speakLast) })
		t.Run(k.name+"/backend_first", func(t *testing.T) { converse(t, k, speakLast, speakFirst) })
	}
}

func converse(t *testing.T, k tunnel, client, backend func(stream) string) {
	t.Parallel()
	backendRead := make(chan string, 1)
	m := k.manifests(t, func(s stream) { backendRead <- backend(s) })
	serve(t, m)
	conn, err := dialStream(m.Listeners[0])
	must(t, err)
	defer conn.Close()
	equal(t, "hash of what the client read", client(conn), payloadHash(halfCloseSize))
	equal(t, "hash of what the backend read", receive(t, "the backend", backendRead), payloadHash(halfCloseSize))
}

// TestUDPEcho has one datagram in flight at a time, so that no queue can overflow.
func TestUDPEcho(t *testing.T) {
	front := listener{Protocol: "UDP", Port: newPort()}
	serve(t, oneRoute(front, "UDPRoute", udpEcho(t)))
	var clients []net.Conn
	for range 4 {
		conn, err := net.Dial("udp", front.Port.address())
		must(t, err)
		defer conn.Close()
		must(t, conn.SetDeadline(time.Now().Add(patience)))
		clients = append(clients, conn)
	}
	reply := make([]byte, 64*kib)
	for _, size := range []int{0, 512, 1472, 9000, 65504} { // up to the most that IPv4 carries
		for i, conn := range clients {
			sent := payloadBytes(size + i)
			_, err := conn.Write(sent)
			must(t, err)
			n, err := conn.Read(reply)
			if err != nil || !bytes.Equal(reply[:n], sent) {
				t.Fatalf("client %d sent %d bytes, and got %d others back (error: %v)", i, len(sent), n, err)
			}
		}
	}
}

func udpEcho(t *testing.T) service {
	at := newPort()
	conn, err := net.ListenPacket("udp", at.address())
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	go func() {
		for datagram := make([]byte, 64*kib); ; {
			n, from, err := conn.ReadFrom(datagram)
			if err != nil {
				return
			}
			_, _ = conn.WriteTo(datagram[:n], from) // the client notices a loss
		}
	}()
	return service{Name: "echo", UDP: true, Ports: []port{at}}
}
