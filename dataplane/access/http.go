package access

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/message"
)

// removalField lists what an approval takes out of the request, as it does for Envoy.
const removalField = "x-envoy-auth-headers-to-remove"

func (q *Question) writeHTTP(h *message.Head) (body []byte) {
	h.Method, h.Host = h.Join(q.Request.Method), h.Join(q.Request.Host)
	if q.Auth.FixedPath {
		path, _, _ := strings.Cut(q.Auth.Path, "?")
		h.Path, h.Query = cmp.Or(path, "/"), q.Auth.Path[len(path):]
	} else {
		h.Path, h.Query = h.Join(strings.TrimSuffix(q.Auth.Path, "/"), q.Request.Path), h.Join(q.Request.Query)
	}
	if q.Auth.FixedPath && len(q.Body) == 0 {
		h.Method = http.MethodGet // all that some forward-authentication endpoints take
	}
	h.Fields = q.shown(func(f message.Field) bool { return f.Is("authorization") || Names(q.Auth.RequestHeaders, f.Name) })
	return q.Body
}

func (q *Question) judgeHTTP(reply *Reply) *Verdict {
	switch {
	case reply.Status >= http.StatusInternalServerError:
		return nil
	// The API allows 200 alone. Forward authentication has any 2xx, and oauth2-proxy says 202.
	case reply.Status == http.StatusOK || q.Auth.FixedPath && reply.Status < http.StatusMultipleChoices:
		return q.approval(reply.Fields)
	case reply.Cut:
		return denial(reply.Status, slices.DeleteFunc(reply.Fields, describesBody), nil)
	}
	return denial(reply.Status, reply.Fields, reply.Body)
}

func (q *Question) approval(fields []message.Field) *Verdict {
	v := &Verdict{Allowed: true, ToClient: keep(fields, isCookie)}
	v.toBackend = keep(fields, func(f message.Field) bool {
		if len(q.Auth.ResponseHeaders) > 0 {
			return Names(q.Auth.ResponseHeaders, f.Name)
		}
		return !describesBody(f) && !isCookie(f) && !f.Is(removalField)
	})
	for _, field := range fields {
		if field.Is(removalField) {
			v.remove = slices.AppendSeq(v.remove, message.ListItems(field.Value))
		}
	}
	return v
}
