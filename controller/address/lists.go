package address

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Prefixes is a list of CIDRs, written with commas.
type Prefixes []netip.Prefix

// Contains reports whether any of the CIDRs holds ip.
func (p Prefixes) Contains(ip netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(ip) })
}

func (p Prefixes) String() string { return join(p) }

// Type implements pflag.Value.
func (*Prefixes) Type() string { return "CIDR,..." }

// Set adds to the list. It refuses host bits, as 10.0.0.200/24 is more likely to mean
// one address than a subnet that has other machines on it.
func (p *Prefixes) Set(text string) error {
	for _, field := range fields(text) {
		prefix, err := netip.ParsePrefix(field)
		if err != nil || prefix.Addr().Is4In6() {
			return fmt.Errorf("%q is not a CIDR such as 192.0.2.16/28", field)
		}
		if prefix != prefix.Masked() {
			return fmt.Errorf("%s does not begin its range, which is %s", prefix, prefix.Masked())
		}
		*p = append(*p, prefix)
	}
	return nil
}

// PortRange includes both of its ends.
type PortRange struct{ First, Last uint16 }

func (r PortRange) String() string {
	if r.First == r.Last {
		return strconv.Itoa(int(r.First))
	}
	return fmt.Sprintf("%d-%d", r.First, r.Last)
}

// Ports is a list such as "80,443,8000-8999".
type Ports []PortRange

// Contains reports whether any of the ranges holds port.
func (p Ports) Contains(port uint16) bool {
	return slices.ContainsFunc(p, func(r PortRange) bool { return r.First <= port && port <= r.Last })
}

func (p Ports) String() string { return join(p) }

// Type implements pflag.Value.
func (*Ports) Type() string { return "PORTS" }

// Set replaces the list.
func (p *Ports) Set(text string) error {
	*p = nil
	for _, field := range fields(text) {
		from, to, isRange := strings.Cut(field, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.ParseUint(from, 10, 16)
		last, badLast := strconv.ParseUint(to, 10, 16)
		if badFirst != nil || badLast != nil || first == 0 || first > last {
			return fmt.Errorf("%q is neither a port nor a range such as 8000-8999", field)
		}
		*p = append(*p, PortRange{uint16(first), uint16(last)})
	}
	return nil
}

func fields(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func join[T fmt.Stringer](all []T) string {
	texts := make([]string, len(all))
	for i, one := range all {
		texts[i] = one.String()
	}
	return strings.Join(texts, ",")
}
