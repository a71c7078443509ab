package matcher

import (
	"slices"
	"strings"
)

// A path whose readings pass these limits is not worth the work.
const (
	maxReadings     = 64
	maxReadingBytes = 128 << 10
)

// rereadings are steps that some servers take before they route a path, and we do
// not. Servers chain them in every order, and a proxy in between may repeat one.
var rereadings = []func(*arena, string) string{
	func(a *arena, path string) string { return a.decode(path, true) },
	func(a *arena, path string) string { return a.decode(path, false) },
	func(a *arena, path string) string { return a.editSegments(path, withoutParameters) },
	func(a *arena, path string) string { return a.editSegments(path, withoutPadding) },
	(*arena).turnBackslashes,
	cutAtTerminator,
	withoutAuthority,
}

// Readings returns the other paths that a backend might take a forward path for, each
// spelled for matching. They are valid until the next call or Reset.
//
// ok is false if they are too many, or if one has a ".." segment: where that leads
// depends on any rewrite, and on how the backend counts empty segments.
func (s *Scratch) Readings(forward string) (readings []string, ok bool) {
	if hasOneReading(forward) {
		return nil, true
	}
	if !s.findReadings(forward) {
		return nil, false
	}
	for i, reading := range s.readings {
		_, s.readings[i] = s.Path(s.text.escapeIllegal(reading))
	}
	return s.readings, true
}

func (s *Scratch) findReadings(forward string) bool {
	s.readings = append(s.readings[:0], forward)
	for i, size := 0, 0; i < len(s.readings); i++ {
		path := s.readings[i]
		if size += len(path); i == maxReadings || size > maxReadingBytes || climbs(path) {
			return false
		}
		for _, reread := range rereadings {
			start := len(s.text)
			if next := reread(&s.text, path); slices.Contains(s.readings, next) {
				s.text = s.text[:start]
			} else {
				s.readings = append(s.readings, next)
			}
		}
	}
	return true
}

// Fold returns a path for matching as servers read it that ignore case.
func (s *Scratch) Fold(path string) string {
	for i := range len(path) {
		if path[i]-'A' < 26 {
			return s.text.respell(s.text.lower(path))
		}
	}
	return path
}

// isLegal reports whether RFC 3986 allows the byte in a path, and so whether a rule's
// path can have it.
func isLegal(c byte) bool {
	return pathClass[c]&(classUnreserved|classSlash) != 0 || strings.IndexByte("%!$&'()*+,;=:@", c) >= 0
}

func hasOneReading(path string) bool {
	for i := range len(path) {
		if c := path[i]; c == '%' || c == ';' || !isLegal(c) || c == '.' && (i+1 == len(path) || path[i+1] == '/') {
			return false
		}
	}
	return !strings.HasPrefix(path, "//")
}

func climbs(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		if countDots(strings.TrimRightFunc(segment, isBlank)) == 2 {
			return true
		}
	}
	return false
}

// decode undoes either the escapes of slashes or all the others.
func (a *arena) decode(path string, slashes bool) string {
	out := *a
	for i := 0; i < len(path); i++ {
		if c, escaped := escapeAt(path, i); escaped && slashes == (c == '/') {
			out = append(out, c)
			i += escapeLen - 1
		} else {
			out = append(out, path[i])
		}
	}
	return a.keepIfChanged(out, path)
}

func (a *arena) escapeIllegal(path string) string {
	out := *a
	for _, c := range []byte(path) {
		if isLegal(c) {
			out = append(out, c)
		} else {
			out = append(out, '%', upperHex[c>>4], upperHex[c&15])
		}
	}
	return a.keepIfChanged(out, path)
}

func (a *arena) editSegments(path string, edit func(string) string) string {
	out := *a
	for segment := range strings.SplitSeq(path[1:], "/") {
		out = append(append(out, '/'), edit(segment)...)
	}
	return a.keepIfChanged(out, path)
}

// withoutParameters reads a segment as servlet containers do.
func withoutParameters(segment string) string {
	name, _, _ := strings.Cut(segment, ";")
	return name
}

// withoutPadding reads a segment as Windows reads a file name.
func withoutPadding(segment string) string {
	return strings.TrimRightFunc(segment, func(c rune) bool { return c == '.' || isBlank(c) })
}

func isBlank(c rune) bool { return c <= ' ' }

func (a *arena) turnBackslashes(path string) string {
	out := *a
	for _, c := range []byte(path) {
		if c == '\\' {
			c = '/'
		}
		out = append(out, c)
	}
	return a.keepIfChanged(out, path)
}

// cutAtTerminator reads a decoded path as a URL again, or as a C string.
func cutAtTerminator(_ *arena, path string) string {
	if end := strings.IndexAny(path, "?#\x00"); end >= 0 {
		return path[:end]
	}
	return path
}

// withoutAuthority reads "//host/path" as URL parsers do.
func withoutAuthority(_ *arena, path string) string {
	if !strings.HasPrefix(path, "//") {
		return path
	}
	rest := strings.TrimLeft(path, "/")
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		return rest[slash:]
	}
	return "/"
}
