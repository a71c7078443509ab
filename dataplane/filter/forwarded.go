package filter

import (
	"iter"
	"math"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/message"
)

// maxHops bounds the search for a client through trusted proxies.
const maxHops = 32

// unknownClient stands for one that its proxy did not name legibly. The proxy's own address
// would lend it the proxy's rights, and what lies further left is the client's own word.
var unknownClient = netip.IPv4Unspecified()

// believe takes from a trusted proxy the four fields that balancers commonly set. They
// pass on the other identity fields, and other spellings of these, as any client sent them.
func (id *identity) believe(request *message.Head, proxies *netipx.IPSet) {
	client, hops := findClient(request, proxies)
	if hops > 0 {
		var text [64]byte
		id.chain = request.JoinList(chain(request.Fields, id.IP))
		id.Addr, id.IP, id.relayed = client, request.Keep(client.AppendTo(text[:0])), true
	}
	// Where each proxy appends, the first trusted one saw the client's own connection.
	if scheme := parseScheme(fromRight(request, forwardedProto, hops)); scheme != "" {
		id.Scheme, id.relayed = scheme, true
	}
	port := fromRight(request, forwardedPort, hops)
	if _, ok := parsePort(port); ok {
		id.port = port
	}
	if host := fromRight(request, forwardedHost, 1); host != "" && message.Span(host, message.HostByte) == len(host) {
		id.host = host
	}
}

// findClient returns the rightmost address that is not a proxy's, or else the leftmost, and
// how many proxies stand between it and us. That is zero if they name nobody.
func findClient(request *message.Head, proxies *netipx.IPSet) (client netip.Addr, hops int) {
	for entry := range backward(request, forwardedFor) {
		var ok bool
		hops++
		if client, ok = parseNode(entry); !ok || hops > maxHops {
			return unknownClient, hops
		}
		if !IsProxy(proxies, client) {
			break
		}
	}
	return client, hops
}

// IsProxy reports whether an address that a trusted peer has named is another proxy's. A set
// of all addresses is for peers that cannot be listed, and says nothing of who is behind them:
// taken at its word, it would let every client choose its own address.
func IsProxy(proxies *netipx.IPSet, named netip.Addr) bool {
	return proxies.Contains(named) && !proxies.ContainsPrefix(netip.PrefixFrom(named, 0).Masked())
}

// backward yields the entries of a list, over all its lines, from last to first.
func backward(request *message.Head, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, field := range slices.Backward(request.Fields) {
			if !field.Is(name) {
				continue
			}
			for rest := field.Value; rest != ""; {
				comma := strings.LastIndexByte(rest, ',')
				if entry := message.TrimBlanks(rest[comma+1:]); entry != "" && !yield(entry) {
					return
				}
				rest = rest[:max(comma, 0)]
			}
		}
	}
}

// fromRight returns a list's nth entry from the end, or its first if it is shorter.
func fromRight(request *message.Head, name string, n int) (entry string) {
	for entry = range backward(request, name) {
		if n--; n <= 0 {
			break
		}
	}
	return entry
}

// chain yields the lines of X-Forwarded-For, and then the peer.
func chain(fields []message.Field, peer string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range fields {
			if fields[i].Is(forwardedFor) && fields[i].Value != "" && !yield(fields[i].Value) {
				return
			}
		}
		yield(peer)
	}
}

// parseNode reads an address, with or without brackets, a zone or a port, into the one
// form that address lists have.
func parseNode(text string) (netip.Addr, bool) {
	if strings.HasPrefix(text, "[") || strings.Count(text, ":") == 1 {
		host := withoutPort(text)
		if port := text[len(host):]; port != "" && !isDecimal(port[1:]) {
			return netip.Addr{}, false
		}
		if text = host; len(host) > 1 && host[0] == '[' && host[len(host)-1] == ']' {
			text = host[1 : len(host)-1]
		}
	}
	if zone := strings.IndexByte(text, '%'); zone > 0 && strings.Contains(text[:zone], ":") {
		text = text[:zone]
	}
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err == nil
}

func isDecimal(text string) bool {
	_, ok := message.ParseDecimal(text)
	return ok
}

func parsePort(text string) (uint16, bool) {
	n, ok := message.ParseDecimal(text)
	return uint16(n), ok && n > 0 && n <= math.MaxUint16
}

// parseScheme allows for proxies that give a WebSocket a scheme of its own.
func parseScheme(text string) string {
	switch {
	case message.EqualFold(text, "https"), message.EqualFold(text, "wss"):
		return "https"
	case message.EqualFold(text, "http"), message.EqualFold(text, "ws"):
		return "http"
	}
	return ""
}
