package proxy

import (
	"net/netip"
	"testing"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/config"
)

func TestAddressListsSeeThroughMappingAndZones(t *testing.T) {
	var builder netipx.IPSetBuilder
	builder.AddPrefix(netip.MustParsePrefix("192.0.2.0/24"))
	builder.AddPrefix(netip.MustParsePrefix("fe80::/64"))
	set, _ := builder.IPSet()
	for text, listed := range map[string]bool{"::ffff:192.0.2.1": true, "fe80::1%eth0": true, "::ffff:198.51.100.1": false, "::192.0.2.1": false} {
		client := netip.MustParseAddr(text)
		denied, allowed := guardRefusal(&config.Guard{Deny: set}, client) != nil, guardRefusal(&config.Guard{Allow: set}, client) == nil
		if denied != listed || allowed != listed {
			t.Errorf("%s: denied is %v and allowed is %v, want %v", text, denied, allowed, listed)
		}
	}
}
