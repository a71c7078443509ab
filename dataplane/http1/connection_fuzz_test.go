package http1

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/link/linktest"
	"sluice.dev/sluice/dataplane/message"
)

// These fuzzers take whole connections: pipelining, limits, trailers and early ends.

func fuzzCodec() *Codec {
	limits := config.DefaultLimits()
	limits.HeadBytes, limits.HeadFields = 300, 8
	return NewCodec(limits)
}

// checkResponses has net/http read all that we sent.
func checkResponses(t *testing.T, output []byte) {
	for in := bufio.NewReader(bytes.NewReader(output)); ; {
		if _, err := in.Peek(1); err != nil {
			return
		}
		response, err := http.ReadResponse(in, nil)
		if err != nil {
			t.Fatalf("we sent a bad head: %v", err)
		}
		n, err := io.Copy(io.Discard, response.Body)
		if response.Body.Close(); err != nil || response.StatusCode == http.StatusOK && n != linktest.BodySize {
			t.Fatalf("we sent a body of %d bytes: %v", n, err)
		}
	}
}

func FuzzDownstream(f *testing.F) {
	for _, seed := range []string{
		"GET / HTTP/1.1|Host: a|||PUT / HTTP/1.1|Host: a|Transfer-Encoding: chunked||1|x|0|A: 1||GET / HTTP/1.0||",
		"POST / HTTP/1.1|Host: a|Content-Length: 2|Expect: 100-continue||abHEAD / HTTP/1.1|Host: a|Connection: close||",
		"GET / HTTP/1.0|Connection: keep-alive||CONNECT a:1 HTTP/1.1|Host: a||",
	} {
		f.Add([]byte(strings.ReplaceAll(seed, "|", "\r\n")))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		output := linktest.Run(t, in, func(b *linktest.Bench) {
			c := fuzzCodec()
			c.Serve(b.Conn, message.Client{}, &c.limits, b)
		})
		// net/http must be told of a HEAD, and refuses some values of Trailer.
		if !bytes.Contains(in, []byte("HEAD")) && !bytes.Contains(bytes.ToLower(in), []byte("trailer")) {
			checkResponses(t, output)
		}
	})
}

func FuzzUpstream(f *testing.F) {
	for method, seed := range []string{
		"HTTP/1.1 103 Early Hints||HTTP/1.1 200 OK|Transfer-Encoding: chunked||2|ok|0|A: 1||",
		"HTTP/1.1 200 OK|Content-Length: 2|Keep-Alive: timeout=5||HTTP/1.1 408 Timeout||",
		"HTTP/1.1 100 Continue||HTTP/1.0 200 OK||until the close",
	} {
		f.Add([]byte(strings.ReplaceAll(seed, "|", "\r\n")), uint8(method))
	}
	f.Fuzz(func(t *testing.T, in []byte, method uint8) {
		linktest.Run(t, in, func(b *linktest.Bench) {
			u := new(Upstream)
			b.OnRoom = func() {
				b.Request([]string{"GET", "HEAD", "POST"}[method%3], func(peer message.Stream) message.Stream {
					u.Link(peer)
					return u
				})
			}
			u.Start(fuzzCodec(), b.Conn, b)
			b.OnRoom()
		})
	})
}
