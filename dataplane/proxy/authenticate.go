package proxy

import (
	"iter"
	"net/http"
	"strconv"
	"time"

	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// passwordPatience is how long a request may wait for its turn to be hashed.
const passwordPatience = 15 * time.Second

var (
	noCredentials    = message.Failure{Status: http.StatusUnauthorized, Reason: "a name and password are required"}
	wrongCredentials = message.Failure{Status: http.StatusUnauthorized, Reason: "the name or password is wrong"}
	passwordsBusy    = message.Failure{Status: http.StatusServiceUnavailable, Reason: "too many passwords are waiting to be checked"}
)

// check is one step of authentication: a guard's passwords, or else a server.
type check struct {
	basic    *config.Guard
	external *config.ExternalAuth
}

func (x *exchange) checks() iter.Seq[check] {
	return func(yield func(check) bool) {
		for guard := range x.policies().guards() {
			if guard.Basic != nil && !yield(check{basic: guard}) || guard.External != nil && !yield(check{external: guard.External}) {
				return
			}
		}
		if auth := x.rule.Filters.ExternalAuth; auth != nil && !yield(check{external: auth}) {
			return
		}
		if x.backend != nil && x.backend.Filters.ExternalAuth != nil {
			yield(check{external: x.backend.Filters.ExternalAuth})
		}
	}
}

// authenticate makes a backend's check before the rule's filters too, so that its server
// sees the URL that the client asked for, and no mirror gets a request that it refuses.
func (x *exchange) authenticate() {
	x.findSession(x.services)
	if !x.policies().authenticate() && !x.rule.HasAuthFilter() {
		x.forward()
		return
	}
	if x.backend == nil {
		x.backend = x.proxy.pickBackend(x.rule.Backends)
	}
	cors := x.rule.Filters.CORS
	if cors == nil && x.backend != nil {
		cors = x.backend.Filters.CORS
	}
	// A browser sends a preflight no credentials, and our answer reveals only the filter.
	if cors == nil || !x.answersPreflight(cors) {
		x.checkNext()
	}
}

// checkNext begins the first check that is left, which calls it again if it passes.
func (x *exchange) checkNext() {
	switch next := x.takeCheck(); {
	case next.basic != nil:
		x.checkPassword(next.basic)
	case next.external != nil:
		x.askServer(next.external)
	default:
		if x.spentCredentials { // only now, as a later check may have needed them
			x.request.Remove("Authorization")
		}
		x.forward()
	}
}

func (x *exchange) takeCheck() check {
	skip := x.checksBegun
	for next := range x.checks() {
		if skip--; skip < 0 {
			x.checksBegun++
			return next
		}
	}
	return check{}
}

func (x *exchange) checkPassword(guard *config.Guard) {
	var credentials access.Credentials
	switch {
	case x.proxy.rehearsing:
		x.spentCredentials = x.spentCredentials || !guard.Basic.KeepCredentials
		x.checkNext()
	case !credentials.Read(x.request):
		x.challenge(guard.Basic, noCredentials)
	case x.proxy.shared.passwords.Remembers(guard.Basic.Users, &credentials):
		x.admitUser(guard.Basic, credentials.Name())
	default:
		x.awaitHash(guard.Basic, &access.Check{Guard: guard.Name, Client: x.caller.Addr, Users: guard.Basic.Users, Credentials: credentials})
	}
}

func (x *exchange) awaitHash(basic *config.BasicAuth, check *access.Check) {
	l, p := x.proxy.loop, x.pause()
	p.cancel = check.Cancel
	p.expireAfter(passwordPatience, &passwordsBusy)
	check.Done = func(matched bool) {
		next := func() { x.challenge(basic, wrongCredentials) }
		if matched {
			next = func() { x.admitUser(basic, check.Credentials.Name()) }
		}
		l.Post(func() { p.resolve(next) })
	}
	if !x.proxy.shared.passwords.Submit(check) {
		x.fail(passwordsBusy)
	}
}

func (x *exchange) admitUser(basic *config.BasicAuth, name []byte) {
	if basic.UserHeader != "" {
		x.request.Remove(basic.UserHeader) // a broader check's
		x.request.Add(basic.UserHeader, x.request.Keep(name), message.KindOf(basic.UserHeader))
	}
	x.spentCredentials = x.spentCredentials || !basic.KeepCredentials
	x.checkNext()
}

func (x *exchange) challenge(basic *config.BasicAuth, failure message.Failure) {
	h := x.proxy.answers.head(failure.Status)
	h.Add("WWW-Authenticate", h.Join("Basic realm=", strconv.Quote(basic.Realm), `, charset="UTF-8"`), message.EndToEnd)
	x.answer(h, failure.Reason)
}
