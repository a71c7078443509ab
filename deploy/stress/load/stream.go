package load

import (
	"context"
	"io"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"sluice.dev/sluice/deploy/stress/wire"
)

// streamSession sends frames on a TCP connection or a WebSocket.
type streamSession struct {
	*client
	conn   net.Conn
	socket *websocket.Conn // beneath conn, if it is a WebSocket
}

func (s *streamSession) exchange(ctx context.Context, r wire.Request) (string, error) {
	if s.conn == nil {
		if err := s.open(ctx); err != nil {
			return "", err
		}
	}
	defer context.AfterFunc(ctx, s.close)()
	if _, err := io.Copy(s.conn, r.Frame()); err != nil {
		return "", err
	}
	return r.ExpectReplyFrame(s.conn)
}

func (s *streamSession) open(ctx context.Context) (err error) {
	if s.Protocol == WebSocket {
		options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: s.transport()}}
		if s.socket, _, err = websocket.Dial(ctx, s.url(), options); err == nil { //nolint:bodyclose // the body is the socket
			s.conn = websocket.NetConn(context.Background(), s.socket, websocket.MessageBinary)
		}
		return err
	}
	s.conn, err = s.dialStream(ctx)
	return err
}

func (s *streamSession) finish(ctx context.Context) error {
	defer context.AfterFunc(ctx, s.close)()
	if s.socket != nil {
		return s.socket.Close(websocket.StatusNormalClosure, "")
	}
	if err := s.conn.(interface{ CloseWrite() error }).CloseWrite(); err != nil {
		return err
	}
	return wire.ExpectEnd(s.conn)
}

func (s *streamSession) close() {
	if s.socket != nil {
		_ = s.socket.CloseNow() // fails only if it is closed already
	} else if s.conn != nil {
		s.conn.Close()
	}
}
