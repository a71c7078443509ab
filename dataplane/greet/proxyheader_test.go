package greet

import (
	"bufio"
	"bytes"
	"errors"
	"testing"

	"github.com/pires/go-proxyproto"
)

// FuzzProxyHeader holds the end that we find to where the library stops reading, however
// the bytes arrive.
func FuzzProxyHeader(f *testing.F) {
	for _, seed := range []string{
		"PROXY TCP4 192.0.2.1 192.0.2.2 1 2\r\nGET",
		"PROXY TCP6 ::ffff:192.0.2.1 ::1 1 2\r\n\r\n",
		"PROXY UNKNOWN anything\r\n",
		"\r\n\r\n\x00\r\nQUIT\n\x20\x00\x00\x02abc",
		"\r\n\r\n\x00\r\nQUIT\n\x21\x11\x00\x10abcdefghijkl\x04\x00\x01x\x16\x03",
	} {
		f.Add([]byte(seed))
	}
	var parser headerParser
	f.Fuzz(func(t *testing.T, in []byte) {
		client, size, err := parser.parse(in)
		whole := bufio.NewReaderSize(bytes.NewReader(in), len(in))
		if _, want := proxyproto.Read(whole); (err == nil) != (want == nil) || err == nil && size != len(in)-whole.Buffered() {
			t.Fatalf("we took %d bytes (%v), and the library %d (%v)", size, err, len(in)-whole.Buffered(), want)
		}
		if client.Addr().Is4In6() || errors.Is(err, errPartialHeader) && len(in) >= v2Prefix+int(proxyproto.MaxV2HeaderSize) {
			t.Fatalf("got %v, %v", client, err)
		}
		for n := range size {
			if _, _, err := parser.parse(in[:n]); !errors.Is(err, errPartialHeader) {
				t.Fatalf("the first %d bytes gave %v", n, err)
			}
		}
	})
}
