package access

import (
	"encoding/binary"
	"strings"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/protobuf/proto"

	"sluice.dev/sluice/dataplane/message"
)

func FuzzCheckResponse(f *testing.F) {
	for _, name := range []string{"x-user", "content-length", "a b"} {
		headers := []*corev3.HeaderValueOption{{Header: &corev3.HeaderValue{Key: name, Value: "1"}}}
		seed, _ := proto.Marshal(&authv3.CheckResponse{HttpResponse: &authv3.CheckResponse_OkResponse{OkResponse: &authv3.OkHttpResponse{
			Headers: headers, ResponseHeadersToAdd: headers, QueryParametersToSet: []*corev3.QueryParameter{{Key: name}},
		}}})
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		body := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(encoded))), encoded...)
		v := judgeGRPC(&Reply{Status: 200, Fields: []message.Field{{Name: "grpc-status", Value: "0"}}, Body: body})
		if v == nil {
			return
		}
		request := &message.Head{Query: "?a=b"}
		v.Apply(request)
		for _, field := range append(request.Fields, v.ToClient...) {
			if !message.KindOf(field.Name).Forwarded() || strings.ContainsAny(field.Name+field.Value, "\r\n\x00") {
				t.Errorf("the server set %q", field)
			}
		}
		if message.Span(request.Query, message.TargetByte) < len(request.Query) || !v.Allowed && (v.Status < 300 || v.Status > 599) {
			t.Errorf("got the query %q and the status %d", request.Query, v.Status)
		}
	})
}
