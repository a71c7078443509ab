package address

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

type list interface {
	Set(string) error
	String() string
}

func TestListsAreReadOrRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct {
		list       list
		text, want string
	}{
		{new(Prefixes), "192.0.2.16/28, 2001:db8::/64,", "192.0.2.16/28,2001:db8::/64"},
		{new(Prefixes), "192.0.2.200/24", "192.0.2.200/24 does not begin its range, which is 192.0.2.0/24"},
		{new(Prefixes), "192.0.2.1", `"192.0.2.1" is not a CIDR`},
		{new(Prefixes), "::ffff:192.0.2.0/120", `"::ffff:192.0.2.0/120" is not a CIDR`},
		{&Ports{{1, 2}}, "80, 8000-8999", "80,8000-8999"},
		{new(Ports), "0", `"0" is neither`},
		{new(Ports), "90-80", `"90-80" is neither`},
		{new(Ports), "80-65536", `"80-65536" is neither`},
	} {
		err := c.list.Set(c.text)
		if err != nil && !strings.HasPrefix(err.Error(), c.want) || err == nil && c.list.String() != c.want {
			t.Errorf("%q gave %s, %v; want %s", c.text, c.list, err, c.want)
		}
	}
}

func TestValidate(t *testing.T) {
	some := Prefixes{netip.MustParsePrefix("192.0.2.0/28")}
	for _, c := range []struct {
		plan Plan
		want string
	}{
		{Plan{Mode: Pool}, "pool mode needs"},
		{Plan{Mode: Pool, StaticPools: some}, "<nil>"},
		{Plan{Mode: Service, StaticPools: some}, "<nil>"},
		{Plan{Mode: Service, Pools: some}, "--pool is for pool mode"},
		{Plan{Mode: Node, StaticPools: some}, "--static-pool is not for node mode"},
	} {
		if got := fmt.Sprint(c.plan.Validate()); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v gave %s, want %s", c.plan, got, c.want)
		}
	}
}
