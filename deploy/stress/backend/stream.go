package backend

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/coder/websocket"
	"google.golang.org/grpc"

	"sluice.dev/sluice/deploy/stress/wire"
)

func (s *Server) acceptStreams() {
	for {
		conn, err := s.tcp.Accept()
		if err != nil {
			return
		}
		s.streams.Go(func() { s.serveStream(conn) })
	}
}

func (s *Server) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	s.streams.Add(1)
	defer s.streams.Done()
	if socket, err := websocket.Accept(w, r, nil); err == nil {
		s.serveStream(unmasked{websocket.NetConn(s.alive, socket, websocket.MessageBinary)})
	}
}

// unmasked drops the bytes that come with an error. The library leaves the start of a
// frame that was cut short masked, and it would look corrupt.
type unmasked struct{ net.Conn }

func (u unmasked) Read(p []byte) (int, error) {
	n, err := u.Conn.Read(p)
	if err != nil {
		return 0, err
	}
	return n, nil
}

// serveStream closes at any error, which the client then reports.
func (s *Server) serveStream(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(s.alive, func() { conn.Close() })()
	for {
		reply, err := s.answerFrame(s.alive, conn)
		if err != nil {
			return
		}
		if _, err := io.Copy(conn, reply); err != nil {
			return
		}
	}
}

// serveCall serves both methods, as a unary call is a stream of one message.
func (s *Server) serveCall(_ any, stream grpc.ServerStream) error {
	for {
		var message bytes.Buffer
		if err := stream.RecvMsg(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		reply, err := s.answerFrame(stream.Context(), &message)
		if err != nil {
			return err
		}
		if err := stream.SendMsg(reply); err != nil {
			return err
		}
	}
}

func (s *Server) answerFrame(ctx context.Context, stream io.Reader) (io.Reader, error) {
	request, err := wire.ReadHead(stream)
	if err != nil {
		return nil, err
	}
	return request.ReplyFrame(s.name), s.receive(ctx, request, stream, wire.Expect)
}
