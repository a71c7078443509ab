package dataplane_test

import (
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/config"
)

// witness is a server that keeps the requests which reached it whole.
type witness struct {
	address netip.AddrPort
	seen    chan sighting
}

type sighting struct {
	*http.Request
	body string
}

// newWitness answers with respond, or with an empty 200 if that is nil.
func newWitness(t *testing.T, d dialect, respond http.HandlerFunc) *witness {
	listener := listenOn(t, "127.0.0.1:0")
	w := &witness{addressOf(listener), make(chan sighting, 1024)}
	d.serve(t, listener, func(out http.ResponseWriter, request *http.Request) {
		if body, err := io.ReadAll(request.Body); err == nil {
			w.seen <- sighting{request.Clone(t.Context()), string(body)}
		}
		if respond != nil {
			respond(out, request)
		}
	})
	return w
}

func (w *witness) next(t *testing.T) sighting {
	t.Helper()
	eventually(t, "the server has a request", func() bool { return len(w.seen) > 0 })
	return <-w.seen
}

func (w *witness) sawNothing(t *testing.T) {
	t.Helper()
	if len(w.seen) > 0 {
		t.Errorf("the server got %s", (<-w.seen).RequestURI)
	}
}

func guardedBy(guards ...*config.Guard) *config.Policy { return &config.Policy{Guards: guards} }

func addressSet(prefixes ...string) *netipx.IPSet {
	var set netipx.IPSetBuilder
	for _, prefix := range prefixes {
		set.AddPrefix(netip.MustParsePrefix(prefix))
	}
	return must(set.IPSet())
}

func (r *routes) toWitness(path string, w *witness, rule config.Rule) *routes {
	rule.Backends = []config.Backend{r.backend(1, w.address)}
	return r.prefix(path, rule)
}

// applyGuarded serves a snapshot on Guarded ports, whose listeners have the policy.
func (g *gateway) applyGuarded(snapshot *config.Snapshot, policy *config.Policy) {
	for _, port := range snapshot.Ports {
		port.Guarded = true
		for _, listener := range port.Listeners.All() {
			listener.Policy = policy
		}
	}
	g.Apply(snapshot)
}

func (g *gateway) guard(r *routes, listener *config.Policy) *gateway {
	g.applyGuarded(r.snapshot(config.Address{IP: loopback, Port: g.address.Port()}), listener)
	return g
}

func (d dialect) startGuarded(t *testing.T, r *routes) *gateway {
	return d.start(t, r).guard(r, nil)
}

func forEachVersion(t *testing.T, test func(*testing.T, dialect)) {
	for _, d := range []dialect{http1, h2c} {
		t.Run(d.name, func(t *testing.T) { test(t, d) })
	}
}

// requestFor takes its fields as "Name: value", and sends the path as it is spelled.
func (g *gateway) requestFor(method, path string, body io.Reader, fields ...string) *http.Request {
	request := must(http.NewRequest(method, g.url("/"), body))
	if request.URL.Opaque = path; strings.HasPrefix(path, "//") {
		request.URL.Opaque = "//" + request.Host + path
	}
	for _, field := range fields {
		name, value, _ := strings.Cut(field, ": ")
		request.Header[name] = append(request.Header[name], value)
	}
	return request
}

func (g *gateway) wantStatus(t *testing.T, status int, request *http.Request) (http.Header, string) {
	t.Helper()
	response, err := g.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		t.Fatalf("%s %v: got %d %q, want %d", request.URL.Opaque, request.Header, response.StatusCode, body, status)
	}
	return response.Header, body
}

func (g *gateway) wantGet(t *testing.T, status int, path string, fields ...string) http.Header {
	t.Helper()
	header, _ := g.wantStatus(t, status, g.requestFor(http.MethodGet, path, nil, fields...))
	return header
}

// wantFields takes "Name: value", where the value is empty for none and joins several with "|".
func wantFields(t *testing.T, header http.Header, fields ...string) {
	t.Helper()
	for _, field := range fields {
		if name, want, _ := strings.Cut(field, ": "); strings.Join(header.Values(name), "|") != want {
			t.Errorf("%s is %q, want %q", name, header.Values(name), want)
		}
	}
}

// unsized hides a body's length from the client.
func unsized(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }
