package dataplane_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// runRule plays a script against one rule, whose backends all get the scripted one.
func runRule(t *testing.T, prefix string, rule config.Rule, s script) {
	t.Helper()
	listener := listenOn(t, "127.0.0.1:0")
	r := &routes{}
	for i := range rule.Backends {
		rule.Backends[i].Weight, rule.Backends[i].Service = 1, r.backend(1, addressOf(listener)).Service
	}
	s.play(t, startGateway(t, r.prefix(prefix, rule)), listener, 0)
}

func TestGatewayAnswers(t *testing.T) {
	r := &routes{}
	live := named(t, "live")
	r.prefix("/invalid-rule", config.Rule{Invalid: true, Backends: []config.Backend{r.backend(1, live)}})
	r.prefix("/no-backend", config.Rule{})
	r.prefix("/no-weight", config.Rule{Backends: []config.Backend{r.backend(0, live), r.backend(0, live)}})
	r.prefix("/invalid-backend", config.Rule{Backends: []config.Backend{{Weight: 1}}})
	r.prefix("/no-endpoint", config.Rule{Backends: []config.Backend{r.backend(1)}})
	r.prefix("/refused", config.Rule{Backends: []config.Backend{r.backend(1, unusedAddress(t), unusedAddress(t))}})
	g := startGateway(t, r)

	// One connection serves them all, so each answer leaves it in step.
	var s script
	for path, status := range map[string]int{
		"/nowhere": 404, "/invalid-rule": 500, "/no-backend": 500, "/no-weight": 500, "/invalid-backend": 500, "/no-endpoint": 503, "/refused": 502,
	} {
		s = s.then(
			client.sends("GET "+path+" HTTP/1.1|Host: a||"), answered(status, ""),
			client.sends("POST "+path+" HTTP/1.1|Host: a|Transfer-Encoding: chunked||5|he"), answered(status, ""), client.sends("llo|0||"),
			client.sends("HEAD "+path+" HTTP/1.1|Host: a||"), answeredHEAD(status),
		)
	}
	s.play(t, g, nil, 0)
	if got := g.stats().Requests; got[404] != 3 || got[500] != 12 || got[502] != 3 || got[503] != 3 || len(got) != 4 {
		t.Errorf("requests counted: %v", got)
	}
}

func answeredHEAD(status int) step {
	return func(p *play) {
		response, err := http.ReadResponse(p.peer(client).in, &http.Request{Method: http.MethodHead})
		if err != nil || response.StatusCode != status || response.Header.Get("Date") == "" {
			p.fatalf("the client got %v (%v), want %d with a date", response, err, status)
		}
		response.Body.Close()
	}
}

func TestHeaderFilters(t *testing.T) {
	type headers = []config.Header
	rule := config.Rule{
		Filters: config.Filters{
			RequestHeaders: must(config.NewHeaderEdit(
				headers{{Name: "Set", Value: "rule"}, {Name: "X-Forwarded-Proto", Value: "https"}, {Name: "host", Value: "b"}},
				headers{{Name: "add", Value: "2"}, {Name: "Cookie", Value: "b=2"}, {Name: "Hop", Value: "ours"}},
				[]string{"gone", "X-Real-IP", "Content-Length"})),
			ResponseHeaders: must(config.NewHeaderEdit(headers{{Name: "Set", Value: "rule"}}, headers{{Name: "Set-Cookie", Value: "b=2"}}, []string{"Server"})),
		},
		Backends: []config.Backend{{Filters: config.Filters{
			RequestHeaders:  must(config.NewHeaderEdit(headers{{Name: "set", Value: "backend"}}, nil, nil)),
			ResponseHeaders: must(config.NewHeaderEdit(nil, headers{{Name: "Set", Value: "backend"}}, nil)),
		}}},
	}
	runRule(t, "/", rule, script{
		client.sends("PUT / HTTP/1.1|Host: a|SET: 1|set: 2|Add: 0|Add: 1|Gone: 1|GONE: 2|Cookie: a=1|Connection: hop|Hop: theirs|Content-Length: 1||x"),
		backend.gets("PUT / HTTP/1.1|Host: b|Add: 0|Add: 1,2|Cookie: a=1; b=2|X-Forwarded-For: 127.0.0.1|X-Forwarded-Host: a|" +
			"X-Forwarded-Proto: https|Hop: ours|set: backend|Content-Length: 1||x"),
		backend.sends("HTTP/1.1 204 No Content|Server: x|Set-Cookie: a=1||"),
		client.gets("HTTP/1.1 204 No Content|Set-Cookie: a=1|Set: rule,backend|Set-Cookie: b=2||"),
	})
}

