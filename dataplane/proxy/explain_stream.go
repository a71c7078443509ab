package proxy

import (
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// RehearseStream follows a connection or a UDP flow that a listener passes on unread.
// The endings have reasons but no responses, as a refusal only closes it.
func (s *Stage) RehearseStream(port *config.Port, listener *config.Listener, client message.Client) Rehearsal {
	x := &exchange{proxy: &Proxy{rehearsing: true}}
	x.port, x.listener, x.rule = port, listener, StreamRule(listener, client.ServerName)
	x.client, x.request, x.terminated = &client, &streamHead, listener.TLS != nil
	r := Rehearsal{Caller: client.Remote.Addr(), Listener: listener, Rule: x.rule}
	r.judge(x.policies())
	if x.rule == nil {
		r.Endings = []Ending{{Reason: "no usable route matches"}}
	} else if failure := x.streamRefusal(); failure != nil {
		r.Endings = []Ending{{Reason: failure.Reason}}
	} else {
		r.Endings = s.streamEndings(x)
	}
	return r
}

func (s *Stage) streamEndings(x *exchange) (endings []Ending) {
	if x.proxy.pickBackend(x.rule.Backends) == nil {
		return []Ending{{Reason: noBackend.Reason}}
	}
	for i := range x.rule.Backends {
		e := Ending{Backend: &x.rule.Backends[i]}
		switch x.service = s.vacant.Get(e.Backend.Service); {
		case x.service == nil:
			e.Reason = invalidBackend.Reason
		case !s.hasEndpoints(e.Backend):
			e.Reason = noEndpoint.Reason
		default:
			e.Request, e.Transport = &streamHead, x.need(false).Transport
		}
		endings = append(endings, e)
	}
	return endings
}

func (s *Stage) hasEndpoints(backend *config.Backend) bool {
	return len(s.snapshot.Services.Get(backend.Service).Endpoints) > 0
}

// Verdict is what one guard says to the caller's address.
type Verdict struct {
	*config.Guard
	Refused bool
}

func (r *Rehearsal) judge(both policies) {
	r.Limits = both.limits()
	for guard := range both.guards() {
		r.Verdicts = append(r.Verdicts, Verdict{guard, guardRefusal(guard, r.Caller) != nil})
	}
}
