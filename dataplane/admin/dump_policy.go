package admin

import (
	"net/netip"
	"strings"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/config"
)

var rateKeys = [...]string{config.ByClient: "Client", config.ByHeader: "Header", config.Together: "All"}

func showPolicy(p *config.Policy) object {
	return object{
		"guards": each(p.Guards, showGuard), "identityHeaders": p.IdentityHeaders, "requestBodySize": p.Limits.BodyBytes,
		"connectTimeout": showDuration(p.Limits.ConnectTimeout), "silenceTimeout": showDuration(p.Limits.SilenceTimeout),
		"tunnelTimeout": showDuration(p.Limits.TunnelTimeout),
	}
}

func showGuard(g *config.Guard) object {
	return object{
		"name": g.Name, "invalid": g.Invalid, "allow": showAddresses(g.Allow), "deny": showAddresses(g.Deny),
		"rateLimits": each(g.RateLimits, func(l config.RateLimit) object {
			return object{"requests": l.Requests, "per": showDuration(l.Per), "burst": l.Burst, "by": rateKeys[l.Key], "header": l.Header}.brief()
		}),
		"basicAuth": ifSet(g.Basic, func(b *config.BasicAuth) object {
			return object{"realm": b.Realm, "users": len(b.Users), "userHeader": b.UserHeader, "forwardCredentials": b.KeepCredentials}
		}),
		"externalAuth": ifSet(g.External, showExternalAuth),
	}.brief()
}

// showAddresses tells an empty set, which allows nobody, from none.
func showAddresses(set *netipx.IPSet) *[]netip.Prefix {
	if set == nil {
		return nil
	}
	return new(set.Prefixes())
}

// showExternalAuth leaves out queries, which may hold a token.
func showExternalAuth(a *config.ExternalAuth) object {
	path, _, _ := strings.Cut(a.Path, "?")
	return object{
		"service": a.Service.String(), "grpc": a.GRPC, "timeout": showDuration(a.Timeout), "path": path, "fixedPath": a.FixedPath,
		"requestHeaders": a.RequestHeaders, "responseHeaders": a.ResponseHeaders, "bodyBytes": a.BodyBytes, "signIn": a.SignIn != "",
	}
}

func showPortPolicy(p *config.PortPolicy) object {
	return object{
		"trustedProxies": showAddresses(p.TrustedProxies), "proxyProtocol": p.ProxyProtocol,
		"headSize": p.HeadBytes, "headFields": p.HeadFields, "streams": p.Streams, "connections": p.Connections,
		"handshakeTimeout": showDuration(p.HandshakeTimeout), "headTimeout": showDuration(p.HeadTimeout),
		"idleTimeout": showDuration(p.IdleTimeout), "udpTimeout": showDuration(p.UDPTimeout),
	}
}
