package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/proxy"
)

func (v *visit) describeEndings(d *Visit) {
	d.Outcome = Closed
	if v.Endings[0].Response != nil {
		d.Outcome = Answered
	}
	if first := v.Endings[0]; first.Backend == nil {
		d.Answer = answerOf(first)
		if d.Summary = d.Answer.String(); first.Authenticated {
			d.Summary = ifAuthenticated + ", " + d.Summary
		}
		return
	}
	for _, ending := range v.Endings {
		b := v.backend(ending)
		if d.Backends = append(d.Backends, b); b.Percent > 0 && b.Answer == nil {
			d.Outcome = Forwarded
		}
	}
	d.Summary, d.Mirrors, d.Settings = summarise(d), mirrorsOf(&v.Rule.Filters), v.settings()
}

const ifAuthenticated = "if authenticated"

func summarise(d *Visit) string {
	var parts []string
	someOpen := slices.ContainsFunc(d.Backends, func(b Backend) bool { return b.Percent > 0 && !b.Authenticated })
	for _, b := range d.Backends {
		fate := "forwarded to " + b.Service
		if b.Answer != nil {
			fate = b.Answer.String()
		}
		if b.Authenticated && someOpen {
			fate += " " + ifAuthenticated
		}
		if b.Percent == 100 {
			parts = append(parts, fate)
		} else if b.Percent > 0 {
			parts = append(parts, fmt.Sprintf("%.4g%% %s", b.Percent, fate))
		}
	}
	if someOpen {
		return list(parts)
	}
	return ifAuthenticated + ", " + list(parts)
}

func (v *visit) backend(ending proxy.Ending) Backend {
	source := ending.Backend
	b := Backend{Service: source.Service.String(), Weight: source.Weight, Percent: v.percent(source), Authenticated: ending.Authenticated}
	b.Endpoints, b.MoreEndpoints = bounded(v.endpoints(source), maxEndpoints)
	if ending.Request == nil {
		b.Answer = answerOf(ending)
		return b
	}
	if !v.stream {
		b.Request, b.ResponseHeaders, b.Mirrors = requestOf(ending.Request), headersOf(ending.Response), mirrorsOf(&source.Filters)
		b.Protocol = [...]string{config.AnyVersion: "HTTP/2 or HTTP/1.1", config.HTTP1: "HTTP/1.1", config.HTTP2: "HTTP/2"}[ending.Transport.Version]
	}
	if tls := ending.Transport.TLS; tls != nil {
		b.Protocol = cmp.Or(b.Protocol, "TCP") + " under TLS to " + tls.ServerName
	}
	return b
}

func (v *visit) percent(backend *config.Backend) float64 {
	var total float64
	for _, b := range v.Rule.Backends {
		total += float64(b.Weight)
	}
	switch v.Pinned {
	case nil:
		return 100 * float64(backend.Weight) / total
	case backend:
		return 100
	}
	return 0
}

func (v *visit) endpoints(backend *config.Backend) (addresses []string) {
	if backend == v.Pinned {
		return []string{v.Endpoint.String()}
	}
	if service := v.site.Snapshot().Services.Get(backend.Service); service != nil {
		for _, e := range service.Endpoints {
			addresses = append(addresses, e.Address.String())
		}
	}
	return addresses
}

func answerOf(ending proxy.Ending) *Answer {
	if ending.Response == nil {
		return &Answer{Reason: ending.Reason}
	}
	ending.Response.Remove("Date")
	return &Answer{ending.Response.Status, ending.Reason, headersOf(ending.Response)}
}

func (a *Answer) String() string {
	if a.Status == 0 {
		return "closed: " + a.Reason
	}
	text := fmt.Sprint(a.Status, " ", http.StatusText(a.Status))
	for _, h := range a.Headers {
		switch h.Name {
		case "Location":
			text += " to " + h.Value
		case "Grpc-Status":
			text = "gRPC status " + h.Value
		}
	}
	if a.Status == http.StatusNoContent {
		return text + ": the gateway answers this CORS preflight"
	}
	return strings.TrimSuffix(text+": "+a.Reason, ": ")
}

// requestOf adds the fields that a codec writes from what the client's own meant.
func requestOf(h *message.Head) *Request {
	r := &Request{h.Method, h.Path + h.Query, h.Host, headersOf(h)}
	if h.Upgrade {
		r.Headers = append(r.Headers, Header{"Upgrade", "websocket"})
	} else if h.AcceptsTrailers {
		r.Headers = append(r.Headers, Header{"TE", "trailers"})
	}
	if h.Length >= 0 {
		r.Headers = append(r.Headers, Header{"Content-Length", strconv.FormatInt(h.Length, 10)})
	}
	return r
}

func headersOf(h *message.Head) (headers []Header) {
	for _, field := range h.Fields {
		if field.Kind.Forwarded() {
			headers = append(headers, Header{field.Name, field.Value})
		}
	}
	return headers
}

func mirrorsOf(filters *config.Filters) (mirrors []Mirror) {
	for _, m := range filters.Mirrors {
		mirrors = append(mirrors, Mirror{m.Service.String(), 100 * float64(m.Numerator) / float64(max(m.Denominator, 1))})
	}
	return mirrors
}
