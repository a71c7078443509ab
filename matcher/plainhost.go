package matcher

import (
	"net/netip"
	"strings"
)

// IsPlainHost reports whether every server reads an authority as Scratch.Host does: it is
// a name with no empty label, or an IPv6 literal, and at most a port of digits follows.
func IsPlainHost(authority string) bool {
	host := withoutPort(authority)
	if strings.TrimLeft(strings.TrimPrefix(authority[len(host):], ":"), "0123456789") != "" {
		return false
	}
	if literal, ok := strings.CutPrefix(host, "["); ok {
		literal, closed := strings.CutSuffix(literal, "]")
		address, err := netip.ParseAddr(literal)
		return closed && err == nil && address.Is6() && address.Zone() == ""
	}
	previous := byte('.')
	for _, c := range []byte(host) {
		if pathClass[c]&classUnreserved == 0 || c == '.' && previous == '.' {
			return false
		}
		previous = c
	}
	return host != ""
}
