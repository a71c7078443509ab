package provision

import (
	"net/netip"
	"slices"
	"testing"

	"sluice.dev/sluice/controller/address"
)

func TestWhatAPoolOffers(t *testing.T) {
	for _, test := range []struct{ pools, static, want []string }{
		{pools: []string{"192.0.2.0/30"}, want: []string{"192.0.2.1", "192.0.2.2", "192.0.2.3"}},
		{pools: []string{"192.0.2.254/31", "192.0.3.0/32"}, want: []string{"192.0.2.254", "192.0.3.0"}},
		{pools: []string{"255.255.255.252/30"}, want: []string{"255.255.255.252", "255.255.255.253", "255.255.255.254"}},
		{pools: []string{"192.0.2.8/29"}, static: []string{"192.0.2.9/32", "192.0.2.12/30"}, want: []string{"192.0.2.8", "192.0.2.10", "192.0.2.11"}},
		{pools: []string{"192.0.2.8/29"}, static: []string{"192.0.2.0/24"}},
		{pools: []string{"2001:db8::4/127", "2001:db8::8/128"}, want: []string{"2001:db8::5", "2001:db8::8"}},
		{pools: []string{"2001:db8::/32", "2001:db9::1/128"}, static: []string{"2001:db8::/33", "2001:db8:8000::/33"}, want: []string{"2001:db9::1"}},
	} {
		for _, seed := range []string{"a", "b", "c"} {
			var got []netip.Addr
			for _, p := range poolsOf(address.Plan{Pools: prefixes(test.pools...), StaticPools: prefixes(test.static...)}) {
				got = slices.AppendSeq(got, p.all(digest(seed)))
			}
			if slices.SortFunc(got, netip.Addr.Compare); !slices.Equal(got, parseIPs(test.want)) {
				t.Errorf("%v without %v offers %v", test.pools, test.static, got)
			}
		}
	}
}

func TestRecreatedGatewayGetsItsAddressBack(t *testing.T) {
	inCluster(t, poolMode("10.0.0.0/16", "2001:db8::/32"), func(c *cluster) {
		c.demand(web, demandOf(web))
		c.settle()
		had := c.placementOf(web).Addresses
		equal(t, "addresses", len(had), 2)
		c.demand(web, nil)
		c.settle()
		c.demand(blog, demandOf(blog))
		c.settle()
		c.demand(web, demandOf(web))
		c.settle()
		equal(t, "addresses", c.placementOf(web).Addresses, had)
	})
}
