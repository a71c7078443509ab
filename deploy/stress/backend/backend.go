// Package backend answers package load. One port has HTTP/1.1, h2c, gRPC and
// WebSocket, and another has TCP streams.
package backend

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"sluice.dev/sluice/deploy/stress/wire"
)

// A Fault is a way for a backend to treat HTTP requests and gRPC calls.
type Fault int32

// The faults.
const (
	Healthy Fault = iota
	Hung          // answers nothing until the fault is over
	Resets        // resets the connection
	Errors        // answers 503 at once
)

// A Server checks each request, notes it in a ledger, and sends the reply that it asks for.
type Server struct {
	name   string
	ledger *wire.Ledger
	fault  atomic.Int32

	http    http.Server
	grpc    *grpc.Server
	tcp     net.Listener
	streams sync.WaitGroup // those that http does not wait for
	alive   context.Context
	kill    context.CancelFunc
}

type connKey struct{}

// Start serves until Shutdown or Close.
func Start(name string, ledger *wire.Ledger, web, tcp net.Listener) *Server {
	s := &Server{name: name, ledger: ledger, tcp: tcp}
	s.alive, s.kill = context.WithCancel(context.Background())
	s.grpc = grpc.NewServer(grpc.ForceServerCodecV2(wire.Codec{}), grpc.UnknownServiceHandler(s.serveCall))
	s.http.Handler = http.HandlerFunc(s.serveHTTP)
	s.http.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	s.http.Protocols = new(http.Protocols)
	s.http.Protocols.SetHTTP1(true)
	s.http.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = s.http.Serve(web) }() // until Shutdown or Close
	s.streams.Go(s.acceptStreams)
	return s
}

// SetFault applies to the requests that arrive from now on.
func (s *Server) SetFault(f Fault) { s.fault.Store(int32(f)) }

// Shutdown stops listening, and waits for requests and streams to end, or for ctx.
func (s *Server) Shutdown(ctx context.Context) error {
	defer s.Close()
	defer context.AfterFunc(ctx, s.kill)()
	s.tcp.Close()
	err := s.http.Shutdown(ctx)
	s.streams.Wait()
	return errors.Join(err, ctx.Err())
}

// Close cuts everything, as the death of the process would.
func (s *Server) Close() {
	s.tcp.Close()
	s.http.Close()
	s.kill()
}

// receive does all that precedes a reply.
func (s *Server) receive(ctx context.Context, r wire.Request, body io.Reader, expect func(got, want io.Reader) error) error {
	s.ledger.Record(r.ID, wire.Entry{Arrivals: 1})
	if err := expect(body, r.Body()); err != nil {
		if errors.Is(err, wire.ErrCorrupt) {
			s.ledger.Record(r.ID, wire.Entry{Corrupt: 1})
		}
		return err
	}
	select {
	case <-time.After(r.Hold):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
