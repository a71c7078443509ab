//go:build e2e

package fastpath

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"sluice.dev/sluice/deploy/stress/rig"
	"sluice.dev/sluice/deploy/stress/wire"
)

// serveGRPC runs grpc-go's own HTTP/2 server. A step is a call, with a message for each piece.
func serveGRPC(t *testing.T, listener net.Listener) {
	server := grpc.NewServer(grpc.ForceServerCodecV2(wire.Codec{}), grpc.UnknownServiceHandler(answerCall))
	go func() { _ = server.Serve(listener) }() // until Stop
	t.Cleanup(server.Stop)
}

func answerCall(_ any, stream grpc.ServerStream) error {
	fields, _ := metadata.FromIncomingContext(stream.Context())
	s, err := parseStep(func(name string) string { return strings.Join(fields.Get(name), "") })
	if err == nil && len(fields.Get("upload")) > 0 {
		err = s.checkUpload(&messages{receive: stream.RecvMsg})
	}
	if err != nil {
		return err
	}
	if err := stream.SendHeader(metadata.Pairs("pad", s.pad)); err != nil {
		return err
	}
	s.writeBody(func(piece []byte) error { return stream.SendMsg(bytes.NewReader(piece)) })
	if s.ending.fails() {
		return errors.New("failing on purpose")
	}
	return nil
}

// messages reads a stream's messages as one body.
type messages struct {
	receive func(any) error
	unread  bytes.Buffer
}

func (m *messages) Read(into []byte) (int, error) {
	for m.unread.Len() == 0 {
		if err := m.receive(&m.unread); err != nil {
			return 0, err
		}
	}
	return m.unread.Read(into)
}

func byGRPC(s step) outcome {
	conn, err := grpc.NewClient(gatewayAddress, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return fault(err)
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	stream, err := s.call(ctx, conn)
	if err != nil {
		return fault(err)
	}
	fields, _ := stream.Header() // without which the pad differs
	result := s.read(strings.Join(fields.Get("pad"), ""), &messages{receive: stream.RecvMsg})
	if ctx.Err() != nil {
		return failure(os.ErrDeadlineExceeded)
	}
	return result
}

func (s step) call(ctx context.Context, conn *grpc.ClientConn) (grpc.ClientStream, error) {
	fields, upload := metadata.MD{}, []byte(nil)
	for name, values := range s.header() {
		fields.Set(name, values...)
	}
	if s.upload {
		fields["upload"], upload = []string{"yes"}, s.part()
	}
	shape := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
	stream, err := conn.NewStream(metadata.NewOutgoingContext(ctx, fields), shape, wire.StreamMethod, grpc.ForceCodecV2(wire.Codec{}))
	if err != nil {
		return nil, err
	}
	for piece := range slices.Chunk(upload, s.piece) {
		if err := stream.SendMsg(bytes.NewReader(piece)); err != nil {
			return nil, err
		}
	}
	return stream, stream.CloseSend()
}
