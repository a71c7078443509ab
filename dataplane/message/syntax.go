package message

import (
	"iter"
	"strings"
)

// Classes of bytes, from RFC 9110 and RFC 3986.
const (
	TokenByte = 1 << iota
	LowerTokenByte
	HostByte
	TargetByte
	valueByte
)

var byteClass = func() (classes [256]uint8) {
	for i := range classes {
		c := byte(i)
		alphanumeric := c-'0' < 10 || c|0x20-'a' < 26
		if alphanumeric || strings.IndexByte("!#$%&'*+-.^_`|~", c) >= 0 {
			classes[c] |= TokenByte
			if Lower(c) == c {
				classes[c] |= LowerTokenByte
			}
		}
		if alphanumeric || strings.IndexByte("-._~%!$&'()*+,;=:[]", c) >= 0 {
			classes[c] |= HostByte
		}
		// Browsers send some bytes unescaped that RFC 3986 does not allow. A
		// "#" is refused because backends disagree on whether it ends the path.
		if c > ' ' && c != 0x7f && c != '#' {
			classes[c] |= TargetByte
		}
		if c >= ' ' && c != 0x7f || c == '\t' {
			classes[c] |= valueByte
		}
	}
	return classes
}()

// Span returns how many leading bytes of s are in class.
func Span(s string, class uint8) int {
	for i := range len(s) {
		if byteClass[s[i]]&class == 0 {
			return i
		}
	}
	return len(s)
}

// ValueSpan is Span for valueByte. It takes eight bytes at a time, for cookies.
func ValueSpan(s string) int {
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
	return i + Span(s[i:], valueByte)
}

// IsBlank reports whether c is a space or a tab.
func IsBlank(c byte) bool { return c == ' ' || c == '\t' }

// TrimBlanks removes them from both ends.
func TrimBlanks(s string) string {
	for s != "" && IsBlank(s[0]) {
		s = s[1:]
	}
	for s != "" && IsBlank(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

// ListItems yields the members of a comma-separated field value.
func ListItems(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for list != "" {
			var item string
			item, list, _ = strings.Cut(list, ",")
			if item = TrimBlanks(item); item != "" && !yield(item) {
				return
			}
		}
	}
}

// ParseDecimal accepts digits alone, as many as fit an int64 for certain.
func ParseDecimal(s string) (n int64, ok bool) {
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

// ListHas reports whether a list has a member, in any case.
func ListHas(list, want string) bool {
	for item := range ListItems(list) {
		if EqualFold(item, want) {
			return true
		}
	}
	return false
}
