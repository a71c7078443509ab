package matcher

import (
	"iter"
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

// HostReadings yields the hosts that a server might find in an authority that is not plain:
// the one that it is matched by, and each name within it, the port aside.
func (s *Scratch) HostReadings(authority string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(s.Host(authority)) {
			return
		}
		isSeparator := func(c rune) bool { return c > 0xff || pathClass[c]&classUnreserved == 0 }
		for name := range strings.FieldsFuncSeq(s.text.lower(s.text.unescape(authority)), isSeparator) {
			if strings.Trim(name, "0123456789") != "" && !yield(strings.Trim(name, ".")) {
				return
			}
		}
	}
}
