package http1

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/textproto"
	"slices"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane/message"
)

// The fuzzers hold two things against net/http. Where both accept a message, they
// agree on what it says and where it ends. And whatever we accept, we encode as a
// message that net/http reads the same way.

const fuzzLimit = 1 << 16

// reading is what a parser made of the first message in its input.
type reading struct {
	start  string
	fields []string // forwarded ones, as sorted "Name: values"
	body   string
	rest   int
}

func (r reading) sameMessage(other reading) bool {
	return r.start == other.start && r.body == other.body && r.rest == other.rest && slices.Equal(r.fields, other.fields)
}

// ourBody decodes as relayBody does, in pieces of the given size.
func ourBody(in []byte, f framing, length int64, piece int) (body, rest []byte, ok bool) {
	d := newBodyDecoder(f, length)
	for seen := 0; d.state != bodyDone; {
		if d.state == atTrailers {
			size, _ := new(headScanner).scan(in, fuzzLimit)
			return body, in[size:], size > 0 && parseTrailers(string(in[:size]), new(message.Head), fuzzLimit) == nil
		}
		data, used, fault := d.decode(in[:seen])
		if fault != nil || used == 0 && seen == len(in) {
			return body, nil, fault == nil && f == untilClose
		}
		body, in, seen = append(body, data...), in[used:], min(seen-used+piece, len(in)-used)
	}
	return body, in, true
}

type parser func(text string, h *message.Head) (terms, *fault)

func ourReading(t *testing.T, in []byte, parse parser) (*message.Head, reading, bool) {
	size, _ := new(headScanner).scan(in, fuzzLimit)
	h := new(message.Head)
	h.Reset()
	if size == 0 {
		return nil, reading{}, false
	}
	terms, f := parse(h.Keep(in[:size]), h)
	if f != nil || h.Upgrade && h.Status != 0 {
		return nil, reading{}, false
	}
	body, rest, ok := ourBody(in[size:], terms.framing, h.Length, len(in))
	if slowBody, slowRest, slowOK := ourBody(in[size:], terms.framing, h.Length, 1); ok != slowOK || ok && (!bytes.Equal(body, slowBody) || len(rest) != len(slowRest)) {
		t.Fatalf("the body depends on how it arrives: %q and %q", body, slowBody)
	}
	header := http.Header{}
	for _, field := range h.Fields {
		header.Add(field.Name, field.Value)
	}
	return h, reading{h.Method + http.StatusText(h.Status), forwardedFields(header, h), string(body), len(rest)}, ok
}

// forwardedFields leaves out what we do not forward, and what net/http changes.
func forwardedFields(header http.Header, ours *message.Head) (lines []string) {
	for _, field := range ours.Fields {
		if name := textproto.CanonicalMIMEHeaderKey(field.Name); !field.Kind.Forwarded() {
			delete(header, name)
		}
	}
	for name, values := range header {
		if message.KindOf(name).Forwarded() && name != "Trailer" && name != "Cache-Control" {
			lines = append(lines, name+": "+strings.Join(values, "\n"))
		}
	}
	slices.Sort(lines)
	return lines
}

func theirReading(in []byte, ours *message.Head, method string) (reading, bool) {
	source := bytes.NewReader(in)
	buffered := bufio.NewReaderSize(source, fuzzLimit)
	var r reading
	var body io.ReadCloser
	if ours.Status == 0 {
		request, err := http.ReadRequest(buffered)
		if err != nil {
			return r, false
		}
		r.start, r.fields, body = request.Method, forwardedFields(request.Header, ours), request.Body
	} else {
		response, err := http.ReadResponse(buffered, &http.Request{Method: method})
		if err != nil {
			return r, false
		}
		defer response.Body.Close()
		r.start, r.fields, body = http.StatusText(response.StatusCode), forwardedFields(response.Header, ours), response.Body
	}
	content, err := io.ReadAll(body)
	r.body, r.rest = string(content), buffered.Buffered()+source.Len()
	return r, err == nil
}

func checkEncoding(t *testing.T, h *message.Head, want reading, method string) {
	h.Remove("Trailer") // net/http refuses some values, which mean nothing to us
	f := framingFor(h, chunked)
	out := appendResponse(nil, h, f, upgradeFields)
	if h.Status == 0 {
		if strings.Contains(h.Path, "%") { // net/http refuses malformed escapes, which we pass
			h.Path = "/"
		}
		out = appendRequest(nil, h, f)
	}
	if len(out) > encodedSize(h) {
		t.Fatalf("%q is larger than its bound of %d", out, encodedSize(h))
	}
	if f == chunked && want.body != "" {
		out = append(append(appendChunkSize(out, len(want.body)), want.body...), "\r\n"...)
	}
	if f == chunked {
		out = append(out, "0\r\n\r\n"...)
	} else {
		out = append(out, want.body...)
	}
	want.rest = 0
	if got, ok := theirReading(out, h, method); !ok || !got.sameMessage(want) {
		t.Fatalf("we sent %q, which net/http read as %+v (%v), want %+v", out, got, ok, want)
	}
}

func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		"GET /a?b HTTP/1.1|Host: a|Connection: x, upgrade|X: 1|Upgrade: websocket||GET",
		"GET http://a:80/b HTTP/1.0\nA:\t1 \nTE: trailers\n\n",
		"POST / HTTP/1.1|Host: a|Content-Length: 2|Content-Length: 2|Expect: 100-continue||abc",
		"PUT / HTTP/1.1|Host: a|Transfer-Encoding: chunked|Trailer: A||1;a=b|x|00A|0123456789|0|A: 1||next",
		"OPTIONS * HTTP/1.1|Host:||",
	} {
		f.Add([]byte(strings.ReplaceAll(seed, "|", "\r\n")))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		h, ours, ok := ourReading(t, in, func(text string, h *message.Head) (terms, *fault) { return parseRequest(text, h, fuzzLimit) })
		if !ok {
			return
		}
		if theirs, ok := theirReading(in, h, ""); ok && !theirs.sameMessage(ours) {
			t.Fatalf("we read %+v, and net/http %+v", ours, theirs)
		}
		checkEncoding(t, h, ours, "")
	})
}

func FuzzResponse(f *testing.F) {
	for _, seed := range []string{
		"HTTP/1.1 200 OK|Content-Length: 2|Keep-Alive: timeout=5||abc",
		"HTTP/1.0 404|A: b||until the close",
		"HTTP/1.1 200 OK|Transfer-Encoding: chunked||2|ok|0|A: 1||next",
		"HTTP/1.1 304 Not Modified|Content-Length: 5||next",
		"HTTP/1.1 103 Early Hints|Link: </a>||next",
	} {
		f.Add([]byte(strings.ReplaceAll(seed, "|", "\r\n")), false)
		f.Add([]byte(strings.ReplaceAll(seed, "|", "\r\n")), true)
	}
	f.Fuzz(func(t *testing.T, in []byte, toHEAD bool) {
		method := map[bool]string{false: "GET", true: "HEAD"}[toHEAD]
		h, ours, ok := ourReading(t, in, func(text string, h *message.Head) (terms, *fault) { return parseResponse(text, h, fuzzLimit, toHEAD) })
		if !ok {
			return
		}
		// net/http keeps blanks before a colon as part of the name; RFC 9112 has us remove them.
		if theirs, ok := theirReading(in, h, method); ok && !theirs.sameMessage(ours) && !bytes.Contains(in, []byte(" :")) {
			t.Fatalf("we read %+v, and net/http %+v", ours, theirs)
		}
		checkEncoding(t, h, ours, method)
	})
}
