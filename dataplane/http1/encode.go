package http1

import (
	"net/http"
	"strconv"

	"sluice.dev/sluice/dataplane/message"
)

// ownText is more than all that the encoders write besides a head's strings.
const ownText = 192

const upgradeFields = "Connection: Upgrade\r\nUpgrade: websocket\r\n"

// encodedSize is an upper bound on what appendRequest or appendResponse adds.
func encodedSize(h *message.Head) int { return ownText + h.Size() }

func appendRequest(out []byte, h *message.Head, f framing) []byte {
	out = append(append(out, h.Method...), ' ')
	out = append(append(out, h.Path...), h.Query...)
	out = append(append(out, " HTTP/1.1\r\nHost: "...), h.Host...)
	out = appendFields(append(out, "\r\n"...), h.Fields)
	if h.Upgrade {
		out = append(out, upgradeFields...)
	} else if h.AcceptsTrailers {
		out = append(out, "Connection: TE\r\nTE: trailers\r\n"...) // RFC 9110, 10.1.4
	}
	return append(appendFraming(out, h, f), "\r\n"...)
}

// appendResponse writes a head, with connection as a whole line or empty.
func appendResponse(out []byte, h *message.Head, f framing, connection string) []byte {
	out = append(out, "HTTP/1.1 "...)
	out = append(out, byte('0'+h.Status/100), byte('0'+h.Status/10%10), byte('0'+h.Status%10), ' ')
	if h.Reason == "" {
		out = append(out, http.StatusText(h.Status)...)
	}
	out = appendFields(append(append(out, h.Reason...), "\r\n"...), h.Fields)
	return append(appendFraming(append(out, connection...), h, f), "\r\n"...)
}

func appendFields(out []byte, fields []message.Field) []byte {
	for i := range fields {
		if field := &fields[i]; field.Kind.Forwarded() {
			out = append(append(out, field.Name...), ": "...)
			out = append(append(out, field.Value...), "\r\n"...)
		}
	}
	return out
}

func appendFraming(out []byte, h *message.Head, f framing) []byte {
	if f == chunked {
		return append(out, "Transfer-Encoding: chunked\r\n"...)
	}
	if h.Length >= 0 {
		out = strconv.AppendInt(append(out, "Content-Length: "...), h.Length, 10)
		return append(out, "\r\n"...)
	}
	return out
}

// framingFor picks the framing to send h with, given the one for a body of
// unknown length.
func framingFor(h *message.Head, unknown framing) framing {
	switch {
	case h.End:
		return noBody
	case h.Length >= 0 && (!h.MayTrail || h.Value("trailer") == ""):
		return counted
	}
	return unknown
}

func appendChunkSize(out []byte, size int) []byte {
	return append(strconv.AppendInt(out, int64(size), 16), "\r\n"...)
}
