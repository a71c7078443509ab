package dataplane_test

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

func (r *routes) authServer(w *witness) *config.ExternalAuth {
	return &config.ExternalAuth{Service: r.backend(1, w.address).Service, Timeout: patience}
}

func authenticatedBy(auth *config.ExternalAuth) config.Rule {
	return config.Rule{Policy: guardedBy(&config.Guard{External: auth})}
}

// repliesWith takes a status, a body and fields as "Name: value".
func repliesWith(status int, body string, fields ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, field := range fields {
			name, value, _ := strings.Cut(field, ": ")
			w.Header().Add(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// authRig has one rule, whose backend and authentication server are both witnesses.
type authRig struct {
	*gateway
	server, app *witness
}

func startAuthRig(t *testing.T, d dialect, respond http.HandlerFunc, adjust func(*config.ExternalAuth)) authRig {
	server, app, r := newWitness(t, d, respond), newWitness(t, d, nil), &routes{}
	auth := r.authServer(server)
	if adjust != nil {
		adjust(auth)
	}
	return authRig{d.startGuarded(t, d.spokenBy(r.toWitness("/", app, authenticatedBy(auth)))), server, app}
}

func TestAnApproval(t *testing.T) {
	for _, d := range dialects {
		t.Run(d.name, func(t *testing.T) {
			g := startAuthRig(t, d, repliesWith(200, "ok", "X-User: ann", "X-Other: 1", "Set-Cookie: a=1", "Set-Cookie: b=2"), func(a *config.ExternalAuth) {
				a.Path, a.RequestHeaders = "/check/", []string{"Cookie", "X-User", "X-Original-URL"}
				a.ResponseHeaders = []string{"X-User", "X-Groups", "Authorization", "Content-Length"}
			})
			body := strings.Repeat("x", 1<<20)
			header, _ := g.wantStatus(t, 200, g.requestFor("POST", "/a/../b?c=d", strings.NewReader(body),
				"Authorization: Bearer t", "Cookie: s=1", "X-Private: 1", "X-User: root", "x_groups: root", "X-Original-URL: /public", "X-Forwarded-Uri: /public"))
			wantFields(t, header, "Set-Cookie: a=1|b=2", "X-User: ")
			asked := g.server.next(t)
			wantFields(t, asked.Header, "Authorization: Bearer t", "Cookie: s=1", "X-Private: ", "X-User: ", "Content-Length: 0",
				"X-Forwarded-Method: POST", "X-Forwarded-Uri: /b?c=d", "X-Forwarded-Host: "+g.address.String(), "X-Forwarded-Proto: "+g.scheme,
				"X-Forwarded-For: 127.0.0.1", "X-Original-URL: "+g.url("/b?c=d"))
			if got := asked.Method + " " + asked.Host + asked.RequestURI; got != "POST "+g.address.String()+"/check/b?c=d" {
				t.Errorf("the server was asked %s", got)
			}
			got := g.app.next(t)
			if wantFields(t, got.Header, "X-User: ann", "X_Groups: ", "X-Other: ", "Authorization: Bearer t", "X-Private: 1"); got.body != body {
				t.Errorf("the backend got %d bytes", len(got.body))
			}
		})
	}
}

func TestAnApprovalWithNoListOfHeaders(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		g := startAuthRig(t, d, repliesWith(200, "ok", "X-Role: guest", "Content-Type: text/html", "X-Envoy-Auth-Headers-To-Remove: X-Token"), nil)
		request := g.requestFor("POST", "/", unsized("{}"),
			"Content-Type: application/json", "X_Role: root", "X-Token: t", "Remote-User: root", "X-Auth-Request-Email: root", "x_auth_request.user: root")
		request.Trailer = http.Header{"X-Role": {"root"}, "Remote_user": {"root"}, "X-Sum": {"1"}}
		g.wantStatus(t, 200, request)
		got := g.app.next(t)
		wantFields(t, got.Header, "X-Role: guest", "X_Role: ", "Content-Type: application/json", "X-Token: ", "Remote-User: ", "X-Auth-Request-Email: ", "x_auth_request.user: ")
		wantFields(t, got.Trailer, "X-Role: ", "Remote_user: ", "X-Sum: 1")
	})
}

func TestDenials(t *testing.T) {
	for name, c := range map[string]struct {
		reply  http.HandlerFunc
		status int
		body   string
		fields []string
	}{
		"challenge": {repliesWith(401, "{}", "WWW-Authenticate: Bearer", "Content-Type: a/b"), 401, "{}", []string{"WWW-Authenticate: Bearer", "Content-Type: a/b"}},
		"redirect":  {repliesWith(302, "", "Location: /login", "Set-Cookie: a=1"), 302, "refused", []string{"Location: /login", "Set-Cookie: a=1"}},
		"huge":      {repliesWith(403, strings.Repeat("x", 1<<20), "Content-Encoding: br"), 403, "refused", []string{"Content-Encoding: "}},
		"not 200":   {repliesWith(202, ""), 403, "refused", nil},
		"error":     {repliesWith(500, "trace"), 503, "failed", nil},
		"hangs up":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 503, "did not answer", nil},
		"cut short": {repliesWith(200, "o", "Content-Length: 2"), 503, "did not answer", nil},
	} {
		t.Run(name, func(t *testing.T) {
			forEachVersion(t, func(t *testing.T, d dialect) {
				g := startAuthRig(t, d, c.reply, nil)
				for range 2 {
					header, body := g.wantStatus(t, c.status, g.requestFor("POST", "/", unsized("body")))
					if wantFields(t, header, c.fields...); !strings.Contains(body, c.body) {
						t.Errorf("got the body %.100q", body)
					}
				}
				g.app.sawNothing(t)
			})
		})
	}
}

