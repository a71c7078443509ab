// Package filter applies a rule's filters to message heads. It does no I/O and
// allocates nothing: new text goes into the head's own storage.
package filter

import (
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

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
