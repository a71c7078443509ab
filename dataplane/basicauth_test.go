package dataplane_test

import (
	"encoding/base64"
	"net/http"
	"sync"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"sluice.dev/sluice/dataplane/config"
)

func bcryptOf(password string) string {
	return string(must(bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)))
}

func basicGuard() *config.Guard {
	return &config.Guard{Name: "basic", Basic: &config.BasicAuth{Realm: `the "back" office`, Users: map[string]string{"ann": bcryptOf("secret")}, UserHeader: "X-User"}}
}

func basicField(name, password string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func TestBasicAuthentication(t *testing.T) {
	forEachVersion(t, func(t *testing.T, d dialect) {
		w, ann := newWitness(t, http1, nil), basicField("ann", "secret")
		r := new(routes).toWitness("/", w, config.Rule{})
		g := d.start(t, r).guard(r, guardedBy(basicGuard()))
		for range 2 { // hashed, then remembered
			g.wantStatus(t, 200, g.requestFor("POST", "/", unsized("body"), ann, "X-User: root", "X_User: root"))
			got := w.next(t)
			if wantFields(t, got.Header, "X-User: ann", "X_User: ", "Authorization: "); got.body != "body" {
				t.Errorf("the backend got the body %q", got.body)
			}
		}
		for _, fields := range [][]string{
			nil, {basicField("ann", "wrong")}, {basicField("bob", "secret")}, {"Authorization: Basic !"}, {"Authorization: Bearer x"}, {ann, basicField("root", "")},
		} {
			wantFields(t, g.wantGet(t, 401, "/", fields...), `WWW-Authenticate: Basic realm="the \"back\" office", charset="UTF-8"`)
		}
		changed := basicGuard()
		changed.Basic.Users["ann"] = bcryptOf("another")
		g.guard(r, guardedBy(changed)).wantGet(t, 401, "/", ann)
		w.sawNothing(t)
	})
}

func TestCredentialsLastUntilEveryCheckHasSeenThem(t *testing.T) {
	w, ann := newWitness(t, http1, nil), basicField("ann", "secret")
	second, keeping := basicGuard(), basicGuard()
	second.Name, keeping.Basic.KeepCredentials = "second", true
	r := new(routes).toWitness("/both", w, config.Rule{Policy: guardedBy(basicGuard(), second)}).toWitness("/kept", w, config.Rule{Policy: guardedBy(keeping)})
	g := http1.startGuarded(t, r)
	g.wantGet(t, 200, "/both", ann)
	wantFields(t, w.next(t).Header, "X-User: ann", "Authorization: ")
	g.wantGet(t, 200, "/kept", ann, "Connection: X-User")
	wantFields(t, w.next(t).Header, "X-User: ann", ann)
}

func TestAPagesWorthOfFirstRequestsAllPass(t *testing.T) {
	g := h2c.startGuarded(t, new(routes).toWitness("/", newWitness(t, http1, nil), config.Rule{Policy: guardedBy(basicGuard())}))
	var requests sync.WaitGroup
	for range 50 {
		requests.Go(func() {
			if status, body := fetch(t, g.client, g.requestFor("GET", "/", nil, basicField("ann", "secret"))); status != http.StatusOK {
				t.Errorf("got %d %q", status, body)
			}
		})
	}
	requests.Wait()
}

func TestOnlyOurOwnPreflightAnswerNeedsNoCredentials(t *testing.T) {
	w, policy := newWitness(t, http1, nil), guardedBy(basicGuard())
	r := new(routes).toWitness("/plain", w, config.Rule{Policy: policy})
	r.toWitness("/cors", w, config.Rule{Policy: policy, Filters: config.Filters{CORS: &config.CORS{Origins: []string{"*"}}}})
	g, origin, asks := http1.startGuarded(t, r), "Origin: https://app.example", "Access-Control-Request-Method: PUT"
	g.wantStatus(t, 204, g.requestFor("OPTIONS", "/cors", nil, origin, asks))
	g.wantStatus(t, 401, g.requestFor("OPTIONS", "/cors", nil, origin))
	g.wantStatus(t, 401, g.requestFor("OPTIONS", "/plain", nil, origin, asks))
	wantFields(t, g.wantGet(t, 401, "/cors", origin), "Access-Control-Allow-Origin: https://app.example")
	w.sawNothing(t)
}
