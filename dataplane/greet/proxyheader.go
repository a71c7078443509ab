package greet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"

	"github.com/pires/go-proxyproto"

	"sluice.dev/sluice/dataplane/proxy"
)

// From the PROXY protocol's specification. Version 1 is a line. Version 2 is a prefix
// that ends with the length of the rest.
const (
	maxV1Header = 107
	v2Prefix    = 16
)

var (
	errNoHeader      = errors.New("not a PROXY header")
	errPartialHeader = errors.New("the PROXY header is incomplete")
	errLongHeader    = errors.New("the PROXY header is too long")
)

func (c *greeting) readProxyHeader() {
	for {
		source, size, err := c.headers.parse(c.conn.Input())
		switch {
		case err == nil:
			c.conn.Consume(size)
			c.believe(source)
		case errors.Is(err, errNoHeader):
			c.turnAway(proxyHeaderMissing, noProxyHeader)
		case !errors.Is(err, errPartialHeader):
			c.turnAway(proxyHeaderInvalid, badProxyHeader)
		case c.conn.Read():
			continue
		case c.conn.ReadErr() != nil:
			c.endedEarly(proxyHeaderInvalid)
		}
		return
	}
}

// believe goes on with source as the client, unless it is zero. The header's destination
// is ignored, or a balancer for one Gateway could reach the ports of another.
func (c *greeting) believe(source netip.AddrPort) {
	c.client.Via = c.client.Remote.Addr()
	if source.IsValid() {
		c.client.Remote, c.client.IP, c.client.Named = source, source.Addr().String(), true
	}
	routing := c.Routing.Load()
	if port := routing.Port(c.client.Local); port == nil || !proxy.Announced(&c.client, port) {
		c.conn.Close() // the port changed meanwhile
	} else {
		c.speak(routing, port)
		c.conn.Wake()
	}
}

// headerParser gives the library whole headers, as it cannot wait for the rest of one.
type headerParser struct {
	source   bytes.Reader
	buffered bufio.Reader
}

// parse reads the header at the start of in. The client is zero if it names no TCP client,
// as in a balancer's own health check.
func (p *headerParser) parse(in []byte) (client netip.AddrPort, size int, err error) {
	if size, err = headerSize(in); err != nil {
		return client, 0, err
	}
	p.source.Reset(in[:size])
	defer p.source.Reset(nil)
	p.buffered.Reset(&p.source)
	header, err := proxyproto.Read(&p.buffered)
	if err != nil {
		return client, 0, err
	}
	if source, _, ok := header.TCPAddrs(); ok && header.Command.IsProxy() {
		named := source.AddrPort()
		client = netip.AddrPortFrom(named.Addr().Unmap(), named.Port())
	}
	return client, size, nil
}

func headerSize(in []byte) (int, error) {
	switch {
	case mayStartWith(in, proxyproto.SIGV1):
		return lineSize(in)
	case !mayStartWith(in, proxyproto.SIGV2):
		return 0, errNoHeader
	case len(in) < v2Prefix:
		return 0, errPartialHeader
	}
	switch rest := binary.BigEndian.Uint16(in[v2Prefix-2:]); {
	case rest > proxyproto.MaxV2HeaderSize:
		return 0, errLongHeader
	case len(in) < v2Prefix+int(rest):
		return 0, errPartialHeader
	default:
		return v2Prefix + int(rest), nil
	}
}

func lineSize(in []byte) (int, error) {
	if end := bytes.IndexByte(in[:min(len(in), maxV1Header)], '\n'); end >= 0 {
		return end + 1, nil
	}
	if len(in) < maxV1Header {
		return 0, errPartialHeader
	}
	return 0, errLongHeader
}

func mayStartWith(in, signature []byte) bool {
	return bytes.HasPrefix(signature, in[:min(len(in), len(signature))])
}

// isProxyHeader spots a balancer that sends a header which its port does not expect.
func isProxyHeader(in []byte) bool {
	return bytes.HasPrefix(in, []byte("PROXY TCP")) || bytes.HasPrefix(in, []byte("PROXY UNKNOWN")) || bytes.HasPrefix(in, proxyproto.SIGV2)
}
