package http2

import (
	"encoding/binary"
	"net/http"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"sluice.dev/sluice/dataplane/message"
)

// headerBlock is a head or trailers, as it is being decoded.
type headerBlock struct {
	streamID   uint32
	endsStream bool
	head       *message.Head
	pseudo     pseudoFields

	encodedSize, size int
	cookies           int
	malformed         bool
	tooLarge          *message.Fault
}

type pseudoFields struct {
	method, scheme, authority, path, status string
	seen                                    uint8 // a bit for each
}

func (b *headerBlock) streamError(code http2.ErrCode) error {
	return http2.StreamError{StreamID: b.streamID, Code: code}
}

func (s *session) readHeaders(header http2.FrameHeader, payload []byte) error {
	fragment, err := unpad(header, payload)
	if err != nil {
		return err
	}
	head := s.codec.heads.Get()
	head.Reset()
	s.block = headerBlock{streamID: header.StreamID, endsStream: header.Flags.Has(http2.FlagHeadersEndStream), head: head}
	s.decoder.SetEmitEnabled(true)
	if header.Flags.Has(http2.FlagHeadersPriority) {
		const prioritySize = 5
		if len(fragment) < prioritySize {
			return errFrameSize
		}
		s.block.malformed = binary.BigEndian.Uint32(fragment)&maxWindow == header.StreamID // depends on itself
		fragment = fragment[prioritySize:]
	}
	return s.decodeFragment(header, fragment)
}

func (s *session) readContinuation(header http2.FrameHeader, fragment []byte) error {
	if err := s.charge(&s.chatter); err != nil {
		return err
	}
	return s.decodeFragment(header, fragment)
}

// decodeFragment goes on through a block that is already too large, to keep the
// compression state for the other streams, but only so far.
func (s *session) decodeFragment(header http2.FrameHeader, fragment []byte) error {
	b := &s.block
	if b.encodedSize += len(fragment); b.encodedSize > 4*s.limits.HeadBytes {
		b.tooLarge = message.HeadTooLarge
		_ = s.endBlock() // gives the reason
		return limitError(message.HeadTooLarge.FromClient.Reason)
	}
	if _, err := s.decoder.Write(fragment); err != nil {
		return errCompression
	}
	if !header.Flags.Has(http2.FlagHeadersEndHeaders) {
		s.longestPieces = max(s.longestPieces, b.encodedSize)
		s.codec.loop.Grow(2*len(fragment) + b.head.Held())
		return nil
	}
	if s.decoder.Close() != nil {
		return errCompression
	}
	return s.endBlock()
}

func (s *session) endBlock() (err error) {
	b := &s.block
	s.codec.loop.Grow(b.size + len(b.head.Fields)*message.FieldWeight)
	if st := s.streams[b.streamID]; st != nil && st.gotHead {
		err = st.takeTrailers(b)
	} else {
		err = s.role.headers(st, b)
	}
	if b.head != nil {
		s.codec.heads.Put(b.head)
	}
	s.block = headerBlock{}
	s.blocks++
	return err
}

// takeField lets through nothing that could break an HTTP/1.1 head.
func (s *session) takeField(field hpack.HeaderField) {
	b, name, value := &s.block, field.Name, field.Value
	if b.size += len(name) + len(value) + len(": \r\n"); b.size > s.limits.HeadBytes {
		b.tooLarge = message.HeadTooLarge
	} else if len(b.head.Fields) == s.limits.HeadFields {
		b.tooLarge = message.TooManyFields
	}
	switch {
	case b.tooLarge != nil:
		s.decoder.SetEmitEnabled(false)
	case field.IsPseudo():
		b.malformed = b.malformed || len(b.head.Fields) > 0 || !b.pseudo.set(name, value)
	case name == "" || message.Span(name, message.LowerTokenByte) < len(name) || message.ValueSpan(value) < len(value):
		b.malformed = true
	default:
		b.addField(name, message.TrimBlanks(value))
	}
}

