package interop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/coder/websocket"
)

// A site has a cleartext and a TLS listener, and a backend of each protocol
// under a path of that protocol's name.
type site struct {
	manifests
	cleartext, secure listener
}

func newSite(t *testing.T) *site {
	s := &site{cleartext: http1.listener(), secure: https1.listener()}
	s.Listeners = []listener{s.cleartext, s.secure}
	for _, p := range allProtocols {
		s.Services = append(s.Services, p.backend(t, application(), tuning{}))
		s.Routes = append(s.Routes, route{Kind: "HTTPRoute", Service: p.name, Match: "{path: {value: /" + p.name + "}}"})
	}
	return s
}

func serveSite(t *testing.T) *site {
	s := newSite(t)
	serve(t, s.manifests)
	return s
}

func (s *site) port(client protocol) port {
	if client.tls {
		return s.secure.Port
	}
	return s.cleartext.Port
}

func (s *site) url(client, backend protocol, target string) string {
	return client.url(s.port(client)) + "/" + backend.name + target
}

// application is what the HTTP backends run. A path begins with the protocol by
// which its request has to arrive.
func application() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{protocol}/hello", byNamedProtocol(hello))
	mux.HandleFunc("/{protocol}/download", byNamedProtocol(download))
	mux.HandleFunc("/{protocol}/upload", byNamedProtocol(upload))
	mux.HandleFunc("/{protocol}/cookies", byNamedProtocol(cookieLines))
	mux.HandleFunc("/{protocol}/websocket", echoMessages)
	mux.HandleFunc("/{protocol}/page", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "testdata/page.html")
	})
	return mux
}

func byNamedProtocol(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if got := protocolOf(r).name; got != r.PathValue("protocol") {
			http.Error(w, "the request came by "+got, http.StatusTeapot)
			return
		}
		next(w, r)
	}
}

func hello(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err == nil {
		fmt.Fprintln(w, "hello from the backend")
	}
}

// download sends the payload of ?size, and announces its length unless ?streamed.
func download(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("size")) // the tests' own number
	if query.Has("streamed") {
		_ = http.NewResponseController(w).Flush()
	} else {
		w.Header().Set("Content-Length", query.Get("size"))
	}
	_, _ = io.Copy(w, payload(size)) // the client checks what came
}

// upload answers with the body's hash, and with 200 only if that is ?sha256.
func upload(w http.ResponseWriter, r *http.Request) {
	hash := hashOf(r.Body)
	if hash != r.URL.Query().Get("sha256") {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
	fmt.Fprint(w, hash)
}

func cookieLines(w http.ResponseWriter, r *http.Request) {
	_ = json.NewEncoder(w).Encode(r.Header.Values("Cookie"))
}

func echoMessages(w http.ResponseWriter, r *http.Request) {
	if socket, err := websocket.Accept(w, r, nil); err == nil {
		stream := websocket.NetConn(r.Context(), socket, websocket.MessageBinary)
		defer stream.Close()
		_, _ = io.Copy(stream, stream)
	}
}
