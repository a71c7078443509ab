package http1

import (
	"net/http"
	"slices"

	"sluice.dev/sluice/dataplane/message"
)

// WriteHead implements message.Stream.
func (d *Downstream) WriteHead(h *message.Head) {
	switch {
	case h.Interim():
		if !d.http10 { // RFC 9110, 15.2
			d.withheld = d.withheld && h.Status != http.StatusContinue
			d.writeHead(h, noBody, "")
		}
	case h.Upgrade:
		d.tunnel, d.closing, d.response = true, true, responding
		d.body = newBodyDecoder(untilClose, 0)
		d.writeHead(h, untilClose, upgradeFields)
		d.Conn.Wake()
	default:
		d.writeFinalHead(h)
	}
}

func (d *Downstream) writeFinalHead(h *message.Head) {
	f := framingFor(h, chunked)
	switch {
	case d.toHEAD:
		f = noBody
	case f == chunked && d.http10:
		f = untilClose
	case h.End && h.Length < 0 && h.Status != http.StatusNoContent && h.Status != http.StatusNotModified:
		h.Length = 0 // HTTP/2 needs no length to say so
	}
	// A client that was never told to continue may send its body or its next request.
	ambiguous := d.withheld && d.body.state != bodyDone
	d.closing = d.closing || d.retiring || ambiguous || f == untilClose
	d.response = responding
	switch {
	case d.closing:
		d.writeHead(h, f, "Connection: close\r\n")
	case d.http10:
		d.writeHead(h, f, "Connection: keep-alive\r\n")
	case h.Status == http.StatusUpgradeRequired && slices.ContainsFunc(h.Fields, namesWebSocket): // RFC 9110, 15.5.22
		d.writeHead(h, f, upgradeFields)
	default:
		d.writeHead(h, f, "")
	}
	if h.End {
		d.WriteEnd(nil)
	}
}

func (d *Downstream) writeHead(h *message.Head, f framing, connection string) {
	d.sending = f
	d.Conn.Serve()
	d.Conn.Commit(appendResponse(d.Conn.Spare(encodedSize(h)), h, f, connection))
}

// WriteEnd implements message.Stream.
func (d *Downstream) WriteEnd(trailers []message.Field) {
	d.endBody(trailers)
	d.response = responded
	if d.closing && d.body.state != bodyDone {
		d.Conn.CloseWrite()
	}
	d.completeIfDone()
}

// Reset implements message.Stream.
func (d *Downstream) Reset(message.Failure) {
	d.Unlink()
	if d.response != responded || d.closing {
		d.cut()
		return
	}
	// Discarding the rest of the body keeps the connection, and lets a client
	// that writes before it reads get to the response.
	d.Conn.Timer.After(d.limits.HeadTimeout)
	d.Conn.Wake()
}

// cut ends the connection such that an unfinished response does not look whole.
func (d *Downstream) cut() {
	if d.response == responding && d.sending == untilClose && !d.tunnel {
		d.Conn.Cut()
	} else {
		d.Conn.Finish(true)
	}
}

func namesWebSocket(field message.Field) bool {
	return field.Kind == message.Upgrade && message.ListHas(field.Value, "websocket")
}
