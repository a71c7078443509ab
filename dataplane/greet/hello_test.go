package greet

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"testing"
)

// tape is a connection that plays one input and records its output.
type tape struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error)  { return t.in.Read(p) }
func (t *tape) Write(p []byte) (int, error) { return t.out.Write(p) }

func helloFor(name string) []byte {
	conn := &tape{in: bytes.NewReader(nil)}
	_ = tls.Client(conn, &tls.Config{ServerName: name, InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}}).Handshake()
	return conn.out.Bytes()
}

// inRecordsOf cuts a one-record hello into records of that size.
func inRecordsOf(size int, hello []byte) (out []byte) {
	for rest := hello[5:]; len(rest) > 0; rest = rest[min(size, len(rest)):] {
		n := min(size, len(rest))
		out = append(append(out, hello[0], hello[1], hello[2], byte(n>>8), byte(n)), rest[:n]...)
	}
	return out
}

// readByByte gives the reader one more byte each time.
func readByByte(in []byte) (name string, err error) {
	var r helloReader
	for n := range len(in) + 1 {
		if name, err = r.serverName(in[:n]); !errors.Is(err, errIncomplete) {
			break
		}
	}
	return name, err
}

func TestServerName(t *testing.T) {
	for _, want := range []string{"a.test", ""} {
		for _, size := range []int{3, 100, 1 << 14} {
			if got, err := readByByte(inRecordsOf(size, helloFor(want))); got != want || err != nil {
				t.Errorf("in records of %d: got %q (%v), want %q", size, got, err, want)
			}
		}
	}
	for _, in := range [][]byte{[]byte("G"), {22, 3, 1, 0, 1, 2}, bytes.Repeat([]byte{22, 3, 1, 0, 0}, 300)} {
		if _, err := readByByte(in); !errors.Is(err, errNotHello) {
			t.Errorf("%.10q: got %v", in, err)
		}
	}
}

// Where both read a hello, we route by the name that crypto/tls sees.
func FuzzServerName(f *testing.F) {
	f.Add(helloFor("a.test"))
	f.Add(inRecordsOf(50, helloFor("")))
	f.Fuzz(func(t *testing.T, in []byte) {
		ours, err := new(helloReader).serverName(in)
		if slow, slowErr := readByByte(in); slow != ours || !errors.Is(slowErr, err) {
			t.Fatalf("got %q (%v) at once, and %q (%v) in pieces", ours, err, slow, slowErr)
		}
		_ = tls.Server(&tape{in: bytes.NewReader(in)}, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if err == nil && hello.ServerName != ours {
				t.Errorf("we read %q, and crypto/tls %q", ours, hello.ServerName)
			}
			return nil, io.EOF
		}}).Handshake()
	})
}
