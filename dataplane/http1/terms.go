package http1

import (
	"net/http"
	"strings"
	"time"

	"sluice.dev/sluice/dataplane/message"
)

// framing is how the end of a body is found (RFC 9112, 6.3).
type framing uint8

const (
	noBody framing = iota
	counted
	chunked
	untilClose
)

// maxOptions bounds the fields that Connection may name, each of which costs a
// pass over the head.
const maxOptions = 32

// terms are what a head says about its own connection and framing.
type terms struct {
	http10          bool
	persistent      bool // the connection may carry another message
	expectsContinue bool
	framing         framing
	idleHint        time.Duration // Keep-Alive's timeout, if any

	hosts, options, codings int
	hasCodings              bool // even an empty Transfer-Encoding
	chunkedCodings          int
	endsChunked             bool
	close, keepAlive        bool
	upgrade, websocket      bool
}

func (t *terms) readRequest(h *message.Head) *fault {
	if f := t.readFields(h); f != nil {
		return f
	}
	if t.hosts > 1 || t.hosts == 0 && !t.http10 || message.Span(h.Host, message.HostByte) < len(h.Host) {
		return badHost
	}
	if f := t.readFraming(h, noBody); f != nil {
		return f
	}
	h.Upgrade = t.upgrade && t.websocket && h.End && h.Method == http.MethodGet && !t.http10
	return nil
}

func (t *terms) readResponse(h *message.Head, toHEAD bool) *fault {
	if f := t.readFields(h); f != nil {
		return f
	}
	if f := t.readFraming(h, untilClose); f != nil {
		return f
	}
	switch {
	case h.Status == http.StatusSwitchingProtocols:
		if !t.websocket {
			return badUpgrade
		}
		t.framing, h.Length, h.Upgrade = untilClose, message.UnknownLength, true
	case h.Status < 200 || h.Status == http.StatusNoContent:
		// A body that such a response announces would be read as the next response.
		t.persistent = t.persistent && h.Length <= 0 && !t.hasCodings
		t.framing, h.Length = noBody, message.UnknownLength
	case toHEAD || h.Status == http.StatusNotModified:
		t.framing = noBody
	}
	h.End = t.framing == noBody
	t.persistent = t.persistent && t.framing != untilClose
	return nil
}

// readFraming settles the framing, given the one for a head that names none.
func (t *terms) readFraming(h *message.Head, unstated framing) *fault {
	switch {
	case t.hasCodings && (h.Length >= 0 || t.http10 || !t.endsChunked || t.chunkedCodings > 1):
		return badFraming
	case t.codings > 1:
		return badCoding
	case t.hasCodings:
		t.framing = chunked
	case h.Length > 0:
		t.framing = counted
	case h.Length < 0:
		t.framing = unstated
	}
	h.End = t.framing == noBody
	return nil
}

func (t *terms) readFields(h *message.Head) *fault {
	for i := range h.Fields {
		if field := &h.Fields[i]; field.Kind > message.Identity {
			if f := t.readField(field, h); f != nil {
				return f
			}
		}
	}
	t.persistent = !t.close && (t.keepAlive || !t.http10)
	return nil
}

func (t *terms) readField(field *message.Field, h *message.Head) *fault {
	switch field.Kind {
	case message.Host:
		t.hosts++
		h.Host = field.Value
	case message.ContentLength:
		length, ok := message.ParseDecimal(field.Value)
		if !ok || h.Length >= 0 && length != h.Length {
			return message.BadLength
		}
		h.Length = length
	case message.TransferEncoding:
		t.readCodings(field.Value)
	case message.Connection:
		return t.readOptions(field.Value, h)
	case message.Upgrade:
		t.websocket = t.websocket || message.ListHas(field.Value, "websocket")
	case message.TE:
		h.AcceptsTrailers = h.AcceptsTrailers || message.ListHas(field.Value, "trailers")
	case message.Expect:
		t.expectsContinue = t.expectsContinue || message.ListHas(field.Value, "100-continue")
	case message.HopByHop:
		if field.Is("keep-alive") {
			t.readIdleHint(field.Value)
		}
	}
	return nil
}

func (t *terms) readCodings(list string) {
	t.hasCodings = true
	for coding := range message.ListItems(list) {
		t.codings++
		if t.endsChunked = message.EqualFold(coding, "chunked"); t.endsChunked {
			t.chunkedCodings++
		}
	}
}

func (t *terms) readOptions(list string, h *message.Head) *fault {
	for option := range message.ListItems(list) {
		switch {
		case message.EqualFold(option, "keep-alive"):
			t.keepAlive = true
		case message.EqualFold(option, "close"):
			t.close = true
		case message.EqualFold(option, "upgrade"):
			t.upgrade = true
		case t.options == maxOptions:
			return tooManyOptions
		default:
			t.options++
			markHopByHop(h, option)
		}
	}
	return nil
}

func markHopByHop(h *message.Head, name string) {
	for i := range h.Fields {
		// Identity fields keep their kind, so that they are dropped before routes see them.
		if field := &h.Fields[i]; field.Kind.Forwarded() && field.Kind != message.Identity && field.Is(name) {
			field.Kind = message.HopByHop
		}
	}
}

func (t *terms) readIdleHint(list string) {
	for parameter := range message.ListItems(list) {
		if value, ok := strings.CutPrefix(parameter, "timeout="); ok && len(value) < 6 {
			seconds, _ := message.ParseDecimal(value)
			t.idleHint = time.Duration(seconds) * time.Second
		}
	}
}
