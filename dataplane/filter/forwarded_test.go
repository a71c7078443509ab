package filter

import (
	"net/netip"
	"strings"
	"testing"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/message"
)

// identified is the Caller of a request from the trusted proxy 10.0.0.1, whose fields
// are names and values in turn.
func identified(fields ...string) Caller {
	var set netipx.IPSetBuilder
	set.AddPrefix(netip.MustParsePrefix("10.0.0.0/8"))
	proxies, _ := set.IPSet()
	request := &message.Head{Host: "a"}
	for i := 0; i < len(fields); i += 2 {
		request.Add(fields[i], fields[i+1], message.KindOf(fields[i]))
	}
	return Identify(request, &message.Client{Remote: netip.MustParseAddrPort("10.0.0.1:1"), IP: "10.0.0.1", Scheme: "http"}, 8080, proxies)
}

var clientsByList = map[string]string{
	"":                              "10.0.0.1",
	" , ":                           "10.0.0.1",
	"192.0.2.9, 192.0.2.1":          "192.0.2.1",
	"junk,192.0.2.1,,\t10.0.0.2 ,":  "192.0.2.1",
	"10.0.0.3, 10.0.0.2":            "10.0.0.3",
	"192.0.2.1:80, 10.0.0.2:0":      "192.0.2.1",
	"192.0.2.1, ::ffff:10.0.0.2":    "192.0.2.1",
	"[::FFFF:c000:201]:80":          "192.0.2.1",
	"2001:DB8:0::1":                 "2001:db8::1",
	"[2001:db8::1]":                 "2001:db8::1",
	"[fe80::1%eth0]:80":             "fe80::1",
	"192.0.2.1, unknown, 10.0.0.2":  "0.0.0.0",
	"192.0.2.1, 010.0.0.2":          "0.0.0.0",
	"192.0.2.1, 10.0.0.2:http":      "0.0.0.0",
	"192.0.2.1, 10.0.0.2%eth0":      "0.0.0.0",
	"192.0.2.1, 10.0.0.2 10.0.0.3":  "0.0.0.0",
	"[2001:db8::1":                  "0.0.0.0",
	"[2001:db8::1]80":               "0.0.0.0",
	"[":                             "0.0.0.0",
	"192.0.2.1" + hopsOf(maxHops-1): "192.0.2.1",
	"192.0.2.1" + hopsOf(maxHops):   "0.0.0.0",
}

func hopsOf(n int) string { return strings.Repeat(",10.0.0.2", n) }

func TestTheClientIsTheRightmostUntrustedAddress(t *testing.T) {
	for list, want := range clientsByList {
		if got := identified(forwardedFor, list); got.IP != want || got.Addr != netip.MustParseAddr(want) {
			t.Errorf("%q gave %+v, want %s", list, got, want)
		}
	}
}

func TestTheSchemeIsWhatTheFirstTrustedProxySaw(t *testing.T) {
	for _, c := range []struct{ chain, schemes, want string }{
		{"", "https", "https"},
		{"192.0.2.1", "wss", "https"},
		{"192.0.2.1", "https, http", "http"},
		{"192.0.2.1, 10.0.0.2", "https, http", "https"},
		{"192.0.2.1, 10.0.0.2", "https", "https"},
	} {
		if got := identified(forwardedFor, c.chain, forwardedProto, c.schemes); got.Scheme != c.want || got.Port != defaultPort(c.want) {
			t.Errorf("%v gave %+v", c, got)
		}
	}
}

// FuzzForwardedFor has a client write what it likes before a proxy adds its address.
func FuzzForwardedFor(f *testing.F) {
	for list := range clientsByList {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		if got := identified(forwardedFor, list, forwardedProto, list, forwardedHost, list, forwardedPort, list); !got.Addr.IsValid() ||
			got.Addr.Zone() != "" || got.Addr.Is4In6() || got.IP != got.Addr.String() || defaultPort(got.Scheme) == 0 {
			t.Errorf("the caller is %+v", got)
		}
		appended := identified(forwardedFor, list+", 192.0.2.1")
		if added := identified(forwardedFor, list, forwardedFor, "192.0.2.1", "X_Forwarded_For", list); appended.IP != "192.0.2.1" || added != appended {
			t.Errorf("the client became %+v or %+v", appended, added)
		}
	})
}
