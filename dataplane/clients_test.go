package dataplane_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/config"
)

// trusting returns a policy that believes the proxies in the prefixes.
func trusting(prefixes ...string) *config.PortPolicy {
	var set netipx.IPSetBuilder
	for _, prefix := range prefixes {
		set.AddPrefix(netip.MustParsePrefix(prefix))
	}
	return &config.PortPolicy{TrustedProxies: must(set.IPSet())}
}

func (g *gateway) ownAddress() config.Address {
	return config.Address{IP: g.address.Addr(), Port: g.address.Port()}
}

// applyPortPolicy serves a snapshot with the policy on each port, and waits for the loops to see it.
func (g *gateway) applyPortPolicy(snapshot *config.Snapshot, policy *config.PortPolicy) *gateway {
	for _, port := range snapshot.Ports {
		port.Policy = policy
	}
	g.Apply(snapshot)
	g.Quiesce()
	return g
}

func (d dialect) startUnder(t *testing.T, policy *config.PortPolicy, r *routes, options ...option) *gateway {
	g := d.start(t, r, options...)
	return g.applyPortPolicy(r.snapshot(g.ownAddress()), policy)
}

// toldOf expects the backend to get a GET with these identity fields.
func toldOf(realIP, chain, scheme, more string) step {
	return backend.gets(fmt.Sprintf("GET / HTTP/1.1|Host: a|X-Real-IP: %s|X-Forwarded-For: %s|X-Forwarded-Proto: %s|X-Forwarded-Host: %s||",
		realIP, chain, scheme, more))
}

func TestWhatATrustedProxyMaySay(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := http1.startUnder(t, trusting("127.0.0.1/32", "10.0.0.0/8"), everythingTo(addressOf(listener)))
	for fields, told := range map[string]step{
		"": toldOf("127.0.0.1", "127.0.0.1", "http", "a"),
		"X-Forwarded-For: 192.0.2.1|X-Forwarded-Proto: HTTPS|X-Forwarded-Host: b:8|X-Forwarded-Port: 8|": toldOf(
			"192.0.2.1", "192.0.2.1, 127.0.0.1", "https", "b:8|X-Forwarded-Port: 8"),
		"X-Forwarded-For: 10.9.9.9|x-forwarded-for: 192.0.2.1:99,10.0.0.1|X-Real-IP: 10.9.9.9|": toldOf(
			"192.0.2.1", "10.9.9.9, 192.0.2.1:99,10.0.0.1, 127.0.0.1", "http", "a"),
		"X-Forwarded-For: 192.0.2.1|Connection: X-Forwarded-For|":                  toldOf("192.0.2.1", "192.0.2.1, 127.0.0.1", "http", "a"),
		"X-Forwarded-For: 192.0.2.1, unknown|":                                     toldOf("0.0.0.0", "192.0.2.1, unknown, 127.0.0.1", "http", "a"),
		"X-Forwarded-Proto: gopher|X-Forwarded-Host: b/c|X-Forwarded-Port: 65536|": toldOf("127.0.0.1", "127.0.0.1", "http", "a"),
		"X-Forwarded-For: 192.0.2.1|X_Forwarded_For: 192.0.2.2|X-Forwarded_Proto: https|Forwarded: for=192.0.2.2|Proxy: b|" +
			"X-Forwarded-User: root|X-Forwarded-Prefix: /b|X-Forwarded-Client-Cert: b|": toldOf("192.0.2.1", "192.0.2.1, 127.0.0.1", "http", "a"),
	} {
		script{client.sends("GET / HTTP/1.1|Host: a|" + fields + "|"), told}.then(plainResponse...).then(oneMore...).play(t, g, listener, 0)
	}
}