func TestAnAbsentServerOpensNothing(t *testing.T) {
	app, r := newWitness(t, http1, nil), &routes{}
	cases := map[string]*config.ExternalAuth{
		"is invalid":           {Timeout: patience},
		"no ready endpoint":    {Service: r.backend(1).Service, Timeout: patience},
		"did not answer":       {Service: r.backend(1, unusedAddress(t)).Service, Timeout: patience, GRPC: true},
		"timeout was exceeded": {Service: r.backend(1, addressOf(listenOn(t, "127.0.0.1:0"))).Service, Timeout: 10 * time.Millisecond},
	}
	for reason, auth := range cases {
		r.toWitness("/"+url.PathEscape(reason), app, authenticatedBy(auth))
	}
	g := http1.startGuarded(t, r)
	for reason := range cases {
		if status, body := g.get("/" + url.PathEscape(reason)); status < 500 || !strings.Contains(body, reason) {
			t.Errorf("%s: got %d %q", reason, status, body)
		}
	}
	app.sawNothing(t)
}

func TestBrowsersAreSentToSignIn(t *testing.T) {
	g := startAuthRig(t, http1, func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet && request.RequestURI == "/auth?group=a" && request.Header.Get("Cookie") != "" {
			w.WriteHeader(http.StatusAccepted)
		} else {
			repliesWith(401, "no", "Set-Cookie: s=")(w, request)
		}
	}, func(a *config.ExternalAuth) {
		a.Path, a.FixedPath, a.RequestHeaders, a.SignIn, a.ReturnParameter = "/auth?group=a", true, []string{"Cookie"}, "/start?x=1", "rd"
	})
	const target = "/a%20b?c=d&rd=e"
	wantFields(t, g.wantGet(t, 302, target, "Accept: text/html,*/*"), "Location: /start?x=1&rd="+url.QueryEscape(g.url(target)), "Set-Cookie: s=")
	g.wantGet(t, 401, target, "Accept: application/json")
	g.wantStatus(t, 401, g.requestFor("POST", target, nil, "Accept: text/html"))
	g.wantStatus(t, 200, g.requestFor("POST", target, nil, "Cookie: s=1"))
}

func TestTheServerCanBeShownTheBody(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		body := strings.Repeat("x", 65535)
		g := startAuthRig(t, d, nil, func(a *config.ExternalAuth) { a.BodyBytes = len(body) })
		g.client.Transport.(*http.Transport).ExpectContinueTimeout = 2 * patience
		for _, request := range []*http.Request{
			g.requestFor("PUT", "/", unsized(body)), g.requestFor("PUT", "/", strings.NewReader(body), "Expect: 100-continue"),
		} {
			g.wantStatus(t, 200, request)
			if asked, got := g.server.next(t), g.app.next(t); asked.body != body || asked.ContentLength != 65535 || got.body != body {
				t.Errorf("the server got %d bytes and the backend %d", len(asked.body), len(got.body))
			}
		}
		g.wantStatus(t, 413, g.requestFor("PUT", "/", unsized(body+"x")))
		g.wantStatus(t, 413, g.requestFor("PUT", "/", strings.NewReader(body+"x")))
		g.server.sawNothing(t)
		g.wantGet(t, 200, "/")
	})
}

