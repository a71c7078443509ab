package access

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// MaxReply is how much is read of the body of an authentication server's reply.
const MaxReply = 64 << 10

// Question is a request that an authentication server is to judge.
type Question struct {
	Auth          *config.ExternalAuth
	Request       *message.Head
	Body          []byte
	Client, Local netip.AddrPort
	Scheme        string
	HTTP2         bool
}

// Reply is the server's response. It owns its strings.
type Reply struct {
	Status int
	Fields []message.Field // trailers too, under gRPC
	Body   []byte
	Cut    bool // the body was longer than MaxReply
}

// Verdict is what a Reply means, whichever protocol it came by.
type Verdict struct {
	Allowed bool

	// ToClient go in the denial, or are added to the backend's response.
	ToClient []message.Field
	// Status and Body are a denial's.
	Status int
	Body   []byte

	// The rest are an approval's changes to the request.
	toBackend                 []message.Field
	remove, removedParameters []string
	parameters                url.Values
}

// Write makes h the request to the server, and returns its body.
func (q *Question) Write(h *message.Head) (body []byte, err error) {
	h.Reset()
	if q.Auth.GRPC {
		body, err = q.writeGRPC(h)
	} else {
		body = q.writeHTTP(h)
	}
	h.Length, h.End = int64(len(body)), len(body) == 0
	return body, err
}

// Judge returns nil for a reply that neither allows nor denies.
func (q *Question) Judge(reply *Reply) *Verdict {
	judge := q.judgeHTTP
	if q.Auth.GRPC {
		judge = judgeGRPC
	}
	v := judge(reply)
	if v != nil && v.Status == http.StatusUnauthorized && q.Auth.SignIn != "" && isNavigation(q.Request) {
		q.sendToSignIn(v)
	}
	return v
}

// denial keeps a refusal from looking like success.
func denial(status int, fields []message.Field, body []byte) *Verdict {
	if status < http.StatusMultipleChoices || status == http.StatusNotModified || status > 599 {
		status = http.StatusForbidden
	}
	return &Verdict{Status: status, Body: body, ToClient: keep(fields, func(f message.Field) bool { return !f.Is("date") })}
}

// keep copies the wanted fields, but none that bears on a connection or on framing.
func keep(fields []message.Field, wanted func(message.Field) bool) []message.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f message.Field) bool {
		return f.Kind > message.Identity || f.Is("trailer") || !wanted(f)
	})
}

func anyField(message.Field) bool { return true }

func isCookie(f message.Field) bool { return f.Is("set-cookie") }

func describesBody(f message.Field) bool { return Names([]string{"Content-*"}, f.Name) }

// isNavigation tells a browser that is loading a page from a script, which cannot sign in.
func isNavigation(request *message.Head) bool {
	return (request.Method == http.MethodGet || request.Method == http.MethodHead) && strings.Contains(request.Value("accept"), "text/html")
}

func (q *Question) sendToSignIn(v *Verdict) {
	location, fragment, hasFragment := strings.Cut(q.Auth.SignIn, "#")
	if q.Auth.ReturnParameter != "" {
		separator := "?"
		if strings.Contains(location, "?") {
			separator = "&"
		}
		location += separator + url.Values{q.Auth.ReturnParameter: {q.url()}}.Encode()
	}
	if hasFragment {
		location += "#" + fragment
	}
	v.Status, v.Body = http.StatusFound, nil
	v.ToClient = append(keep(v.ToClient, isCookie), message.Field{Name: "Location", Value: location}, message.Field{Name: "Cache-Control", Value: "no-store"})
}

func (q *Question) target() string { return q.Request.Path + q.Request.Query }

func (q *Question) url() string { return q.Scheme + "://" + q.Request.Host + q.target() }

// forwarded describes the request as forward-authentication servers expect. They decide by
// these fields, so none is ever copied from the client.
func (q *Question) forwarded() []message.Field {
	field := func(name, value string) message.Field {
		return message.Field{Name: name, Value: strings.Clone(value), Kind: message.Identity}
	}
	client := q.Client.Addr().String()
	return []message.Field{
		field("X-Forwarded-Method", q.Request.Method), field("X-Forwarded-Proto", q.Scheme),
		field("X-Forwarded-Host", q.Request.Host), field("X-Forwarded-Uri", q.target()),
		field("X-Forwarded-For", client), field("X-Real-IP", client),
		field("X-Original-Method", q.Request.Method), field("X-Original-URI", q.target()), field("X-Original-URL", q.url()),
	}
}

// shown returns the fields that the server sees: the client's that are wanted, then ours.
func (q *Question) shown(wanted func(message.Field) bool) []message.Field {
	ours := q.forwarded()
	theirs := keep(q.Request.Fields, func(f message.Field) bool { return wanted(f) && !message.HasSpelling(ours, f.Name) })
	return append(message.CloneFields(theirs), ours...)
}

// Sets reports whether an approval gives the request that field.
func (v *Verdict) Sets(name string) bool { return message.HasSpelling(v.toBackend, name) }

// Apply makes an approval's changes. What it sets replaces every spelling that the client sent.
func (v *Verdict) Apply(request *message.Head) {
	request.Fields = append(slices.DeleteFunc(request.Fields, func(f message.Field) bool {
		return v.Sets(f.Name) || Names(v.remove, f.Name)
	}), v.toBackend...)
	if len(v.parameters)+len(v.removedParameters) > 0 {
		request.Query = v.editQuery(request.Query)
	}
}

// editQuery leaves the other parameters as the client spelled them.
func (v *Verdict) editQuery(query string) string {
	var pairs []string
	for pair := range strings.SplitSeq(strings.TrimPrefix(query, "?"), "&") {
		escaped, _, _ := strings.Cut(pair, "=")
		if name, _ := url.QueryUnescape(escaped); pair != "" && !v.parameters.Has(name) && !slices.Contains(v.removedParameters, name) {
			pairs = append(pairs, pair)
		}
	}
	if len(v.parameters) > 0 {
		pairs = append(pairs, v.parameters.Encode())
	}
	if len(pairs) == 0 {
		return ""
	}
	return "?" + strings.Join(pairs, "&")
}
