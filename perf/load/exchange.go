package load

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http2/hpack"

	"sluice.dev/sluice/perf/workload"
)

// exchange is a request made ready to send, with the body that has to come back.
type exchange struct {
	fields []hpack.HeaderField // for HTTP/2
	// payload is the whole request in HTTP/1.1, the body in HTTP/2, or a message.
	payload []byte
	want    expected
}

func prepare(w workload.Workload) []exchange {
	responses := map[string]expected{}
	for _, backend := range w.Backends() {
		responses[backend] = expected(w.Response(backend))
	}
	exchanges := make([]exchange, len(w.Requests))
	for i, request := range w.Requests {
		e := &exchanges[i]
		switch e.want = responses[request.Backend]; {
		case w.Echoes():
			e.payload = []byte(e.want)
		case w.Multiplexed():
			e.fields, e.payload = http2Fields(w, request), []byte(request.Body)
		default:
			e.payload = appendRequest(nil, w.Authority(), request)
		}
	}
	return exchanges
}

func hasLength(request workload.Request) bool {
	return request.Body != "" || request.Method == http.MethodPost
}

func appendRequest(out []byte, host string, request workload.Request) []byte {
	out = fmt.Appendf(out, "%s %s HTTP/1.1\r\nHost: %s\r\n", request.Method, request.URI, host)
	for _, header := range request.Headers {
		out = fmt.Appendf(out, "%s: %s\r\n", header.Name, header.Value)
	}
	if hasLength(request) {
		out = fmt.Appendf(out, "Content-Length: %d\r\n", len(request.Body))
	}
	return append(append(out, "\r\n"...), request.Body...)
}

func http2Fields(w workload.Workload, request workload.Request) []hpack.HeaderField {
	fields := []hpack.HeaderField{
		{Name: ":method", Value: request.Method}, {Name: ":scheme", Value: w.Scheme()},
		{Name: ":authority", Value: w.Authority()}, {Name: ":path", Value: request.URI},
	}
	for _, header := range request.Headers {
		fields = append(fields, hpack.HeaderField{Name: strings.ToLower(header.Name), Value: header.Value})
	}
	if hasLength(request) {
		fields = append(fields, hpack.HeaderField{Name: "content-length", Value: strconv.Itoa(len(request.Body))})
	}
	return fields
}

// expected is the part of a body that has yet to come.
type expected string

// Write fails unless p is what comes next.
func (e *expected) Write(p []byte) (int, error) {
	if len(p) > len(*e) || string(p) != string((*e)[:len(p)]) {
		return 0, fmt.Errorf("a body has %.40q where %.40q should be", p, *e)
	}
	*e = (*e)[len(p):]
	return len(p), nil
}

func (e *expected) end() error {
	if len(*e) > 0 {
		return fmt.Errorf("a body is %d bytes short", len(*e))
	}
	return nil
}
