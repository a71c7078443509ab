package matcher

import "unsafe"

// Scratch holds the temporary memory of normalisation and lookups, so that
// they allocate nothing once it is warm. The zero value is ready. It is not
// safe for concurrent use: keep one per event loop.
type Scratch struct {
	text   arena
	search search

	readings []string
}

// Reset invalidates the strings that Host and Path returned, and reuses their
// memory.
func (s *Scratch) Reset() { s.text = s.text[:0] }

// arena is memory that strings are appended to. Growth leaves earlier strings
// on the old array, which they keep alive.
type arena []byte

// since returns what was appended from start on, without copying it.
func (a arena) since(start int) string {
	return unsafe.String(unsafe.SliceData(a[start:]), len(a)-start)
}

func (a *arena) lower(s string) string {
	start := len(*a)
	text := append(*a, s...)
	for i := start; i < len(text); i++ {
		text[i] = lower(text[i])
	}
	*a = text
	return text.since(start)
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}
