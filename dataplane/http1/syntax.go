package http1

import (
	"iter"
	"strings"
)

// Classes of bytes, from RFC 9110 and RFC 3986.
const (
	tokenByte = 1 << iota
	hostByte
	targetByte
	valueByte
)

var byteClass = func() (classes [256]uint8) {
	for i := range classes {
		c := byte(i)
		alphanumeric := c-'0' < 10 || c|0x20-'a' < 26
		if alphanumeric || strings.IndexByte("!#$%&'*+-.^_`|~", c) >= 0 {
			classes[c] |= tokenByte
		}
		if alphanumeric || strings.IndexByte("-._~%!$&'()*+,;=:[]", c) >= 0 {
			classes[c] |= hostByte
		}
		// Browsers send some bytes unescaped that RFC 3986 does not allow. A
		// "#" is refused because backends disagree on whether it ends the path.
		if c > ' ' && c != 0x7f && c != '#' {
			classes[c] |= targetByte
		}
		if c >= ' ' && c != 0x7f || c == '\t' {
			classes[c] |= valueByte
		}
	}
	return classes
}()

// span returns how many leading bytes of s are in class.
func span(s string, class uint8) int {
	for i := range len(s) {
		if byteClass[s[i]]&class == 0 {
			return i
		}
	}
	return len(s)
}

// valueSpan is span for valueByte. It takes eight bytes at a time, for cookies.
func valueSpan(s string) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		control, del := word-ones*' ', (word^ones*0x7f)-ones
		if (control|del)&^word&highBits != 0 {
			break
		}
	}
	return i + span(s[i:], valueByte)
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func trimBlanks(s string) string {
	for s != "" && isBlank(s[0]) {
		s = s[1:]
	}
	for s != "" && isBlank(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

// cutLineEnd removes a leading CRLF or, as RFC 9112 (2.2) allows, a lone LF.
func cutLineEnd(s string) (rest string, ok bool) {
	if len(s) >= 2 && s[0] == '\r' && s[1] == '\n' {
		return s[2:], true
	}
	return strings.CutPrefix(s, "\n")
}

// listItems yields the members of a comma-separated field value.
func listItems(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for list != "" {
			var item string
			item, list, _ = strings.Cut(list, ",")
			if item = trimBlanks(item); item != "" && !yield(item) {
				return
			}
		}
	}
}

// parseDecimal accepts digits alone, as many as fit an int64 for certain.
func parseDecimal(s string) (n int64, ok bool) {
	if s == "" || len(s) > 18 {
		return 0, false
	}
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	return n, true
}
