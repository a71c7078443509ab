package translate

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"go4.org/netipx"
	"golang.org/x/net/http/httpguts"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/dataplane/config"
)

// readNetworks gives nil for a list that is absent, and an empty set for one that is empty.
func (p *edgePolicy) readNetworks(field string, networks []api.Network) *netipx.IPSet {
	if networks == nil {
		return nil
	}
	var builder netipx.IPSetBuilder
	for i, text := range networks {
		if prefix, ok := parseNetwork(string(text)); ok {
			builder.AddPrefix(prefix)
		} else {
			p.invalid.add(invalidPolicy("%q is not an IP address or a range", text), "%s[%d]", field, i)
		}
	}
	set, _ := builder.IPSet() // it objects only to invalid prefixes
	return set
}

// parseNetwork refuses zones and IPv4 in IPv6's form, which no client's address has.
func parseNetwork(text string) (netip.Prefix, bool) {
	if ip, err := netip.ParseAddr(text); err == nil && !strings.Contains(text, "%") {
		text += fmt.Sprint("/", ip.BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix.Masked(), err == nil && !prefix.Addr().Is4In6()
}

var rateKeys = map[string]config.RateKey{"": config.ByClient, "Client": config.ByClient, "Header": config.ByHeader, "All": config.Together}

// readRateLimits keeps one of two that are the same, as they would draw on one bucket.
func (p *edgePolicy) readRateLimits(specs []api.RateLimit) (limits []config.RateLimit) {
	for i, spec := range specs {
		field := fmt.Sprintf("rateLimits[%d]", i)
		key, known := rateKeys[spec.By]
		limit := config.RateLimit{
			Requests: int(spec.Requests), Per: p.readDuration(field+".per", cmp.Or(spec.Per, "1s")),
			Burst: int(cmp.Or(spec.Burst, spec.Requests)), Key: key, Header: string(spec.Header),
		}
		switch {
		case limit.Requests < 1 || limit.Burst < 1:
			p.invalid.add(invalidPolicy("requests and burst must be at least 1"), "%s", field)
		case !known || key == config.ByHeader && !httpguts.ValidHeaderFieldName(limit.Header):
			p.invalid.add(invalidPolicy("by must be Client, All, or Header with a header's name"), "%s", field)
		}
		limits = appendNew(limits, limit)
	}
	return limits
}

// readDuration gives zero for a field that is absent.
func (p *edgePolicy) readDuration(field string, text api.Duration) time.Duration {
	duration, err := time.ParseDuration(string(text))
	if text != "" && (err != nil || duration <= 0) {
		p.invalid.add(invalidPolicy("%q is not a duration longer than zero", text), "%s", field)
		return 0
	}
	return duration
}
