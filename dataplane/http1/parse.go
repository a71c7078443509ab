package http1

import (
	"bytes"
	"net/http"
	"strings"

	"sluice.dev/sluice/dataplane/message"
)

// headScanner finds the blank line that ends a head or trailers, without going
// over the same lines again when they arrive in pieces.
type headScanner struct{ lineStart int }

// scan returns the size of the section at the start of in, or 0 if it is incomplete.
func (s *headScanner) scan(in []byte, limit int) (int, *fault) {
	window := in[:min(len(in), limit)]
	for {
		line := window[s.lineStart:]
		length := bytes.IndexByte(line, '\n')
		if length < 0 {
			if len(in) >= limit {
				return 0, message.HeadTooLarge
			}
			return 0, nil
		}
		s.lineStart += length + 1
		if length == 0 || length == 1 && line[0] == '\r' {
			size := s.lineStart
			s.lineStart = 0
			return size, nil
		}
	}
}

// parseRequest reads a complete head into h, which must own text.
func parseRequest(text string, h *message.Head, maxFields int) (terms, *fault) {
	var t terms
	target, text, f := parseRequestLine(text, h, &t)
	if f == nil {
		f = parseFields(text, h, maxFields, false)
	}
	if f == nil {
		f = t.readRequest(h)
	}
	if f == nil {
		f = parseTarget(target, h)
	}
	return t, f
}

func parseRequestLine(text string, h *message.Head, t *terms) (target, rest string, f *fault) {
	if h.Method, text = cutWord(text, message.TokenByte); h.Method == "" {
		return "", "", badStartLine
	}
	if target, text = cutWord(text, message.TargetByte); target == "" {
		return "", "", badTarget
	}
	if text, f = cutVersion(text, t); f != nil {
		return "", "", f
	}
	if text, ok := cutLineEnd(text); ok {
		return target, text, nil
	}
	return "", "", badStartLine
}

// cutWord removes a run of bytes in class and the one space after it.
func cutWord(text string, class uint8) (word, rest string) {
	n := message.Span(text, class)
	if n == len(text) || text[n] != ' ' {
		return "", ""
	}
	return text[:n], text[n+1:]
}

func cutVersion(text string, t *terms) (string, *fault) {
	const size = len("HTTP/1.1")
	if len(text) < size || text[:5] != "HTTP/" || text[5]-'0' > 9 || text[6] != '.' || text[7]-'0' > 9 {
		return "", badStartLine
	}
	if text[5] != '1' {
		return "", badVersion
	}
	t.http10 = text[7] == '0'
	return text[size:], nil
}

func parseTarget(target string, h *message.Head) *fault {
	switch {
	case h.Method == http.MethodConnect:
		return message.NoConnect
	case target == "*" && h.Method == http.MethodOptions:
	case target[0] != '/':
		var ok bool
		if target, ok = takeAuthority(target, h); !ok {
			return badTarget
		}
	}
	h.Path = target
	if i := strings.IndexByte(target, '?'); i >= 0 {
		h.Path, h.Query = target[:i], target[i:]
	}
	if h.Path == "" {
		h.Path = "/"
	}
	return nil
}

// takeAuthority reads the absolute form, whose host replaces the Host field
// (RFC 9112, 3.2.2), and returns the path and query.
func takeAuthority(target string, h *message.Head) (rest string, ok bool) {
	scheme, rest, _ := strings.Cut(target, "://")
	n := message.Span(rest, message.HostByte)
	if !message.EqualFold(scheme, "http") && !message.EqualFold(scheme, "https") ||
		n == 0 || n < len(rest) && rest[n] != '/' && rest[n] != '?' {
		return "", false
	}
	h.Host = rest[:n]
	for i := range h.Fields {
		if h.Fields[i].Kind == message.Host {
			h.Fields[i].Value = h.Host
		}
	}
	return rest[n:], true
}

// parseResponse reads a complete head into h. toHEAD says that the request's
// method was HEAD.
func parseResponse(text string, h *message.Head, maxFields int, toHEAD bool) (terms, *fault) {
	var t terms
	text, f := parseStatusLine(text, h, &t)
	if f == nil {
		f = parseFields(text, h, maxFields, true)
	}
	if f == nil {
		f = t.readResponse(h, toHEAD)
	}
	return t, f
}

func parseStatusLine(text string, h *message.Head, t *terms) (string, *fault) {
	text, f := cutVersion(text, t)
	if f != nil {
		return "", f
	}
	const codeEnd = len(" 200")
	n := message.ValueSpan(text)
	rest, ok := cutLineEnd(text[n:])
	if !ok || n < codeEnd || text[0] != ' ' || n > codeEnd && text[codeEnd] != ' ' {
		return "", badStartLine
	}
	status, ok := message.ParseDecimal(text[1:codeEnd])
	if !ok || status < 100 {
		return "", badStartLine
	}
	h.Status, h.Reason = int(status), text[min(n, codeEnd+1):n]
	return rest, nil
}

// parseFields reads lines up to the blank one. Folded lines are refused. Blanks
// before the colon are refused in a request and removed from a response
// (RFC 9112, 5.1).
func parseFields(text string, h *message.Head, maxFields int, response bool) *fault {
	for {
		n := message.Span(text, message.TokenByte)
		if n == 0 {
			if _, ok := cutLineEnd(text); ok {
				return nil
			}
			return message.BadField
		}
		name := text[:n]
		for response && n < len(text) && message.IsBlank(text[n]) {
			n++
		}
		if n == len(text) || text[n] != ':' {
			return message.BadField
		}
		text = text[n+1:]
		n = message.ValueSpan(text)
		rest, ok := cutLineEnd(text[n:])
		if !ok {
			return message.BadField
		}
		if len(h.Fields) == maxFields {
			return message.TooManyFields
		}
		h.Add(name, message.TrimBlanks(text[:n]), message.KindOf(name))
		text = rest
	}
}

// cutLineEnd removes a leading CRLF or, as RFC 9112 (2.2) allows, a lone LF.
func cutLineEnd(s string) (rest string, ok bool) {
	if len(s) >= 2 && s[0] == '\r' && s[1] == '\n' {
		return s[2:], true
	}
	return strings.CutPrefix(s, "\n")
}
