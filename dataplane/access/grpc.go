package access

import (
	"cmp"
	"encoding/binary"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"sluice.dev/sluice/dataplane/message"
)

// grpcPrefix is a message's compression flag and length.
const grpcPrefix = 5

func (q *Question) writeGRPC(h *message.Head) ([]byte, error) {
	namespace, rest, _ := strings.Cut(q.Auth.Service.String(), "/")
	name, port, _ := strings.Cut(rest, ":")
	h.Method, h.Host, h.Path = http.MethodPost, h.Join(name, ".", namespace, ":", port), authv3.Authorization_Check_FullMethodName
	h.AcceptsTrailers = true
	h.Add("content-type", "application/grpc", message.EndToEnd)
	h.Add("grpc-timeout", strconv.FormatInt(max(q.Auth.Timeout.Milliseconds(), 1), 10)+"m", message.EndToEnd)
	body, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, grpcPrefix), &authv3.CheckRequest{Attributes: &authv3.AttributeContext{
		Source: peer(q.Client), Destination: peer(q.Local),
		Request: &authv3.AttributeContext_Request{Time: timestamppb.Now(), Http: q.attributes()},
	}})
	if err != nil {
		return nil, err
	}
	binary.BigEndian.PutUint32(body[1:], uint32(len(body)-grpcPrefix))
	return body, nil
}

func peer(address netip.AddrPort) *authv3.AttributeContext_Peer {
	socket := &corev3.SocketAddress{Address: address.Addr().String(), PortSpecifier: &corev3.SocketAddress_PortValue{PortValue: uint32(address.Port())}}
	return &authv3.AttributeContext_Peer{Address: &corev3.Address{Address: &corev3.Address_SocketAddress{SocketAddress: socket}}}
}

func (q *Question) attributes() *authv3.AttributeContext_HttpRequest {
	request := &authv3.AttributeContext_HttpRequest{
		Method: q.Request.Method, Scheme: q.Scheme, Host: q.Request.Host, Path: asText(q.target()),
		Headers: q.headerMap(), Size: q.Request.Length, Protocol: "HTTP/1.1", RawBody: q.Body,
	}
	if q.HTTP2 {
		request.Protocol = "HTTP/2"
	}
	if utf8.Valid(q.Body) {
		request.Body, request.RawBody = string(q.Body), nil
	}
	return request
}

func (q *Question) headerMap() map[string]string {
	lines, all := map[string][]string{}, len(q.Auth.RequestHeaders) == 0
	if all {
		lines = map[string][]string{":method": {q.Request.Method}, ":scheme": {q.Scheme}, ":authority": {q.Request.Host}, ":path": {q.target()}}
	}
	for _, field := range q.shown(anyField) {
		if name := strings.ToLower(field.Name); all || Names(q.Auth.RequestHeaders, name) {
			lines[name] = append(lines[name], field.Value)
		}
	}
	headers := make(map[string]string, len(lines))
	for name, values := range lines {
		separator := ","
		if name == "cookie" {
			separator = "; "
		}
		headers[name] = asText(strings.Join(values, separator))
	}
	return headers
}

// asText makes the UTF-8 that a protobuf string must be.
func asText(s string) string { return strings.ToValidUTF8(s, "!") }

func judgeGRPC(reply *Reply) *Verdict {
	response := readCheckResponse(reply)
	switch {
	case response.GetStatus() == nil && response.GetHttpResponse() == nil, response.GetErrorResponse() != nil:
		return nil
	case response.GetStatus().GetCode() == 0 && response.GetDeniedResponse() == nil:
		return grpcApproval(response.GetOkResponse())
	}
	denied := response.GetDeniedResponse()
	fields, ok := fieldsOf(denied.GetHeaders())
	if !ok {
		return nil
	}
	return denial(int(denied.GetStatus().GetCode()), fields, []byte(denied.GetBody()))
}

// readCheckResponse returns nil unless the call succeeded with one whole message.
func readCheckResponse(reply *Reply) *authv3.CheckResponse {
	body, response := reply.Body, &authv3.CheckResponse{}
	succeeded := slices.ContainsFunc(reply.Fields, func(f message.Field) bool { return f.Is("grpc-status") && f.Value == "0" })
	if reply.Status != http.StatusOK || !succeeded || reply.Cut || len(body) < grpcPrefix || body[0] != 0 ||
		int(binary.BigEndian.Uint32(body[1:])) != len(body)-grpcPrefix || proto.Unmarshal(body[grpcPrefix:], response) != nil {
		return nil
	}
	return response
}

func grpcApproval(approval *authv3.OkHttpResponse) *Verdict {
	toBackend, backendOK := fieldsOf(approval.GetHeaders())
	toClient, clientOK := fieldsOf(approval.GetResponseHeadersToAdd())
	if !backendOK || !clientOK {
		return nil
	}
	v := &Verdict{
		Allowed: true, toBackend: toBackend, ToClient: toClient, remove: approval.GetHeadersToRemove(),
		removedParameters: approval.GetQueryParametersToRemove(), parameters: url.Values{},
	}
	for _, parameter := range approval.GetQueryParametersToSet() {
		v.parameters.Set(parameter.GetKey(), parameter.GetValue())
	}
	return v
}

// fieldsOf checks what no HTTP parser has. Pseudo-headers are ignored, like framing.
func fieldsOf(options []*corev3.HeaderValueOption) (fields []message.Field, ok bool) {
	for _, option := range options {
		header := option.GetHeader()
		name, value := header.GetKey(), message.TrimBlanks(cmp.Or(header.GetValue(), string(header.GetRawValue())))
		if strings.HasPrefix(name, ":") {
			continue
		}
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, false
		}
		fields = append(fields, message.Field{Name: name, Value: value, Kind: message.KindOf(name)})
	}
	return keep(fields, anyField), true
}
