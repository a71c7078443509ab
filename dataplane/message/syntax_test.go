package message

import (
	"bytes"
	"testing"
)

func TestValueSpanAgreesWithTheTable(t *testing.T) {
	for _, filler := range []byte{' ', 'a', '~', 0x80, 0xff} {
		for c := range 256 {
			for at := range 20 {
				text := bytes.Repeat([]byte{filler}, 20)
				text[at] = byte(c)
				if got, want := ValueSpan(string(text)), Span(string(text), valueByte); got != want {
					t.Fatalf("%q: %d, want %d", text, got, want)
				}
			}
		}
	}
}
