package provision

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"net/netip"
	"slices"

	"sluice.dev/sluice/controller/address"
)

// pool is the addresses of one family that are handed out unasked.
type pool struct {
	family string
	// given are the operator's CIDRs, and ranges what the static pools leave of them.
	given, ranges address.Prefixes
}

func poolsOf(plan address.Plan) []*pool {
	pools := []*pool{{family: "IPv4"}, {family: "IPv6"}}
	for _, p := range pools {
		for _, prefix := range plan.Pools {
			if familyOf(prefix.Addr()) == p.family {
				p.given = append(p.given, prefix)
				p.ranges = append(p.ranges, without(prefix, plan.StaticPools)...)
			}
		}
	}
	return slices.DeleteFunc(pools, func(p *pool) bool { return len(p.ranges) == 0 })
}

func familyOf(ip netip.Addr) string {
	if ip.Is4() {
		return "IPv4"
	}
	return "IPv6"
}

// without cuts holes in a prefix by halving it, so that no search has to walk across one.
func without(prefix netip.Prefix, holes address.Prefixes) address.Prefixes {
	if !slices.ContainsFunc(holes, prefix.Overlaps) {
		return address.Prefixes{prefix}
	}
	if slices.ContainsFunc(holes, func(hole netip.Prefix) bool { return hole.Overlaps(prefix) && hole.Bits() <= prefix.Bits() }) {
		return nil
	}
	last := within(prefix, slices.Repeat([]byte{0xff}, 16))
	lower, upper := netip.PrefixFrom(prefix.Addr(), prefix.Bits()+1), netip.PrefixFrom(last, prefix.Bits()+1).Masked()
	return append(without(lower, holes), without(upper, holes)...)
}

// within gives the address of a prefix that takes its host bits from host.
func within(prefix netip.Prefix, host []byte) netip.Addr {
	bytes := prefix.Addr().AsSlice()
	for i := range bytes {
		bytes[i] |= host[i] & (0xff >> max(prefix.Bits()-8*i, 0))
	}
	ip, _ := netip.AddrFromSlice(bytes)
	return ip
}

func (p *pool) offers(ip netip.Addr) bool { return p.ranges.Contains(ip) && !p.shuns(ip) }

// shuns reports whether other machines may take an address for a subnet's own, its
// broadcast or its routers' anycast. A CIDR of one address is taken at its word.
func (p *pool) shuns(ip netip.Addr) bool {
	if slices.Contains(p.given, netip.PrefixFrom(ip, ip.BitLen())) {
		return false
	}
	if ip.Is4() {
		return ip.As4()[3] == 0 || ip.As4()[3] == 255
	}
	return slices.ContainsFunc(p.given, func(prefix netip.Prefix) bool { return prefix.Addr() == ip })
}

// all yields every address on offer, from a place that seed picks.
func (p *pool) all(seed [sha256.Size]byte) iter.Seq[netip.Addr] {
	first := int(binary.BigEndian.Uint32(seed[16:]) % uint32(len(p.ranges)))
	return func(yield func(netip.Addr) bool) {
		for _, prefix := range slices.Concat(p.ranges[first:], p.ranges[:first]) {
			start := within(prefix, seed[:])
			for ip, wrapped := start, false; !wrapped; wrapped = ip == start {
				if !p.shuns(ip) && !yield(ip) {
					return
				}
				if ip = ip.Next(); !prefix.Contains(ip) {
					ip = prefix.Addr()
				}
			}
		}
	}
}
