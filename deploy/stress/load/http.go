package load

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"sluice.dev/sluice/deploy/stress/wire"
)

// maxRepeats keeps a server that refuses every stream from passing for a good one.
const maxRepeats = 3

// http2Session uses single connections, since a Transport's pool would retry by itself.
type http2Session struct {
	*client
	transport *http.Transport

	mu      sync.Mutex
	current *http.ClientConn
	opened  []*http.ClientConn
}

func newHTTP2Session(c *client) *http2Session {
	return &http2Session{client: c, transport: c.transport()}
}

func (c *client) transport() *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(c.Protocol != HTTP2)
	protocols.SetHTTP2(c.Protocol == HTTP2)
	protocols.SetUnencryptedHTTP2(c.Protocol == HTTP2)
	return &http.Transport{DialContext: c.dial, TLSClientConfig: c.TLS.Clone(), Protocols: &protocols, DisableCompression: true}
}

func (s *http2Session) exchange(ctx context.Context, r wire.Request) (string, error) {
	for repeats := 0; ; repeats++ {
		conn, err := s.connection(ctx)
		if err != nil {
			return "", err
		}
		backend, err := s.send(ctx, conn, r)
		if err == nil || repeats == maxRepeats || !unprocessed(err) {
			return backend, err
		}
		s.run.repeated.Add(1)
		s.retire(conn)
	}
}

// unprocessed goes by the text, as net/http does not export these errors.
func unprocessed(err error) bool {
	text := err.Error()
	return text == "http2: client conn not usable" || // nothing was written
		text == "http2: Transport received Server's graceful shutdown GOAWAY" ||
		strings.HasPrefix(text, "stream error:") && strings.Contains(text, "REFUSED_STREAM")
}

func (s *http2Session) send(ctx context.Context, conn *http.ClientConn, r wire.Request) (string, error) {
	request, err := s.request(ctx, r)
	if err != nil {
		return "", err
	}
	response, err := conn.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	return verify(response, r)
}

func verify(response *http.Response, r wire.Request) (backend string, err error) {
	backend = response.Header.Get(wire.BackendField)
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // the status is the failure
		return backend, fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(reason)))
	}
	return backend, wire.ExpectAll(response.Body, r.Reply())
}

func (c *client) request(ctx context.Context, r wire.Request) (*http.Request, error) {
	method, body := http.MethodPost, r.Body()
	if c.Bodiless {
		method, body = http.MethodGet, nil
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url(), body)
	if err != nil {
		return nil, err
	}
	request.Header.Set(wire.RequestField, r.String())
	if r.ID%3 != 0 { // the rest are chunked
		request.ContentLength = r.Up
	}
	return request, nil
}

// connection replaces one that is known to be closed, as any client would.
func (s *http2Session) connection(ctx context.Context) (*http.ClientConn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.Err() != nil {
		conn, err := s.transport.NewClientConn(ctx, s.scheme(), s.Address)
		if err != nil {
			return nil, err
		}
		s.current, s.opened = conn, append(s.opened, conn)
	}
	return s.current, nil
}

// retire leaves the connection open for the streams that it still has.
func (s *http2Session) retire(conn *http.ClientConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == conn {
		s.current = nil
	}
}

func (*http2Session) finish(context.Context) error { return nil }

func (s *http2Session) close() {
	for _, conn := range s.opened {
		conn.Close()
	}
}
