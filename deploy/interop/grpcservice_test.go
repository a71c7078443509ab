package interop

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// grpcBackend serves until the test ends, with grpc-go's defaults unless tuned.
func (p protocol) grpcBackend(t *testing.T, service pb.TestServiceServer, tune tuning) (*grpc.Server, port) {
	var options []grpc.ServerOption
	if p.tls {
		options = append(options, grpc.Creds(credentials.NewTLS(backendCertificate.serverTLS())))
	}
	if window := int32(tune.window); window > 0 {
		options = append(options, grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))
	}
	server, at := grpc.NewServer(options...), newPort()
	pb.RegisterTestServiceServer(server, service)
	l := tune.socket.listener(at.listen(t))
	go func() { _ = server.Serve(l) }() // ends with Stop
	t.Cleanup(server.Stop)
	return server, at
}

func (p protocol) grpcClient(t *testing.T, at port, tune tuning) pb.TestServiceClient {
	security := insecure.NewCredentials()
	if p.tls {
		security = credentials.NewTLS(clientTLS(""))
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security), grpc.WithDisableRetry(),
		grpc.WithContextDialer(tune.dial),
	}
	if window := int32(tune.window); window > 0 {
		options = append(options, grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window))
	}
	conn, err := grpc.NewClient("passthrough:///"+at.address(), options...)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return pb.NewTestServiceClient(conn)
}

// serveGRPC routes every call to the endpoints, and gives a client of the gateway.
func serveGRPC(t *testing.T, client, backend protocol, endpoints ...port) (*sluice, pb.TestServiceClient) {
	front := client.listener()
	return serve(t, oneRoute(front, "GRPCRoute", backend.service(endpoints...))), client.grpcClient(t, front.Port, tuning{})
}

// echoService is what the gRPC backends run.
type echoService struct {
	pb.UnimplementedTestServiceServer
	unaryCalls atomic.Int64
	// hanging gets the context of each EmptyCall.
	hanging chan context.Context
}

func newEchoService() *echoService { return &echoService{hanging: make(chan context.Context, 1)} }

// EmptyCall never answers.
func (s *echoService) EmptyCall(ctx context.Context, _ *pb.Empty) (*pb.Empty, error) {
	s.hanging <- ctx
	<-ctx.Done()
	return nil, status.FromContextError(ctx.Err()).Err()
}

// UnaryCall returns the payload or the status asked for, and echoes metadata.
func (s *echoService) UnaryCall(ctx context.Context, request *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	s.unaryCalls.Add(1)
	if err := asked(request.GetResponseStatus()); err != nil {
		return nil, err // with no headers before it, which is a form of its own
	}
	incoming, _ := metadata.FromIncomingContext(ctx)
	echoed := metadata.MD{"text": incoming["text"], "data-bin": incoming["data-bin"]}
	return &pb.SimpleResponse{Payload: request.Payload}, errors.Join(grpc.SetHeader(ctx, echoed), grpc.SetTrailer(ctx, echoed))
}

// StreamingOutputCall sends a payload of each size asked for.
func (*echoService) StreamingOutputCall(request *pb.StreamingOutputCallRequest, stream pb.TestService_StreamingOutputCallServer) error {
	for _, parameters := range request.ResponseParameters {
		if err := stream.Send(&pb.StreamingOutputCallResponse{Payload: message(int(parameters.Size))}); err != nil {
			return err
		}
	}
	return asked(request.GetResponseStatus())
}

// StreamingInputCall is silent until the end, and then puts the hash of all payloads in a trailer.
func (*echoService) StreamingInputCall(stream pb.TestService_StreamingInputCallServer) error {
	stream.SetTrailer(metadata.Pairs("sha256", hashOf(payloads(stream.Recv))))
	return stream.SendAndClose(&pb.StreamingInputCallResponse{})
}

// FullDuplexCall returns each payload as it comes.
func (*echoService) FullDuplexCall(stream pb.TestService_FullDuplexCallServer) error {
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = stream.Send(&pb.StreamingOutputCallResponse{Payload: request.Payload})
		}
		if err != nil {
			return err
		}
	}
}

func asked(s *pb.EchoStatus) error { return status.Error(codes.Code(s.GetCode()), s.GetMessage()) }

func message(size int) *pb.Payload { return &pb.Payload{Body: payloadBytes(size)} }

func messageHash(p *pb.Payload) string { return hashOf(bytes.NewReader(p.GetBody())) }

// payloads joins those of a stream's messages.
func payloads[M interface{ GetPayload() *pb.Payload }](next func() (M, error)) io.Reader {
	var rest []byte
	return readerFunc(func(p []byte) (int, error) {
		for len(rest) == 0 {
			m, err := next()
			if err != nil {
				return 0, err
			}
			rest = m.GetPayload().GetBody()
		}
		n := copy(p, rest)
		rest = rest[n:]
		return n, nil
	})
}

// payloadWriter sends each write as a message.
type payloadWriter func(*pb.Payload) error

func (send payloadWriter) Write(p []byte) (int, error) {
	if err := send(&pb.Payload{Body: p}); err != nil {
		return 0, err
	}
	return len(p), nil
}

// sendStream makes a client-streaming call of all that body holds, and gives the backend's hash of it.
func sendStream(ctx context.Context, client pb.TestServiceClient, body io.Reader) (string, error) {
	stream, err := client.StreamingInputCall(ctx)
	if err != nil {
		return "", err
	}
	// CloseAndRecv has the reason for a failure to send.
	_, _ = io.Copy(payloadWriter(func(p *pb.Payload) error { return stream.Send(&pb.StreamingInputCallRequest{Payload: p}) }), body)
	_, err = stream.CloseAndRecv()
	return strings.Join(stream.Trailer()["sha256"], ""), err
}
