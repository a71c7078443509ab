package wire

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"google.golang.org/grpc/mem"
)

// Streams and gRPC have no header fields, so there a head of fixed size precedes each
// body: the Request itself one way, and a backendName the other.
type backendName [64]byte

// Frame gives the request as it travels on a stream.
func (r Request) Frame() io.Reader {
	head, _ := binary.Append(nil, binary.BigEndian, r) // fails only for a type of no fixed size
	return io.MultiReader(bytes.NewReader(head), r.Body())
}

// ReadHead reads a frame up to its body. It gives io.EOF if the stream ended between frames.
func ReadHead(stream io.Reader) (r Request, err error) {
	err = binary.Read(stream, binary.BigEndian, &r)
	return r, err
}

// ReplyFrame gives the response as it travels on a stream.
func (r Request) ReplyFrame(backend string) io.Reader {
	var name backendName
	copy(name[:], backend)
	return io.MultiReader(bytes.NewReader(name[:]), r.Reply())
}

// ExpectReplyFrame checks the next frame, and says who sent it.
func (r Request) ExpectReplyFrame(stream io.Reader) (backend string, err error) {
	var name backendName
	if _, err := io.ReadFull(stream, name[:]); err != nil {
		return "", err
	}
	return strings.TrimRight(string(name[:]), "\x00"), Expect(stream, r.Reply())
}

// The gRPC methods, whose messages are frames.
const (
	UnaryMethod  = "/stress.Stress/Unary"
	StreamMethod = "/stress.Stress/Stream"
)

// Codec sends an io.Reader as a gRPC message, and receives one into a *bytes.Buffer.
type Codec struct{}

// Name is that of the default, so that the content type is the usual one.
func (Codec) Name() string { return "proto" }

// Marshal reads the message to its end.
func (Codec) Marshal(message any) (mem.BufferSlice, error) {
	data, err := io.ReadAll(message.(io.Reader))
	return mem.BufferSlice{mem.SliceBuffer(data)}, err
}

// Unmarshal appends to the buffer.
func (Codec) Unmarshal(data mem.BufferSlice, message any) error {
	_, err := message.(*bytes.Buffer).Write(data.Materialize())
	return err
}
