package proxy

import (
	"cmp"
	"net/http"
	"time"

	"sluice.dev/sluice/dataplane/accesslog"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/metrics"
)

func (x *exchange) writeLog(ended *metrics.Exchange) {
	log := x.proxy.log
	if !log.Wants(x.status >= http.StatusBadRequest || x.reason != "" || x.seen.grpc.Code() > 0 || ended.Outcome.Stream > metrics.Closed) {
		return
	}
	e := newEntry(x.client, x.port, x.proxy.loop.Now()-x.began)
	if x.client.Scheme != "" {
		e.Client, e.Scheme, e.Request = cmp.Or(x.caller.IP, e.Client), cmp.Or(x.caller.Scheme, e.Scheme), x.seen.request
	}
	e.Status, e.GRPCStatus, e.Reason = int(ended.Outcome.Status), x.seen.grpc.Code(), x.loggedReason()
	e.Backend, e.RequestBytes, e.ResponseBytes = ended.Service.String(), x.requestBytes, x.responseBytes
	x.describeRouting(&e)
	x.describeAttempt(&e)
	log.Add(&e)
}

// newEntry has what the connection tells.
func newEntry(client *message.Client, port *config.Port, total time.Duration) accesslog.Entry {
	e := accesslog.Entry{
		Began: time.Now().Add(-total), Client: client.IP, Protocol: protocolOf(client, port), Scheme: client.Scheme,
		GRPCStatus: accesslog.Absent, Connect: accesslog.Absent, FirstByte: accesslog.Absent, Total: total,
	}
	if e.Host = client.ServerName; port != nil {
		e.Gateway = port.Gateway
	}
	return e
}

func protocolOf(client *message.Client, port *config.Port) string {
	switch {
	case client.HTTP2:
		return "HTTP/2"
	case client.Scheme != "":
		return "HTTP/1"
	case port != nil && port.Protocol == config.TLS:
		return "TLS"
	}
	return "TCP"
}

func (x *exchange) describeRouting(e *accesslog.Entry) {
	if x.listener != nil {
		e.Listener = x.listener.Name
	}
	if rule := x.rule; rule != nil {
		e.RouteKind, e.Route, e.Rule, e.RuleIndex = rule.Kind, rule.Route, rule.Name, rule.Index
	}
}

func (x *exchange) describeAttempt(e *accesslog.Entry) {
	if e.Attempts = int(x.seen.attempts); x.seen.endpoint != nil {
		e.Endpoint = x.seen.endpoint.Address()
	}
	if x.seen.connectedAt != 0 {
		e.Connect = x.seen.connectedAt - x.attemptBegan
	}
	if x.seen.respondedAt != 0 {
		e.FirstByte = x.seen.respondedAt - x.began
	}
}

// loggedReason also explains the answers that give the client no reason.
func (x *exchange) loggedReason() string {
	switch {
	case x.reason != "":
		return x.reason
	case x.seen.respondedAt != 0 || x.status == 0:
		return ""
	case x.status/100 == 3:
		return "redirected by the gateway"
	case x.status == http.StatusNoContent:
		return "CORS preflight"
	}
	return "answered by the gateway"
}
