package http1

import (
	"bytes"
	"strconv"
	"strings"
	"unsafe"

	"sluice.dev/sluice/dataplane/link"
	"sluice.dev/sluice/dataplane/message"
)

// maxChunkLine bounds a chunk's size and extensions, which are not forwarded.
const maxChunkLine = 4096

type bodyState uint8

const (
	bodyDone bodyState = iota
	inCounted
	inUntilClose
	atChunkSize
	inChunk
	atChunkEnd
	atTrailers
)

// bodyDecoder takes the framing off a body.
type bodyDecoder struct {
	state bodyState
	left  int64 // of the counted body or the chunk
}

func newBodyDecoder(f framing, length int64) bodyDecoder {
	states := [...]bodyState{noBody: bodyDone, counted: inCounted, chunked: atChunkSize, untilClose: inUntilClose}
	return bodyDecoder{states[f], length}
}

// decode takes one step, in any state but bodyDone and atTrailers. It returns
// the body bytes found and how much of in it used, which is 0 if it needs more.
//
// Unlike a head's, these lines must end in CRLF: parsers that disagree about a
// lone LF disagree about where the message ends.
func (d *bodyDecoder) decode(in []byte) (data []byte, used int, f *fault) {
	switch d.state {
	case inUntilClose:
		return in, len(in), nil
	case atChunkSize:
		used, f = d.startChunk(in)
		return nil, used, f
	case atChunkEnd:
		if len(in) < 2 {
			return nil, 0, nil
		}
		if in[0] != '\r' || in[1] != '\n' {
			return nil, 0, badChunk
		}
		d.state = atChunkSize
		return nil, 2, nil
	}
	used = int(min(int64(len(in)), d.left))
	d.skip(used)
	return in[:used], used, nil
}

// opaque is how many of the next bytes are body for certain.
func (d *bodyDecoder) opaque() int64 {
	switch d.state {
	case inCounted, inChunk:
		return d.left
	case inUntilClose:
		return link.Unbounded
	}
	return 0
}

// skip accounts for n of those.
func (d *bodyDecoder) skip(n int) {
	d.left -= int64(n)
	switch {
	case d.left == 0 && d.state == inChunk:
		d.state = atChunkEnd
	case d.left == 0 && d.state == inCounted:
		d.state = bodyDone
	}
}

func (d *bodyDecoder) startChunk(in []byte) (int, *fault) {
	end := bytes.IndexByte(in[:min(len(in), maxChunkLine)], '\n')
	if end < 0 && len(in) < maxChunkLine {
		return 0, nil
	}
	if end < 1 || in[end-1] != '\r' {
		return 0, badChunk
	}
	size, ok := parseChunkLine(unsafe.String(&in[0], end-1))
	if !ok {
		return 0, badChunk
	}
	if d.state, d.left = inChunk, size; size == 0 {
		d.state = atTrailers
	}
	return end + 1, nil
}

func parseChunkLine(line string) (size int64, ok bool) {
	digits := message.Span(line, message.TokenByte)
	extensions := message.TrimBlanks(line[digits:])
	if extensions != "" && (extensions[0] != ';' || message.ValueSpan(extensions) < len(extensions)) {
		return 0, false
	}
	n, err := strconv.ParseUint(line[:digits], 16, 63)
	return int64(n), err == nil
}

func parseTrailers(text string, h *message.Head, maxFields int) *fault {
	if strings.Count(text, "\n") != strings.Count(text, "\r\n") {
		return badChunk
	}
	f := parseFields(text, h, maxFields, false)
	h.KeepTrailerFields()
	return f
}
