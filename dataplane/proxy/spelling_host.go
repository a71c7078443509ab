package proxy

import (
	"net/http"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/matcher"
)

var ambiguousHost = message.Failure{Status: http.StatusBadRequest, Reason: "the host has more than one reading"}

// mayMeanProtected reports whether a backend could find a protected host in a name that is not plain.
func (x *exchange) mayMeanProtected(authority string) bool {
	for host := range new(matcher.Scratch).HostReadings(authority) {
		if listener, ok := x.port.Listeners.Lookup(host); ok && protects(listener, host) {
			return true
		}
	}
	return false
}

func protects(listener *config.Listener, host string) bool {
	if restricts(listener.Policy) {
		return true
	}
	if listener.Routes != nil {
		return listener.Routes.Caution(host) != 0
	}
	rule, ok := listener.Streams.Lookup(host)
	return ok && restricts(rule.Policy)
}

func restricts(policy *config.Policy) bool {
	return policy != nil && slices.ContainsFunc(policy.Guards, (*config.Guard).Restricts)
}
