package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http/httputil"
	"strconv"
)

// http1 reads no more of a response than it checks: net/http's reader would cost
// as much as the gateway's whole work.
type http1 struct {
	in   *bufio.Reader
	out  io.Writer
	open call
	rest expected
}

const chunked, unframed = -1, -2

func (h *http1) send(c call) error {
	h.open = c
	_, err := h.out.Write(c.payload)
	return err
}

func (h *http1) receive() (call, error) {
	status, err := h.in.ReadSlice('\n')
	if err != nil {
		return call{}, fmt.Errorf("waiting for a response: %w", err)
	}
	answered := h.open
	if h.open = (call{}); answered.exchange == nil || !bytes.HasPrefix(status, []byte("HTTP/1.1 200 ")) {
		return call{}, fmt.Errorf("unexpected response %.80q", status)
	}
	h.rest = answered.want
	if err := h.readRest(); err != nil {
		return call{}, fmt.Errorf("reading a response: %w", err)
	}
	return answered, h.rest.end()
}

func (h *http1) readRest() error {
	switch length, err := h.readFields(); {
	case err != nil:
		return err
	case length >= 0:
		return h.readBody(length)
	case length == unframed:
		return errors.New("it has no length")
	}
	if _, err := io.Copy(&h.rest, httputil.NewChunkedReader(h.in)); err != nil {
		return err
	}
	_, err := h.readFields()
	return err
}

// readFields reads to the end of a head or of trailers, and returns the body's length.
func (h *http1) readFields() (length int, err error) {
	for length = unframed; ; {
		line, err := h.in.ReadSlice('\n')
		if err != nil || len(line) <= len("\r\n") {
			return length, err
		}
		switch name, value, _ := bytes.Cut(line, []byte(":")); {
		case bytes.EqualFold(name, []byte("Transfer-Encoding")):
			length = chunked
		case bytes.EqualFold(name, []byte("Content-Length")):
			if length, err = strconv.Atoi(string(bytes.TrimSpace(value))); err != nil || length < 0 {
				return 0, fmt.Errorf("its length is %q", value)
			}
		}
	}
}

func (h *http1) readBody(length int) error {
	for length > 0 {
		if _, err := h.in.Peek(1); err != nil {
			return err
		}
		part, _ := h.in.Peek(min(length, h.in.Buffered())) // it is buffered
		if _, err := h.rest.Write(part); err != nil {
			return err
		}
		n, _ := h.in.Discard(len(part))
		length -= n
	}
	return nil
}
