package interop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// messageSizes stays under grpc-go's limit of 4 MiB.
var messageSizes = []int{0, 1, 64 * kib, 3*mib + 3}

// grpcPair is a client of the gateway, with the service behind it.
type grpcPair struct {
	pb.TestServiceClient
	service *echoService
}

func TestGRPC(t *testing.T) {
	pairings(t, http2Protocols, http2Protocols, func(t *testing.T, client, backend protocol) {
		t.Parallel()
		pair := grpcPair{service: newEchoService()}
		_, endpoint := backend.grpcBackend(t, pair.service, tuning{})
		_, pair.TestServiceClient = serveGRPC(t, client, backend, endpoint)

		t.Run("unary", pair.unary)
		t.Run("server_stream", pair.serverStream)
		t.Run("large_client_stream", pair.largeClientStream)
		t.Run("bidirectional_stream", pair.bidirectionalStream)
		t.Run("metadata", pair.metadata)
		t.Run("error_status", pair.errorStatus)
		t.Run("deadline", pair.deadline)
		t.Run("cancellation", pair.cancellation)
		t.Run("long_stream", pair.longStream)
	})
}

func (g grpcPair) unary(t *testing.T) {
	for _, size := range messageSizes {
		response, err := g.UnaryCall(bounded(t), &pb.SimpleRequest{Payload: message(size)})
		must(t, err)
		equal(t, "hash of the echo", messageHash(response.Payload), payloadHash(size))
	}
}

func (g grpcPair) serverStream(t *testing.T) {
	request := new(pb.StreamingOutputCallRequest)
	var want []io.Reader
	for _, size := range messageSizes {
		request.ResponseParameters = append(request.ResponseParameters, &pb.ResponseParameters{Size: int32(size)})
		want = append(want, payload(size))
	}
	stream, err := g.StreamingOutputCall(bounded(t), request)
	must(t, err)
	equal(t, "hash of the stream", hashOf(payloads(stream.Recv)), hashOf(io.MultiReader(want...)))
}

// largeClientStream would catch a proxy that measures its link with pings:
// grpc-go closes the connection at the fourth that comes while it is silent.
func (g grpcPair) largeClientStream(t *testing.T) {
	const size = 64 * mib
	hash, err := sendStream(bounded(t), g, payload(size))
	must(t, err)
	equal(t, "the backend's hash", hash, payloadHash(size))
}

// bidirectionalStream awaits each echo before it sends more, so nothing may be held back.
func (g grpcPair) bidirectionalStream(t *testing.T) {
	stream, err := g.FullDuplexCall(bounded(t))
	must(t, err)
	for _, size := range messageSizes {
		must(t, stream.Send(&pb.StreamingOutputCallRequest{Payload: message(size)}))
		response, err := stream.Recv()
		must(t, err)
		equal(t, "hash of the echo", messageHash(response.Payload), payloadHash(size))
	}
	must(t, stream.CloseSend())
	_, err = stream.Recv()
	equal(t, "the stream's end", err, io.EOF)
}

func (g grpcPair) metadata(t *testing.T) {
	sent := metadata.Pairs("text", "one", "text", "two, three", "data-bin", string(payloadBytes(20*kib)))
	var header, trailer metadata.MD
	_, err := g.UnaryCall(metadata.NewOutgoingContext(bounded(t), sent), &pb.SimpleRequest{}, grpc.Header(&header), grpc.Trailer(&trailer))
	must(t, err)
	for key, values := range sent {
		equal(t, key+" came back as a header", slices.Equal(header[key], values), true)
		equal(t, key+" came back as a trailer", slices.Equal(trailer[key], values), true)
	}
}

func (g grpcPair) errorStatus(t *testing.T) {
	want := &pb.EchoStatus{Code: int32(codes.FailedPrecondition), Message: "100% naïve\r\n"}
	_, err := g.UnaryCall(bounded(t), &pb.SimpleRequest{ResponseStatus: want})
	equal(t, "a status alone", fmt.Sprint(err), asked(want).Error())

	stream, err := g.StreamingOutputCall(bounded(t), &pb.StreamingOutputCallRequest{
		ResponseParameters: []*pb.ResponseParameters{{Size: mib}}, ResponseStatus: want,
	})
	must(t, err)
	body, err := io.ReadAll(payloads(stream.Recv))
	equal(t, "hash of the message", hashOf(bytes.NewReader(body)), payloadHash(mib))
	equal(t, "the status after it", fmt.Sprint(err), asked(want).Error())
}

// hang starts a call that the backend never answers. It gives the backend's context, and later the outcome.
func (g grpcPair) hang(ctx context.Context, t *testing.T) (context.Context, <-chan error) {
	outcome := make(chan error, 1)
	go func() {
		_, err := g.EmptyCall(ctx, &pb.Empty{})
		outcome <- err
	}()
	return receive(t, "the call to reach the backend", g.service.hanging), outcome
}

func (g grpcPair) deadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	atBackend, outcome := g.hang(ctx, t)
	_, known := atBackend.Deadline()
	equal(t, "the backend knows of the deadline", known, true)
	equal(t, "status", status.Code(receive(t, "the call to end", outcome)), codes.DeadlineExceeded)
	receive(t, "the backend's call to end", atBackend.Done())
}

func (g grpcPair) cancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	atBackend, outcome := g.hang(ctx, t)
	cancel()
	equal(t, "status", status.Code(receive(t, "the call to end", outcome)), codes.Canceled)
	receive(t, "the backend's call to end", atBackend.Done())
}

// longStream trickles to a silent backend, while other calls are cancelled
// beside it. Some proxies send a ping with each reset.
func (g grpcPair) longStream(t *testing.T) {
	const size = 30 * kib
	reader, writer := io.Pipe()
	defer writer.Close()
	ctx, outcome := bounded(t), make(chan error, 1)
	go func() {
		hash, err := sendStream(ctx, g, reader)
		if reader.Close(); hash != payloadHash(size) {
			err = errors.Join(err, fmt.Errorf("the backend's hash is %q", hash))
		}
		outcome <- err
	}()
	for piece := range slices.Chunk(payloadBytes(size), kib) {
		_, _ = writer.Write(piece) // a failure is in the outcome
		g.cancellation(t)
		time.Sleep(100 * time.Millisecond)
	}
	writer.Close()
	must(t, receive(t, "the stream to end", outcome))
}
