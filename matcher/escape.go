package matcher

import "strings"

const (
	escapeLen = len("%00")
	upperHex  = "0123456789ABCDEF"
)

// escapeAt decodes the percent-escape at s[i], or returns s[i] and false if
// there is no well-formed one.
func escapeAt(s string, i int) (c byte, ok bool) {
	if s[i] != '%' || i+escapeLen > len(s) {
		return s[i], false
	}
	high, low := hexDigit(s[i+1]), hexDigit(s[i+2])
	if high|low > 15 {
		return '%', false
	}
	return high<<4 | low, true
}

// hexDigit returns more than 15 for a byte that is not one.
func hexDigit(c byte) byte {
	switch {
	case c-'0' < 10:
		return c - '0'
	case lower(c)-'a' < 6:
		return lower(c) - 'a' + 10
	}
	return 0xff
}

// unescape percent-decodes a query's name or value. A malformed escape stays
// as it is, and so does "+", which only HTML forms read as a space.
func (a *arena) unescape(s string) string {
	if strings.IndexByte(s, '%') < 0 {
		return s
	}
	out := *a
	for i := 0; i < len(s); i++ {
		c, escaped := escapeAt(s, i)
		if escaped {
			i += escapeLen - 1
		}
		out = append(out, c)
	}
	return a.keepIfChanged(out, s)
}