func TestRewrites(t *testing.T) {
	for _, c := range []struct {
		edit         *config.PathEdit
		sent, wanted string
	}{
		{config.ReplacePrefix("/foo", "/xyz"), "/foo/bar?q=/foo", "/xyz/bar?q=/foo"},
		{config.ReplacePrefix("/foo/", "/xyz/"), "/foo/bar", "/xyz/bar"},
		{config.ReplacePrefix("/foo", "/xyz"), "/foo", "/xyz"},
		{config.ReplacePrefix("/foo", "/xyz"), "/foo/", "/xyz/"},
		{config.ReplacePrefix("/foo", ""), "/foo", "/"},
		{config.ReplacePrefix("/foo", "/"), "/foo/bar", "/bar"},
		{config.ReplacePrefix("/", "/xyz"), "/foo/bar", "/xyz/foo/bar"},
		{config.ReplacePrefix("/foo", "/xyz"), "//%66oo/a%2Fb//%7e", "/xyz/a%2Fb//%7e"},
		{config.ReplacePrefix("/foo", "/xyz"), "/foo/../foo/%2e%2e/foo/a", "/xyz/a"},
		{config.ReplaceFullPath("a b\r\n?%20"), "/foo/bar?q", "/a%20b%0D%0A%3F%20?q"},
	} {
		rule := config.Rule{Filters: config.Filters{Rewrite: &config.Rewrite{Host: "b", Path: c.edit}}, Backends: make([]config.Backend, 1)}
		runRule(t, "/foo", rule, script{
			client.sends("GET " + c.sent + " HTTP/1.1|Host: a||"),
			backend.gets("GET " + c.wanted + " HTTP/1.1|Host: b|<forwarded>|"),
		})
	}
}

func TestRedirects(t *testing.T) {
	g := startGateway(t, &routes{})
	port := fmt.Sprint(":", g.address.Port())
	for _, c := range []struct {
		redirect   config.Redirect
		host, want string
	}{
		{config.Redirect{Host: "b"}, "a:1", "http://b" + port + "/old/x?q"},
		{config.Redirect{Scheme: "https"}, "A:1", "https://A/old/x?q"},
		{config.Redirect{Scheme: "https", Port: 8443}, "[::1]:1", "https://[::1]:8443/old/x?q"},
		{config.Redirect{Scheme: "https", Port: 80}, "[::1]", "https://[::1]:80/old/x?q"},
		{config.Redirect{Port: 80, Path: config.ReplacePrefix("/old", "/new")}, "a", "http://a/new/x?q"},
		{config.Redirect{Scheme: "http", Path: config.ReplaceFullPath("/new")}, "a", "http://a/new?q"},
	} {
		c.redirect.Status = http.StatusPermanentRedirect
		marked := must(config.NewHeaderEdit([]config.Header{{Name: "Mark", Value: "1"}}, nil, nil))
		g.apply((&routes{}).prefix("/old", config.Rule{Filters: config.Filters{Redirect: &c.redirect, ResponseHeaders: marked}}))
		request := must(http.NewRequest(http.MethodGet, g.url("/old/x?q"), nil))
		request.Host = c.host
		response, err := g.client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if got := response.Header; response.StatusCode != c.redirect.Status || got.Get("Location") != c.want || got.Get("Mark") != "1" {
			t.Errorf("%+v: got %d %v, want %s", c.redirect, response.StatusCode, got, c.want)
		}
	}
}

