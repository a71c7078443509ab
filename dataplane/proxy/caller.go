package proxy

import (
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/filter"
)

// identify settles whom the request is from.
func (x *exchange) identify() {
	x.caller = filter.Caller{Addr: x.client.Remote.Addr(), IP: x.client.IP, Scheme: x.client.Scheme}
	filter.Identify(x.request, x.client, x.dialledPort())
}

// dialledPort is the listener's port as the client knows it.
func (x *exchange) dialledPort() uint16 {
	if x.port != nil && x.port.Number != 0 {
		return x.port.Number
	}
	return x.client.Local.Port()
}

func (x *exchange) location(redirect *config.Redirect) string {
	return filter.Location(x.request, redirect, x.client, x.dialledPort())
}