func (p *pseudoFields) set(name, value string) bool {
	var bit uint8
	switch name {
	case ":method":
		p.method, bit = value, 1
	case ":scheme":
		p.scheme, bit = value, 2
	case ":authority":
		p.authority, bit = value, 4
	case ":path":
		p.path, bit = value, 8
	case ":status":
		p.status, bit = value, statusBit
	}
	fresh := bit != 0 && p.seen&bit == 0
	p.seen |= bit
	return fresh
}

const statusBit = 16

func (b *headerBlock) addField(name, value string) {
	h, kind := b.head, message.KindOf(name)
	switch kind {
	case message.ContentLength:
		length, ok := message.ParseDecimal(value)
		b.malformed = b.malformed || !ok || h.Length >= 0 && length != h.Length
		h.Length = length
	case message.Host:
		b.malformed = b.malformed || h.Host != ""
		h.Host = value
	case message.TE:
		h.AcceptsTrailers = true
		b.malformed = b.malformed || !message.EqualFold(value, "trailers")
	case message.Connection, message.TransferEncoding, message.Upgrade: // RFC 9113, 8.2.2
		b.malformed = true
	case message.HopByHop:
		b.malformed = b.malformed || name == "keep-alive" || name == "proxy-connection"
	case message.EndToEnd:
		if name == "cookie" {
			b.cookies++
		}
	}
	h.Add(name, value, kind)
}

// request completes the head as a request, and reports whether it is well formed.
func (b *headerBlock) request(codec *Codec) bool {
	h, p := b.head, &b.pseudo
	h.Method, h.Path, h.End, h.MayTrail = p.method, p.path, b.endsStream, true
	if i := strings.IndexByte(p.path, '?'); i >= 0 {
		h.Path, h.Query = p.path[:i], p.path[i:]
	}
	if h.Host == "" {
		h.Host = p.authority
		h.Add("host", h.Host, message.Host) // for rules that match on it
	}
	if h.End && h.Length < 0 && (h.Method == http.MethodPost || h.Method == http.MethodPut || h.Method == http.MethodPatch) {
		h.Length = 0 // some HTTP/1.1 servers insist
	}
	if b.cookies > 1 {
		codec.joinCookies(h)
	}
	validTarget := strings.HasPrefix(p.path, "/") && message.Span(p.path, message.TargetByte) == len(p.path) ||
		p.path == "*" && p.method == http.MethodOptions || p.method == http.MethodConnect
	return !b.malformed && validTarget && p.seen&statusBit == 0 && (p.scheme != "" || p.method == http.MethodConnect) &&
		p.method != "" && message.Span(p.method, message.TokenByte) == len(p.method) &&
		message.Span(h.Host, message.HostByte) == len(h.Host) && (p.authority == "" || message.EqualFold(p.authority, h.Host)) &&
		(!h.End || h.Length <= 0)
}

// joinCookies makes one field of them, in the place of the first (RFC 9113, 8.2.3).
func (c *Codec) joinCookies(h *message.Head) {
	crumbs, kept, first := c.crumbs[:0], h.Fields[:0], -1
	for _, field := range h.Fields {
		if field.Name == "cookie" {
			if crumbs = append(crumbs, "; ", field.Value); first >= 0 {
				continue
			}
			first = len(kept)
		}
		kept = append(kept, field)
	}
	kept[first].Value = h.Join(crumbs[1:]...)
	clear(crumbs)
	h.Fields, c.crumbs = kept, crumbs
}

// response completes the head as a response, and reports whether it is well formed.
func (b *headerBlock) response() bool {
	status, ok := message.ParseDecimal(b.pseudo.status)
	b.head.Status, b.head.End, b.head.MayTrail = int(status), b.endsStream, true
	return !b.malformed && ok && len(b.pseudo.status) == 3 && status >= 100 && status != 101 &&
		b.pseudo.seen == statusBit && (status >= 200 || !b.endsStream)
}