func TestClientsSeeTheListenersOwnPort(t *testing.T) {
	r := (&routes{}).prefix("/", config.Rule{Filters: config.Filters{Redirect: &config.Redirect{Status: http.StatusFound}}})
	host := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, r *http.Request) { w.Header().Set("Location", r.Host) })
	g := startGateway(t, r.prefix("/host", config.Rule{Backends: []config.Backend{r.backend(1, host)}}))
	for _, c := range []struct {
		number     uint16
		path, want string
	}{{80, "/", "http://127.0.0.1/"}, {8080, "/", "http://127.0.0.1:8080/"}, {8080, "/host", "127.0.0.1:8080"}} {
		snapshot := r.snapshot(config.Address{IP: g.address.Addr(), Port: g.address.Port()})
		snapshot.Ports[0].Number = c.number
		g.Apply(snapshot)
		conn := g.dial()
		fmt.Fprintf(conn, "GET %s HTTP/1.0\r\n\r\n", c.path)
		if got := string(must(io.ReadAll(conn))); !strings.Contains(got, "Location: "+c.want+"\r\n") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestRulesSeeOurForwardedFieldsAndNotTheClients(t *testing.T) {
	r := everythingTo(named(t, "public"))
	for value, name := range map[string]string{"10.0.0.1": "spoofed", "127.0.0.1": "true"} {
		r.entries = append(r.entries, matcher.Entry[*config.Rule]{
			Match: matcher.Match{Headers: []matcher.Condition{{Name: "x-real-ip", Value: value}}},
			Value: &config.Rule{Backends: []config.Backend{r.backend(1, named(t, name))}},
		})
	}
	g := startGateway(t, r)
	request := must(http.NewRequest(http.MethodGet, g.url("/"), nil))
	request.Header.Set("X-Real-IP", "10.0.0.1")
	if _, got := fetch(t, g.client, request); got != "true" {
		t.Errorf("served by %q", got)
	}
}

func TestRouteTimeouts(t *testing.T) {
	const short = 250 * time.Millisecond
	for name, c := range map[string]struct {
		timeouts config.Timeouts
		script   script
	}{
		"request":        {config.Timeouts{Request: short, BackendRequest: short}, plainRequest.then(answered(504, "request timeout"), backend.isDropped())},
		"backendRequest": {config.Timeouts{Request: time.Hour, BackendRequest: short}, plainRequest.then(answered(504, "backendRequest timeout"))},
		"within the body": {config.Timeouts{BackendRequest: short}, plainRequest.then(backend.sends("HTTP/1.1 200 OK|Content-Length: 2||a"),
			client.gets("HTTP/1.1 200 OK|Content-Length: 2||a"), client.seesEOF())},
		"not in a tunnel":     {config.Timeouts{Request: short}, openTunnel.then(pause(2*short), client.sends("x"), backend.gets("x"))},
		"not between request": {config.Timeouts{Request: short}, oneMore.then(pause(2 * short)).then(oneMore...)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.timeouts.Set = true
			runRule(t, "/", config.Rule{Timeouts: c.timeouts, Backends: make([]config.Backend, 1)}, c.script)
		})
	}
}

func pause(d time.Duration) step { return func(*play) { time.Sleep(d) } }

func TestSilenceLimitSparesRoutesWithTimeoutsAndSlowStreams(t *testing.T) {
	const limit = 400 * time.Millisecond
	slow := serveHTTP(t, listenOn(t, "127.0.0.1:0"), func(w http.ResponseWriter, request *http.Request) {
		for range 40 {
			time.Sleep(limit / 20)
			if _, _ = io.WriteString(w, "x"); request.URL.Path == "/stream" {
				w.(http.Flusher).Flush()
			}
		}
	})
	r := everythingTo(slow)
	r.prefix("/unlimited", config.Rule{Timeouts: config.Timeouts{Set: true}, Backends: []config.Backend{r.backend(1, slow)}})
	g := startGateway(t, r, func(o *dataplane.Options) { o.Limits.SilenceTimeout = limit })
	for path, want := range map[string]int{"/stream": 200, "/unlimited": 200, "/silent": 504} {
		if status, _ := g.get(path); status != want {
			t.Errorf("%s: status %d, want %d", path, status, want)
		}
	}
}
