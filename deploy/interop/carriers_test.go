package interop

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/coder/websocket"
	pb "google.golang.org/grpc/interop/grpc_testing"
)

// Senders ignore their errors: the receiver judges a transfer, and leaves before its end.

func httpCarrier(client, backend protocol) carrier {
	return func(t *testing.T, x *transfer) (manifests, func()) {
		front, caller := client.listener(), client.client(t, clientTLS(""), x.tuning(true))
		mux := http.NewServeMux()
		mux.Handle("/{protocol}", byNamedProtocol(x.serveHTTP))
		return oneRoute(front, "HTTPRoute", backend.backend(t, mux, x.tuning(false))), func() {
			request := infallible(http.NewRequestWithContext(t.Context(), http.MethodGet, client.url(front.Port)+"/"+backend.name, nil))
			if x.upload {
				request.Method, request.Body, request.ContentLength = http.MethodPost, io.NopCloser(x.source()), x.size.Load()
			}
			x.callHTTP(caller, request)
		}
	}
}

func (x *transfer) serveHTTP(w http.ResponseWriter, r *http.Request) {
	if x.upload {
		x.sink(r.Body)
		return
	}
	w.Header().Set("Content-Length", strconv.FormatInt(x.size.Load(), 10))
	_, _ = io.Copy(w, x.source())
}

func (x *transfer) callHTTP(client *http.Client, request *http.Request) {
	response, err := client.Do(request)
	if err != nil {
		x.fail(err)
		return
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		x.fail(fmt.Errorf("the response is %s", response.Status))
	} else if !x.upload {
		x.sink(response.Body)
	}
}

func grpcCarrier(client, backend protocol) carrier {
	return func(t *testing.T, x *transfer) (manifests, func()) {
		front := client.listener()
		_, endpoint := backend.grpcBackend(t, transferService{transfer: x}, x.tuning(false))
		caller := client.grpcClient(t, front.Port, x.tuning(true))
		return oneRoute(front, "GRPCRoute", backend.service(endpoint)), func() {
			if x.upload {
				if _, err := sendStream(t.Context(), caller, x.source()); err != nil {
					x.fail(err)
				}
			} else if stream, err := caller.StreamingOutputCall(t.Context(), &pb.StreamingOutputCallRequest{}); err != nil {
				x.fail(err)
			} else {
				x.sink(payloads(stream.Recv))
			}
		}
	}
}

type transferService struct {
	pb.UnimplementedTestServiceServer
	*transfer
}

func (s transferService) StreamingInputCall(stream pb.TestService_StreamingInputCallServer) error {
	s.sink(payloads(stream.Recv))
	return stream.SendAndClose(&pb.StreamingInputCallResponse{})
}

func (s transferService) StreamingOutputCall(_ *pb.StreamingOutputCallRequest, stream pb.TestService_StreamingOutputCallServer) error {
	_, err := io.Copy(payloadWriter(func(p *pb.Payload) error { return stream.Send(&pb.StreamingOutputCallResponse{Payload: p}) }), s.source())
	return err
}

func webSocketCarrier(client, backend protocol) carrier {
	return func(t *testing.T, x *transfer) (manifests, func()) {
		play := func(socket *websocket.Conn, sends bool) {
			defer func() { _ = socket.CloseNow() }()
			x.play(websocket.NetConn(t.Context(), socket, websocket.MessageBinary), sends)
		}
		front, options := client.listener(), &websocket.DialOptions{HTTPClient: client.client(t, clientTLS(""), tuning{})}
		service := backend.backend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if socket, err := websocket.Accept(w, r, nil); err == nil {
				play(socket, !x.upload)
			}
		}), tuning{})
		return oneRoute(front, "HTTPRoute", service), func() {
			socket, _, err := websocket.Dial(t.Context(), client.url(front.Port), options) //nolint:bodyclose // the socket owns it
			if err != nil {
				x.fail(err)
				return
			}
			play(socket, x.upload)
		}
	}
}

func (k tunnel) carry(t *testing.T, x *transfer) (manifests, func()) {
	m := k.manifests(t, func(s stream) { x.play(s, !x.upload) })
	return m, func() {
		conn, err := dialStream(m.Listeners[0])
		if err != nil {
			x.fail(err)
			return
		}
		defer conn.Close()
		x.play(conn, x.upload)
	}
}

// play takes one end of a transfer over a plain stream.
func (x *transfer) play(stream io.ReadWriter, sends bool) {
	if !sends {
		x.sink(stream)
		return
	}
	_, _ = io.Copy(stream, x.source())
	_, _ = io.Copy(io.Discard, stream) // closing with anything unread would reset the connection
}
