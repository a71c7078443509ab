package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/stats"

	"sluice.dev/sluice/deploy/stress/wire"
)

type grpcSession struct {
	*client
	conn *grpc.ClientConn
	err  error // from making conn

	stream grpc.ClientStream
}

// newGRPCSession leaves grpc-go only its transparent retries, of calls that were never processed.
func newGRPCSession(c *client) *grpcSession {
	security := insecure.NewCredentials()
	if c.TLS != nil {
		security = credentials.NewTLS(c.TLS)
	}
	conn, err := grpc.NewClient("passthrough:///"+c.Address,
		grpc.WithTransportCredentials(security), grpc.WithAuthority(c.Host),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return c.dial(ctx, "", "") }),
		grpc.WithDisableRetry(), grpc.WithStatsHandler(repeatCounter{c.run}),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(wire.Codec{})))
	return &grpcSession{client: c, conn: conn, err: err}
}

func (s *grpcSession) exchange(ctx context.Context, r wire.Request) (string, error) {
	var reply bytes.Buffer
	if err := s.call(ctx, r.Frame(), &reply); err != nil {
		return "", err
	}
	backend, err := r.ExpectReplyFrame(&reply)
	return backend, errors.Join(err, wire.ExpectEnd(&reply))
}

func (s *grpcSession) call(ctx context.Context, request io.Reader, reply *bytes.Buffer) (err error) {
	if s.err != nil {
		return s.err
	}
	if s.Protocol == GRPC {
		return s.conn.Invoke(ctx, wire.UnaryMethod, request, reply)
	}
	defer context.AfterFunc(ctx, s.close)()
	if s.stream == nil {
		both := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
		if s.stream, err = s.conn.NewStream(context.Background(), both, wire.StreamMethod); err != nil {
			return err
		}
	}
	_ = s.stream.SendMsg(request) // RecvMsg gives the reason
	return s.stream.RecvMsg(reply)
}

func (s *grpcSession) finish(ctx context.Context) error {
	if s.stream == nil {
		return nil
	}
	defer context.AfterFunc(ctx, s.close)()
	_ = s.stream.CloseSend() // never fails
	switch err := s.stream.RecvMsg(new(bytes.Buffer)); {
	case err == nil:
		return fmt.Errorf("%w: a message too many", wire.ErrCorrupt)
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

func (s *grpcSession) close() {
	if s.conn != nil {
		s.conn.Close()
	}
}

type repeatCounter struct{ run *Run }

func (c repeatCounter) HandleRPC(_ context.Context, event stats.RPCStats) {
	if begin, ok := event.(*stats.Begin); ok && begin.IsTransparentRetryAttempt {
		c.run.repeated.Add(1)
	}
}

func (repeatCounter) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (repeatCounter) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (repeatCounter) HandleConn(context.Context, stats.ConnStats)                       {}