func TestAuthenticationFiltersComeBeforeMirrors(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		app, mirror, r := newWitness(t, http1, nil), newWitness(t, http1, nil), &routes{}
		first := r.authServer(newWitness(t, http1, repliesWith(200, "", "X-First: 1")))
		first.BodyBytes = 100
		for path, status := range map[string]int{"/yes": 200, "/no": 403} {
			to := r.backend(1, app.address)
			to.Filters.ExternalAuth = r.authServer(newWitness(t, http1, repliesWith(status, "", "X-Second: 2")))
			mirrors := []config.Mirror{{Service: r.backend(1, mirror.address).Service, Numerator: 1, Denominator: 1}}
			r.prefix(path, config.Rule{Filters: config.Filters{ExternalAuth: first, Mirrors: mirrors}, Backends: []config.Backend{to}})
		}
		g := d.startGuarded(t, r)
		g.wantStatus(t, 403, g.requestFor("POST", "/no", unsized("refused")))
		g.wantStatus(t, 200, g.requestFor("POST", "/yes", unsized("body")))
		for _, got := range []sighting{app.next(t), mirror.next(t)} {
			if wantFields(t, got.Header, "X-First: 1", "X-Second: 2"); got.body != "body" {
				t.Errorf("got the body %q", got.body)
			}
		}
	})
}

func TestAWebSocketIsAuthenticatedOnce(t *testing.T) {
	listener, server, r := listenOn(t, "127.0.0.1:0"), newWitness(t, http1, nil), &routes{}
	auth := r.authServer(server)
	auth.ResponseHeaders, auth.BodyBytes = []string{"X-User"}, 1
	rule := authenticatedBy(auth)
	rule.Backends = []config.Backend{r.backend(1, addressOf(listener))}
	openTunnel.then(client.sends("ping"), backend.gets("ping")).play(t, http1.startGuarded(t, r.prefix("/", rule)), listener, 0)
	wantFields(t, server.next(t).Header, "Upgrade: ")
	server.sawNothing(t)
}

func TestAClientThatLeavesEndsTheCall(t *testing.T) {
	left := make(chan struct{}, 1)
	g := startAuthRig(t, h2c, func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/slow" {
			<-request.Context().Done()
			left <- struct{}{}
		}
	}, nil)
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		<-g.server.seen
		leave()
	}()
	if response, err := g.client.Do(g.requestFor("GET", "/slow", nil).WithContext(ctx)); err == nil {
		response.Body.Close()
		t.Fatalf("got %s", response.Status)
	}
	eventually(t, "the server's request is cancelled", func() bool { return len(left) == 1 })
	g.app.sawNothing(t)
	g.wantGet(t, 200, "/")
}

func TestADrainWaitsForAVerdict(t *testing.T) {
	decide := make(chan struct{})
	g := startAuthRig(t, http1, func(http.ResponseWriter, *http.Request) { <-decide }, nil)
	stopped := make(chan error, 1)
	go func() {
		<-g.server.seen
		time.AfterFunc(50*time.Millisecond, func() { close(decide) })
		stopped <- g.Shutdown(t.Context())
	}()
	g.wantGet(t, 200, "/")
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestTheBodyWaitsWithTheClient(t *testing.T) {
	r := &routes{}
	auth := &config.ExternalAuth{Service: r.backend(1, addressOf(listenOn(t, "127.0.0.1:0"))).Service, Timeout: patience}
	conn := http1.startGuarded(t, r.toWitness("/", newWitness(t, http1, nil), authenticatedBy(auth))).dial()
	must(io.WriteString(conn, "PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000000\r\n\r\n"))
	_ = conn.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
	if n, err := conn.Write(make([]byte, 48<<20)); err == nil {
		t.Errorf("the gateway took %d bytes", n)
	}
}

func TestAnIdentityHeaderCannotChooseTheRule(t *testing.T) {
	w, r := newWitness(t, http1, nil), &routes{}
	identity := &config.Policy{IdentityHeaders: []string{"X-User"}}
	r.toWitness("/admin", w, config.Rule{Policy: guardedBy(basicGuard())}).toWitness("/open", w, config.Rule{Policy: identity}).toWitness("/", w, config.Rule{})
	r.toWitness("/admin", w, config.Rule{Policy: identity}).entries[3].Match.Headers = []matcher.Condition{{Name: "X-User", Value: "root"}}
	g := http1.startGuarded(t, r)
	g.wantGet(t, 401, "/admin", "X-User: root")
	g.wantGet(t, 401, "/admin", "X-User: root", "Connection: X-User")
	g.wantGet(t, 400, "/admin;x", "X-User: root")
	g.wantGet(t, 200, "/open", "X_USER: root")
	wantFields(t, w.next(t).Header, "X_User: ")
}
