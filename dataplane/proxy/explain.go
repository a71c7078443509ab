package proxy

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"sync/atomic"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/upstream"
	"sluice.dev/sluice/matcher"
	"sluice.dev/sluice/matcher/cow"
)

// Stage runs real exchanges against a snapshot whose Services have lost their
// endpoints. Nothing can be dialled, and a request that would be forwarded stops, with
// every filter applied, at the answer that there is no endpoint.
type Stage struct {
	snapshot *config.Snapshot
	vacant   upstream.Services
}

// NewStage prepares for any number of rehearsals.
func NewStage(snapshot *config.Snapshot) *Stage {
	vacant := map[config.ServiceKey]*config.Service{}
	for key, service := range snapshot.Services.All() {
		vacant[key] = &config.Service{Version: service.Version, TLS: service.TLS}
	}
	services, _ := upstream.NewCatalog(1).Update(cow.From(vacant))
	return &Stage{snapshot, services}
}

// Rehearsal is what would become of a request or a connection.
type Rehearsal struct {
	Caller netip.Addr
	// Seen is what rules are matched against. It is nil if the request is malformed.
	Seen     *matcher.Request
	Listener *config.Listener
	Rule     *config.Rule
	Verdicts []Verdict
	Limits   config.ExchangeLimits
	// Ambiguity says why a path has more than one reading, if it is refused for that.
	Ambiguity string
	// Endings has one for each of the rule's backends, or one with no Backend if
	// none is reached.
	Endings []Ending
	// Pinned is the backend that the request's session token names, with its endpoint.
	Pinned   *config.Backend
	Endpoint netip.AddrPort
}

// Ending is one way for an exchange to go.
type Ending struct {
	Backend *config.Backend
	// Request is as the backend gets it, over Transport. It is nil if we answer.
	Request   *message.Head
	Transport upstream.Transport
	// Response is our answer, or else holds what filters add to the backend's.
	Response *message.Head
	Reason   string
	// Authenticated says that the request was taken to pass authentication on its way.
	Authenticated bool
}

// Rehearse takes the text of an HTTP/1.1 head that a client sends to a port.
func (s *Stage) Rehearse(port *config.Port, client message.Client, text []byte) (r Rehearsal, err error) {
	err = readHead(text, headLimits(port), func(l *loop.Loop, head *message.Head, refusal message.Failure) {
		if refusal.Failed() {
			r.Endings = []Ending{{Response: &message.Head{Status: refusal.Status}, Reason: refusal.Reason}}
			return
		}
		a := s.newActor(l, port, client)
		a.head = head
		r = a.rehearse()
	})
	return r, err
}

func headLimits(port *config.Port) *config.Limits {
	limits := config.DefaultLimits()
	if p := port.Policy; p != nil {
		limits.HeadBytes, limits.HeadFields = cmp.Or(p.HeadBytes, limits.HeadBytes), cmp.Or(p.HeadFields, limits.HeadFields)
	}
	return &limits
}

// actor plays the client of one exchange after another.
type actor struct {
	upstream.Pending // for the parts of a Stream that it has no use for

	*Stage
	proxy  *Proxy
	port   *config.Port
	client message.Client
	head   *message.Head

	exchange *exchange
	last     progress // of the exchange, when it answered
	policies policies // the same
	ending   Ending
}

func (s *Stage) newActor(l *loop.Loop, port *config.Port, client message.Client) *actor {
	var routing atomic.Pointer[Routing]
	routing.Store(NewRouting([]*config.Port{port}, s.vacant))
	p := New(&upstream.Dialer{Loop: l, Limits: config.DefaultLimits()}, &routing, new(Shared))
	p.rehearsing = true
	return &actor{Stage: s, proxy: p, port: port, client: client}
}

func (a *actor) rehearse() Rehearsal {
	first := a.play(nil)
	r := Rehearsal{Caller: a.last.caller.Addr, Listener: a.last.listener, Rule: a.last.rule}
	r.judge(a.policies)
	r.Seen, r.Ambiguity = a.rematch()
	if first.Backend == nil || r.Rule.Filters.Redirect != nil {
		first.Backend = nil // authentication picks one early
		r.Endings = []Ending{first}
		return r
	}
	for i := range r.Rule.Backends {
		r.Endings = append(r.Endings, a.play(&r.Rule.Backends[i]))
	}
	r.Pinned, r.Endpoint = a.pinned(r.Rule)
	return r
}

// begin returns an exchange that has a copy of the request, and has done nothing.
func (a *actor) begin() *exchange {
	x := a.proxy.newExchange(a, &a.client)
	x.port, x.request, x.requestEnded = a.port, new(message.Head), a.head.End
	x.request.CopyRequest(a.head)
	x.request.Upgrade = a.head.Upgrade
	return x
}

// play runs an exchange to its end. If it gets as far as a backend, it takes the given one.
func (a *actor) play(backend *config.Backend) Ending {
	a.exchange = a.begin()
	a.exchange.backend = backend
	a.exchange.route()
	a.ending.Authenticated = a.last.checksBegun > 0
	return a.ending
}

// WriteHead takes the exchange's answer.
func (a *actor) WriteHead(h *message.Head) {
	x := a.exchange
	a.last, a.policies = x.progress, x.policies()
	if x.reason != noEndpoint.Reason || !a.hasEndpoints(x.backend) {
		a.ending = Ending{Backend: x.backend, Response: &message.Head{Status: h.Status, Fields: message.CloneFields(h.Fields)}, Reason: x.reason}
		return
	}
	a.ending = Ending{Backend: x.backend, Request: x.request, Transport: x.need(false).Transport, Response: new(message.Head)}
	x.filterResponse(a.ending.Response)
}

// rematch stops before any filter has changed the request.
func (a *actor) rematch() (seen *matcher.Request, ambiguity string) {
	x := a.begin()
	x.identify()
	if x.match() == &ambiguousPath {
		ambiguity = x.ambiguity()
	}
	var scratch matcher.Scratch
	seen = &matcher.Request{Host: scratch.Host(x.request.Host), Method: x.request.Method, Query: strings.TrimPrefix(x.request.Query, "?"), Headers: x.request}
	_, seen.Path = scratch.Path(x.request.Path)
	return seen, ambiguity
}

func (x *exchange) ambiguity() string {
	if reading, _ := x.evasion(); reading != "" {
		return fmt.Sprintf("a backend could read the path as %q, which has stricter checks", reading)
	}
	return `the host has protected rules, and a backend could find ".." in the path, or read it in too many ways to check`
}

// pinned looks for the request's session among the real endpoints.
func (a *actor) pinned(rule *config.Rule) (*config.Backend, netip.AddrPort) {
	wanted := map[config.ServiceKey]*config.Service{}
	for _, backend := range rule.Backends {
		if service := a.snapshot.Services.Get(backend.Service); service != nil {
			wanted[backend.Service] = service
		}
	}
	services, _ := upstream.NewCatalog(1).Update(cow.From(wanted))
	x := a.begin()
	x.rule = rule
	if x.findSession(services); x.pinned == nil {
		return nil, netip.AddrPort{}
	}
	return x.backend, x.pinned.Address()
}
