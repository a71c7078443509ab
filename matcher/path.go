package matcher

import (
	"bytes"
	"strings"
)

// Path normalises a request's path, which starts with "/" and has no query.
//
// forward is the client's bytes with only dot segments resolved, escaped ones
// included (RFC 3986, section 5.2.4).
//
// match is forward in canonical spelling: escapes of unreserved characters are
// decoded once, other escapes are in upper case, bytes outside ASCII are
// escaped, and a run of slashes is one slash. Malformed escapes stay as they
// are, and %2F is never a separator.
//
// Either is raw itself where there was nothing to change.
func (s *Scratch) Path(raw string) (forward, match string) {
	if isPlainPath(raw) {
		return raw, raw
	}
	forward = s.text.resolveDots(raw)
	return forward, s.text.respell(forward)
}

// Classes of the bytes in a path. A slash shifted left is classBadStart, which
// lets isPlainPath test a pair of bytes without a branch.
const (
	classSlash    = 1 << iota
	classBadStart // may make a segment empty or a dot segment
	classRespell
	classUnreserved
)

var pathClass = func() (class [256]uint8) {
	for c := range class {
		switch {
		case c == '%' || c >= 0x80:
			class[c] = classRespell
		case lower(byte(c))-'a' < 26 || byte(c)-'0' < 10 || strings.ContainsRune("-._~", rune(c)):
			class[c] = classUnreserved
		}
	}
	class['/'] |= classSlash | classBadStart
	class['.'] |= classBadStart
	return class
}()

// isPlainPath reports whether a path has no escape, no byte outside ASCII and
// no slash followed by a slash or a dot.
func isPlainPath(path string) bool {
	var previous, found uint8
	for i := range len(path) {
		class := pathClass[path[i]]
		found |= class & (previous<<1&classBadStart | classRespell)
		previous = class
	}
	return found == 0
}

func (a *arena) resolveDots(path string) string {
	start, out := len(*a), *a
	for rest := path; rest != ""; {
		end := segmentEnd(rest, 0)
		segment := rest[:end]
		rest = rest[end:]
		dots := countDots(segment[1:])
		if dots == 0 {
			out = append(out, segment...)
			continue
		}
		if dots == 2 {
			out = out[:start+max(0, bytes.LastIndexByte(out[start:], '/'))]
		}
		if rest == "" {
			out = append(out, '/')
		}
	}
	return a.keepIfChanged(out, path)
}

// segmentEnd returns the end of the segment whose slash is at path[slash].
func segmentEnd(path string, slash int) int {
	end := slash + 1
	for end < len(path) && path[end] != '/' {
		end++
	}
	return end
}

// countDots gives 1 for ".", 2 for ".." and 0 for any other segment.
func countDots(segment string) int {
	dots := 0
	for ; segment != "" && dots < 2; dots++ {
		if segment[0] == '.' {
			segment = segment[1:]
		} else if c, ok := escapeAt(segment, 0); ok && c == '.' {
			segment = segment[escapeLen:]
		} else {
			return 0
		}
	}
	if segment != "" {
		return 0
	}
	return dots
}

func (a *arena) respell(path string) string {
	out := *a
	for i := 0; i < len(path); i++ {
		c, escaped := escapeAt(path, i)
		if escaped {
			i += escapeLen - 1
		}
		switch {
		case c >= 0x80 || escaped && pathClass[c]&classUnreserved == 0:
			out = append(out, '%', upperHex[c>>4], upperHex[c&15])
		case c != '/' || i == 0 || path[i-1] != '/':
			out = append(out, c)
		}
	}
	return a.keepIfChanged(out, path)
}

// keepIfChanged takes out, which is a with one more string, and returns that
// string, or the original if they are the same.
func (a *arena) keepIfChanged(out arena, original string) string {
	start := len(*a)
	if out.since(start) == original {
		*a = out[:start]
		return original
	}
	*a = out
	return out.since(start)
}

// canonicalPath spells a rule's path as Scratch.Path spells a request's.
func canonicalPath(path string) string {
	_, match := new(Scratch).Path(path)
	return match
}

// canonicalPrefix also drops a trailing slash, so that "/" becomes "".
func canonicalPrefix(prefix string) string {
	return strings.TrimSuffix(canonicalPath(prefix), "/")
}

// PrefixSegments returns how many segments a PathPrefix value covers: 0 for
// "/", and 2 for both "/a/b" and "/a/b/".
func PrefixSegments(prefix string) int {
	return strings.Count(canonicalPrefix(prefix), "/")
}

// TrimSegments returns what remains of a forward path after its first n
// non-empty segments. That is empty or starts with "/".
func TrimSegments(forward string, n int) string {
	for n > 0 && forward != "" {
		end := segmentEnd(forward, 0)
		if end > 1 {
			n--
		}
		forward = forward[end:]
	}
	return forward
}