func TestTrustingEveryPeerLetsNoClientBehindItChooseAnAddress(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	r, everyone := everythingTo(addressOf(listener)), trusting("0.0.0.0/0", "::/0")
	const request = "GET / HTTP/1.1|Host: a|X-Forwarded-For: 203.0.113.1, 2001:db8::1||"
	script{client.sends(request), toldOf("2001:db8::1", "203.0.113.1, 2001:db8::1, 127.0.0.1", "http", "a")}.
		play(t, http1.startUnder(t, everyone, r), listener, 0)
	balanced := &config.PortPolicy{TrustedProxies: everyone.TrustedProxies, ProxyProtocol: true}
	script{client.sends(proxyV1 + request), toldOf("192.0.2.1", "192.0.2.1", "http", "a")}.
		play(t, http1.startUnder(t, balanced, r), listener, 0)
}

func TestTrustFollowsThePolicyOnAnOpenConnection(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	r := everythingTo(addressOf(listener))
	claim := client.sends("GET / HTTP/1.1|Host: a|X-Forwarded-For: 192.0.2.1|X-Forwarded-Proto: https|X-Forwarded-Host: b|X-Forwarded-Port: 1||")
	trust := func(prefix string) step {
		return func(p *play) { p.gateway.applyPortPolicy(r.snapshot(p.gateway.ownAddress()), trusting(prefix)) }
	}
	script{trust("127.0.0.1/32"), claim, toldOf("192.0.2.1", "192.0.2.1, 127.0.0.1", "https", "b|X-Forwarded-Port: 1")}.then(plainResponse...).
		then(trust("127.0.0.2/32"), claim, toldOf("127.0.0.1", "127.0.0.1", "http", "a")).then(plainResponse...).
		play(t, startGateway(t, r), listener, 0)
}

func TestEachRequestFromAProxyHasItsOwnClient(t *testing.T) {
	for _, front := range dialects {
		g := front.startUnder(t, trusting("127.0.0.1/32"), http1.routesTo(t, tellRealIP))
		for _, address := range []string{"192.0.2.1", "2001:db8::1"} {
			request := must(http.NewRequest(http.MethodGet, g.url("/"), nil))
			request.Header["X-Forwarded-For"] = []string{strings.Repeat("127.0.0.1,", 5000), address}
			if _, got := fetch(t, g.client, request); got != address {
				t.Errorf("%s: the client is %q, want %s", front.name, got, address)
			}
		}
	}
}

func tellRealIP(w http.ResponseWriter, r *http.Request) {
	_, _ = fmt.Fprint(w, r.Header.Get("X-Real-IP"))
}

func TestRedirectsBehindAProxyLeadToWhatTheClientDialled(t *testing.T) {
	r := (&routes{}).prefix("/", config.Rule{Filters: config.Filters{Redirect: &config.Redirect{Status: http.StatusFound, Host: "b"}}})
	g := http1.startUnder(t, trusting("127.0.0.1/32"), r)
	for _, c := range []struct{ host, field, value, want string }{
		{"a", "X-Forwarded-Proto", "https", "https://b/"},
		{"a:8443", "X-Forwarded-Proto", "https", "https://b:8443/"},
		{"[::1]", "X-Forwarded-For", "192.0.2.1", "http://b/"},
		{"a", "X-Forwarded-Port", "1", fmt.Sprintf("http://b:%d/", g.address.Port())},
	} {
		request := must(http.NewRequest(http.MethodGet, g.url("/"), nil))
		request.Host = c.host
		request.Header.Set(c.field, c.value)
		response, err := g.client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.Header.Get("Location") != c.want {
			t.Errorf("%v: sent to %s", c, response.Header.Get("Location"))
		}
	}
}

func TestARequestFromATrustedProxyAllocatesNothing(t *testing.T) {
	listener := listenOn(t, "127.0.0.1:0")
	g := http1.startUnder(t, trusting("127.0.0.1/32", "fe80::/10"), everythingTo(addressOf(listener)))
	expectNoAllocation(t, rawExchange{
		"GET / HTTP/1.1|Host: a:1|X-Forwarded-For: x, [2001:db8::1]:80|X-Forwarded-For: fe80::1%eth0, 127.0.0.1:1|X-Forwarded-Proto: https||",
		"HTTP/1.1 204 No Content||",
	}.roundTripper(t, g, listener))
}
