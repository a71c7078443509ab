// Package message is HTTP without a wire format: the head of a request or
// response, and the Stream that carries messages between a codec and the proxy.
package message

import (
	"iter"
	"net/http"
	"slices"
	"strconv"
	"unsafe"
)

// UnknownLength is the Length of a message that does not state one.
const UnknownLength = -1

// Head is everything in a request or response before the body.
//
//	Method Path Query, Host    or    Status Reason
//	Fields                     in order, as received
//	Length, End, Upgrade, …    what the fields that are never forwarded meant
//
// A codec reads a version's framing into the last group and writes it back from
// there, so no field can reach the next hop and change its framing.
//
// The strings point into the Head's own storage, which Reset recycles. Clone
// any that must outlive it.
type Head struct {
	Method string
	Path   string // as sent, or "*"
	Query  string // with its "?", or empty
	Host   string

	Status int
	Reason string

	Fields []Field

	Length          int64 // Content-Length; a response to HEAD has one without a body
	End             bool  // no body follows
	Upgrade         bool  // offers or accepts WebSocket
	AcceptsTrailers bool  // TE: trailers
	MayTrail        bool  // trailers may follow even a body of known length

	text []byte
}

// A Head gives up storage that has grown past these sizes, so that a burst of
// huge heads does not stay in the pools.
const (
	keptText   = 16 << 10
	keptFields = 128
)

// Reset empties the Head for reuse.
func (h *Head) Reset() {
	fields, text := h.Fields[:0], h.text[:0]
	if cap(text) > keptText || cap(fields) > keptFields {
		fields, text = nil, nil
	}
	*h = Head{Fields: fields, Length: UnknownLength, text: text}
}

// Keep copies b into the Head's storage.
func (h *Head) Keep(b []byte) string {
	start := len(h.text)
	h.text = append(h.text, b...)
	return h.textFrom(start)
}

// Join concatenates parts in the Head's storage.
func (h *Head) Join(parts ...string) string {
	start := len(h.text)
	for _, part := range parts {
		h.text = append(h.text, part...)
	}
	return h.textFrom(start)
}

// JoinList makes a comma-separated list in the Head's storage.
func (h *Head) JoinList(items iter.Seq[string]) string {
	start := len(h.text)
	for item := range items {
		if len(h.text) > start {
			h.text = append(h.text, ", "...)
		}
		h.text = append(h.text, item...)
	}
	return h.textFrom(start)
}

// Decimal formats n in the Head's storage.
func (h *Head) Decimal(n int) string {
	start := len(h.text)
	h.text = strconv.AppendInt(h.text, int64(n), 10)
	return h.textFrom(start)
}

// textFrom may alias text because text only grows: when append moves it,
// earlier strings keep the old array.
func (h *Head) textFrom(start int) string {
	return unsafe.String(unsafe.SliceData(h.text[start:]), len(h.text)-start)
}

// Add appends a field.
func (h *Head) Add(name, value string, kind Kind) {
	h.Fields = append(h.Fields, Field{name, value, kind})
}

// Value returns the first value of an end-to-end field, or "".
func (h *Head) Value(name string) string {
	for i := range h.Fields {
		if field := &h.Fields[i]; field.Is(name) && field.Kind == EndToEnd {
			return field.Value
		}
	}
	return ""
}

// Size is the length of the head's text, with four bytes of syntax for each field.
func (h *Head) Size() int {
	return len(h.Method) + len(h.Path) + len(h.Query) + len(h.Host) + len(h.Reason) + FieldsSize(h.Fields)
}

// Held implements loop.Holder.
func (h *Head) Held() int { return max(cap(h.text), h.Size()) + cap(h.Fields)*FieldWeight }

// FieldWeight is the memory that a Field takes besides its text.
const FieldWeight = int(unsafe.Sizeof(Field{}))

// FieldsHeld is the memory that trailers take.
func FieldsHeld(fields []Field) int { return FieldsSize(fields) + cap(fields)*FieldWeight }

// Unusual reports that a head or trailers, with so many fields and bytes, would make some
// HTTP/2 servers close the whole connection.
func Unusual(fields, size int) bool { return fields > 64 || size > 4<<10 }

// CopyRequest makes h a copy of a request that does not depend on it.
func (h *Head) CopyRequest(from *Head) {
	h.Reset()
	h.Method, h.Path, h.Query, h.Host = h.Join(from.Method), h.Join(from.Path), h.Join(from.Query), h.Join(from.Host)
	h.Length, h.End, h.AcceptsTrailers, h.MayTrail = from.Length, from.End, from.AcceptsTrailers, from.MayTrail
	for _, field := range from.Fields {
		h.Add(h.Join(field.Name), h.Join(field.Value), field.Kind)
	}
}

// Remove drops every field of that name.
func (h *Head) Remove(name string) {
	h.Fields = slices.DeleteFunc(h.Fields, func(f Field) bool { return f.Is(name) })
}

// KeepTrailerFields drops all but end-to-end fields. Some servers merge trailers
// into the head, so they must not carry what a head may not.
func (h *Head) KeepTrailerFields() {
	h.Fields = slices.DeleteFunc(h.Fields, func(f Field) bool { return f.Kind != EndToEnd })
}

// Len and At let the matcher read the fields.
func (h *Head) Len() int { return len(h.Fields) }

// At returns field i.
func (h *Head) At(i int) (name, value string) { return h.Fields[i].Name, h.Fields[i].Value }

// Interim reports whether this response is followed by another.
func (h *Head) Interim() bool { return h.Status < 200 && !h.Upgrade }

// Idempotent reports whether the request may be sent twice (RFC 9110, 9.2.2).
func (h *Head) Idempotent() bool {
	switch h.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete:
		return true
	}
	return false
}
