package accesslog

import (
	"strconv"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// cutMark ends a text that was too long.
const cutMark = "..."

// encoder appends JSON without allocating, which encoding/json cannot. A key comes
// with the punctuation around it. What is empty or Absent is left out.
type encoder struct {
	out   []byte
	query bool

	second int64
	stamp  []byte // how a line begins in that second
}

func (c *encoder) begin(at time.Time) {
	if second := at.Unix(); second != c.second || c.stamp == nil {
		c.second, c.stamp = second, at.UTC().AppendFormat(append(c.stamp[:0], `{"time":"`...), "2006-01-02T15:04:05")
	}
	c.out = append(c.out, c.stamp...)
	c.thousandths(int64(at.Nanosecond() / 1e6))
	c.out = append(c.out, `Z"`...)
}

func (c *encoder) thousandths(n int64) {
	c.out = append(c.out, '.', byte('0'+n/100), byte('0'+n/10%10), byte('0'+n%10))
}

func (c *encoder) number(key string, n int64) {
	if n != Absent {
		c.out = strconv.AppendInt(append(c.out, key...), n, 10)
	}
}

func (c *encoder) milliseconds(key string, d time.Duration) {
	if d != Absent {
		c.number(key, d.Milliseconds())
		c.thousandths(d.Microseconds() % 1000)
	}
}

// plain holds the bytes that stand for themselves.
var plain = func() (table [256]bool) {
	for b := ' '; b <= '~'; b++ {
		table[b] = b != '"' && b != '\\'
	}
	return table
}()

// text writes at most limit bytes of s, and then the cutMark if there was more.
func (c *encoder) text(key, s string, limit int) {
	if s == "" {
		return
	}
	c.out = append(c.out, key...)
	end, n := len(c.out)+limit, 0
	for n < min(len(s), limit) && plain[s[n]] {
		n++
	}
	c.out = append(c.out, s[:n]...)
	for _, r := range s[n:] {
		before := len(c.out)
		if c.out = appendRune(c.out, r); len(c.out) > end {
			c.out = append(c.out[:before], cutMark...)
			break
		}
	}
	c.out = append(c.out, '"')
}

// appendRune escapes whatever a terminal or a reader of lines might act on.
func appendRune(out []byte, r rune) []byte {
	switch {
	case r == '"' || r == '\\':
		return append(out, '\\', byte(r))
	case unicode.IsPrint(r):
		return utf8.AppendRune(out, r)
	}
	const hex = "0123456789abcdef"
	var units [2]uint16
	for _, u := range utf16.AppendRune(units[:0], r) {
		out = append(out, '\\', 'u', hex[u>>12], hex[u>>8&15], hex[u>>4&15], hex[u&15])
	}
	return out
}
