package dataplane_test

import (
	"bufio"
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestUnderTLSOnlyCloseNotifyEndsABody(t *testing.T) {
	for _, c := range []struct {
		head          string
		notify, whole bool
	}{
		{"HTTP/1.0 200 OK||", true, true},
		{"HTTP/1.0 200 OK||", false, false},
		{"HTTP/1.0 200 OK|Content-Length: 4||", false, true},
	} {
		listener := listenOn(t, "127.0.0.1:0")
		g := startGateway(t, https1.spokenBy(everythingTo(addressOf(listener))))
		front := g.dial()
		_, _ = io.WriteString(front, expand("GET / HTTP/1.1|Host: a||"))
		raw := must(listener.Accept())
		back := tls.Server(raw, &tls.Config{Certificates: []tls.Certificate{trusted.issue("backend")}})
		must(http.ReadRequest(bufio.NewReader(back)))
		if _, _ = io.WriteString(back, expand(c.head)+"body"); c.notify {
			back.Close()
		}
		raw.Close()
		response := must(http.ReadResponse(bufio.NewReader(front), nil)) //nolint:bodyclose // closed below, but must hides that
		body, err := io.ReadAll(response.Body)
		if response.Body.Close(); string(body) != "body" || (err == nil) != c.whole {
			t.Errorf("%+v: got %q (%v)", c, body, err)
		}
	}
}

func TestLargeTrailersNeverShareABackendConnection(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := startGateway(t, h2c.spokenBy(everythingTo(addressOf(listener))))
	send := func(announcement string, size int) *bufio.Reader {
		conn := g.dial()
		_, _ = io.WriteString(conn, expand("POST / HTTP/1.1|Host: a|Transfer-Encoding: chunked|"+announcement+"|0|A: "+strings.Repeat("x", size)+"||"))
		return bufio.NewReader(conn)
	}
	expectStatus := func(in *bufio.Reader, want int) {
		t.Helper()
		response := must(http.ReadResponse(in, nil)) //nolint:bodyclose // closed below, but must hides that
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("got %d, want %d", response.StatusCode, want)
		}
	}
	small := send("", 100)
	shared := acceptFrames(t, listener)
	shared.expect("HEADERS 1 POST", "HEADERS 1 ")

	expectStatus(send("", 60000), http.StatusRequestHeaderFieldsTooLarge)
	shared.expect("HEADERS 3 POST", "RST 3 CANCEL")

	announced := send("Trailer: A|", 60000)
	alone := acceptFrames(t, listener)
	alone.expect("HEADERS 1 POST", "HEADERS 1 ")

	alone.headers(1, true, ":status", "200")
	shared.headers(1, true, ":status", "200")
	expectStatus(announced, http.StatusOK)
	expectStatus(small, http.StatusOK)
}
