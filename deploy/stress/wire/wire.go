// Package wire is what the load and the backend say to each other. Both bodies
// follow from a request's ID, so each side can check every byte that it gets.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

// Over HTTP, a request is described in RequestField and the backend names itself in BackendField.
const (
	RequestField = "Stress-Request"
	BackendField = "Stress-Backend"
)

// ErrCorrupt is for bytes that differ from those sent. A body that is cut short is not corrupt.
var ErrCorrupt = errors.New("corrupt")

// A Request sends Up bytes, and asks for Down bytes after a wait of Hold.
type Request struct {
	ID       uint64
	Up, Down int64
	Hold     time.Duration
}

func (r Request) String() string { return fmt.Sprint(r.ID, r.Up, r.Down, int64(r.Hold)) }

// Parse reads what String wrote.
func Parse(text string) (r Request, err error) {
	_, err = fmt.Sscan(text, &r.ID, &r.Up, &r.Down, &r.Hold)
	return r, err
}

// Body gives the request's body.
func (r Request) Body() io.Reader { return Random(r.ID, r.Up) }

// Reply gives the response's body.
func (r Request) Reply() io.Reader { return Random(^r.ID, r.Down) }

// Random gives size bytes that depend only on the seed.
func Random(seed uint64, size int64) io.Reader {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	return io.LimitReader(rand.NewChaCha8(key), size)
}

// Expect reads all of want from got, and no more.
func Expect(got, want io.Reader) error {
	_, err := io.CopyBuffer(&comparer{got: got}, want, make([]byte, chunk))
	return err
}

// ExpectAll also requires got to end there.
func ExpectAll(got, want io.Reader) error {
	if err := Expect(got, want); err != nil {
		return err
	}
	return ExpectEnd(got)
}

// ExpectEnd requires a clean end of file.
func ExpectEnd(got io.Reader) error {
	extra, err := io.Copy(io.Discard, got)
	if extra > 0 {
		return fmt.Errorf("%w: %d bytes too many", ErrCorrupt, extra)
	}
	return err
}

const chunk = 8 << 10

type comparer struct {
	got    io.Reader
	offset int
	buffer [chunk]byte
}

func (c *comparer) Write(want []byte) (int, error) {
	n, err := io.ReadFull(c.got, c.buffer[:len(want)])
	if !bytes.Equal(c.buffer[:n], want[:n]) {
		return 0, fmt.Errorf("%w: within %d bytes after byte %d", ErrCorrupt, n, c.offset)
	}
	if c.offset += n; err != nil {
		return n, fmt.Errorf("after %d bytes: %w", c.offset, err)
	}
	return n, nil
}
