// Package filter applies a rule's filters to message heads. It does no I/O and
// allocates nothing: new text goes into the head's own storage.
package filter

import (
	"net/netip"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// Identify replaces what a request claims about its client with what the
// connection shows. It runs before matching, so that no rule can be fooled.
// dialled is the listener's port as the client knows it.
func Identify(request *message.Head, client *message.Client, dialled uint16) {
	if request.Host == "" { // HTTP/1.0 needs none, but our backends and redirects do
		var text [64]byte
		request.Host = request.Keep(netip.AddrPortFrom(client.Local.Addr(), dialled).AppendTo(text[:0]))
	}
	request.Fields = append(
		slices.DeleteFunc(request.Fields, func(f message.Field) bool { return f.Kind == message.Identity }),
		message.Field{Name: "X-Real-IP", Value: client.IP, Kind: message.Identity},
		message.Field{Name: "X-Forwarded-For", Value: client.IP, Kind: message.Identity},
		message.Field{Name: "X-Forwarded-Proto", Value: client.Scheme, Kind: message.Identity},
		message.Field{Name: "X-Forwarded-Host", Value: request.Host, Kind: message.Identity},
	)
}

// Request applies the filters that change a request.
func Request(request *message.Head, filters *config.Filters) {
	if filters.RequestHeaders != nil {
		editHeaders(request, filters.RequestHeaders)
	}
	if rewrite := filters.Rewrite; rewrite != nil {
		if rewrite.Host != "" {
			request.Host = rewrite.Host
		}
		request.Path = editPath(request, rewrite.Path)
	}
}

// Response applies the filters that change a response. origin is the request's, if
// there is a CORS filter.
func Response(response *message.Head, filters *config.Filters, origin string) {
	if filters.CORS != nil {
		markOrigin(response, filters.CORS, origin)
	}
	if filters.ResponseHeaders != nil {
		editHeaders(response, filters.ResponseHeaders)
	}
}

func editHeaders(h *message.Head, edit *config.HeaderEdit) {
	for _, name := range edit.Remove {
		h.Remove(name)
	}
	for _, field := range edit.Set {
		if field.Kind == message.Host {
			h.Host = field.Value
			continue
		}
		h.Remove(field.Name)
		h.Fields = append(h.Fields, field)
	}
	for _, field := range edit.Add {
		add(h, field)
	}
}

// add extends the last line of that name, as the API's example does, so that a
// backend that reads only one line does not miss the value.
func add(h *message.Head, field message.Field) {
	for i := len(h.Fields) - 1; i >= 0; i-- {
		last := &h.Fields[i]
		if !last.Kind.Forwarded() || !last.Is(field.Name) || field.Is("set-cookie") {
			continue
		}
		if field.Is("cookie") {
			last.Value = h.Join(last.Value, "; ", field.Value)
		} else {
			last.Value = h.Join(last.Value, ",", field.Value)
		}
		return
	}
	h.Fields = append(h.Fields, field)
}
