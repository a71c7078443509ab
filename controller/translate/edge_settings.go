package translate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/dataplane/config"
)

// settings are what one policy can override in another.
type settings struct {
	exchange config.ExchangeLimits
	port     config.PortPolicy
	// These name the fields that are set in each of the two.
	exchangeFields, portFields []string
}

// noted gives a setting back, and adds its field to a list unless it is absent.
func noted[T comparable](fields *[]string, field string, value T) T {
	if value != *new(T) {
		*fields = append(*fields, field)
	}
	return value
}

func (p *edgePolicy) readClients(spec *api.Clients) {
	if noted(&p.portFields, "clients", spec) == nil {
		return
	}
	if len(spec.TrustedProxies) == 0 {
		p.invalid.add(invalidPolicy("is needed"), "clients.trustedProxies")
		return
	}
	p.port.TrustedProxies, p.port.ProxyProtocol = p.readNetworks("clients.trustedProxies", spec.TrustedProxies), spec.ProxyProtocol
}

func (p *edgePolicy) readLimits(spec api.Limits) {
	exchange, port := limitReader{p, &p.exchangeFields}, limitReader{p, &p.portFields}
	p.exchange = config.ExchangeLimits{
		BodyBytes:      exchange.size("requestBodySize", spec.RequestBodySize, 0, math.MaxInt64),
		ConnectTimeout: exchange.duration("connectTimeout", spec.ConnectTimeout),
		SilenceTimeout: exchange.duration("silenceTimeout", spec.SilenceTimeout),
		TunnelTimeout:  exchange.duration("tunnelTimeout", spec.TunnelTimeout),
	}
	p.port.HeadBytes = int(port.size("headSize", spec.HeadSize, 256, 16<<20))
	p.port.HeadFields = port.count("headFields", spec.HeadFields, 10000)
	p.port.Streams = port.count("streams", spec.Streams, 65536)
	p.port.Connections = port.count("connections", spec.Connections, math.MaxInt32)
	p.port.HandshakeTimeout = port.duration("handshakeTimeout", spec.HandshakeTimeout)
	p.port.HeadTimeout = port.duration("headTimeout", spec.HeadTimeout)
	p.port.IdleTimeout = port.duration("idleTimeout", spec.IdleTimeout)
	p.port.UDPTimeout = port.duration("udpTimeout", spec.UDPTimeout)
}

// limitReader gives zero for a limit that is absent or not valid, and lists the others.
type limitReader struct {
	*edgePolicy
	fields *[]string
}

func (r limitReader) duration(name string, text api.Duration) time.Duration {
	return noted(r.fields, "limits."+name, r.readDuration("limits."+name, text))
}

func (r limitReader) size(name string, size *resource.Quantity, least, most int64) int64 {
	switch {
	case size == nil:
		return 0
	case size.IsZero() && least == 0:
		return noted(r.fields, "limits."+name, int64(config.NoLimit))
	}
	return r.within(name, size.Value(), least, most)
}

func (r limitReader) count(name string, count, most int32) int {
	if count == 0 {
		return 0
	}
	return int(r.within(name, int64(count), 1, int64(most)))
}

func (r limitReader) within(name string, value, least, most int64) int64 {
	if value < least || value > most {
		r.invalid.add(invalidPolicy("%d is not from %d to %d", value, least, most), "limits.%s", name)
		return 0
	}
	return noted(r.fields, "limits."+name, value)
}

// checkPortTargets keeps a port's settings from the owners of ListenerSets and routes, who share it.
func (p *edgePolicy) checkPortTargets() {
	if p.portFields != nil && slices.ContainsFunc(p.targets, func(target edgeTarget) bool { return target.Kind != kindGateway }) {
		p.invalid.add(invalidPolicy("holds for a whole port, so every target must be a Gateway"), "%s", p.portFields[0])
	}
}

// fillPort sets what a policy of more weight has left unset. Whom to trust and how go together.
func fillPort(p *config.PortPolicy, from config.PortPolicy) {
	if p.TrustedProxies == nil {
		p.TrustedProxies, p.ProxyProtocol = from.TrustedProxies, from.ProxyProtocol
	}
	p.HeadBytes = cmp.Or(p.HeadBytes, from.HeadBytes)
	p.HeadFields = cmp.Or(p.HeadFields, from.HeadFields)
	p.Streams = cmp.Or(p.Streams, from.Streams)
	p.Connections = cmp.Or(p.Connections, from.Connections)
	p.HandshakeTimeout = cmp.Or(p.HandshakeTimeout, from.HandshakeTimeout)
	p.HeadTimeout = cmp.Or(p.HeadTimeout, from.HeadTimeout)
	p.IdleTimeout = cmp.Or(p.IdleTimeout, from.IdleTimeout)
	p.UDPTimeout = cmp.Or(p.UDPTimeout, from.UDPTimeout)
}
