package load

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"

	"sluice.dev/sluice/deploy/stress/wire"
)

var errUnasked = fmt.Errorf("%w: bytes came between responses", wire.ErrCorrupt)

// http1Session drives the connection itself. net/http's client closes one under its
// next request if the machine is slow, which would look like the gateway's fault.
type http1Session struct {
	*client
	conn     net.Conn
	input    *bufio.Reader
	readable chan error
}

func (s *http1Session) exchange(ctx context.Context, r wire.Request) (string, error) {
	request, err := s.request(ctx, r)
	if err == nil {
		err = s.connect(ctx)
	}
	if err != nil {
		return "", err
	}
	conn, written := s.conn, make(chan error, 1)
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	go func() { written <- request.Write(conn) }()
	backend, err := s.receive(request, r)
	if err != nil {
		return backend, err
	}
	return backend, s.awaitWrite(written)
}

// awaitWrite ignores the error if we have closed: the backend had the whole request.
func (s *http1Session) awaitWrite(written chan error) error {
	if err := <-written; s.conn != nil {
		return err
	}
	return nil
}

func (s *http1Session) receive(request *http.Request, r wire.Request) (string, error) {
	if err := <-s.readable; err != nil {
		return "", err
	}
	response, err := http.ReadResponse(s.input, request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	backend, err := verify(response, r)
	if err != nil || response.Close {
		s.close()
	} else {
		s.watch()
	}
	return backend, err
}

// connect replaces a connection that is known to be closed, as any client would.
func (s *http1Session) connect(ctx context.Context) (err error) {
	if s.conn != nil && len(s.readable) == 0 {
		return nil
	}
	if s.conn != nil && <-s.readable == nil {
		return errUnasked
	}
	s.close()
	if s.conn, err = s.dialStream(ctx); err == nil {
		s.input = bufio.NewReader(s.conn)
		s.watch()
	}
	return err
}

func (s *http1Session) watch() {
	input, readable := s.input, make(chan error, 1)
	s.readable = readable
	go func() {
		_, err := input.Peek(1)
		readable <- err
	}()
}

func (*http1Session) finish(context.Context) error { return nil }

func (s *http1Session) close() {
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}
