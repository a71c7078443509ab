package explain

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/dataplane/proxy"
	"sluice.dev/sluice/matcher"
)

// visit is a call at one Gateway's port.
type visit struct {
	site *Site
	call *Call
	port *config.Port
	proxy.Rehearsal
	// stream says that the listener passes bytes on, whatever the call's scheme.
	stream bool
}

func (v *visit) rehearse(stage *proxy.Stage) (err error) {
	client := v.client()
	listener, _ := v.port.Listeners.Lookup(client.ServerName)
	v.stream = v.port.Protocol != config.HTTP && (listener == nil || listener.Routes == nil)
	switch obstacle := v.obstacle(listener); {
	case obstacle != "":
		v.Rehearsal = proxy.Rehearsal{Caller: v.call.Client, Listener: listener, Endings: []proxy.Ending{{Reason: obstacle}}}
	case v.stream:
		v.Rehearsal = stage.RehearseStream(v.port, listener, client)
	default:
		client.Scheme = v.call.scheme
		v.Rehearsal, err = stage.Rehearse(v.port, client, v.call.head())
	}
	return err
}

func (v *visit) client() message.Client {
	c := v.call
	client := message.Client{
		Local:  netip.AddrPortFrom(cmp.Or(v.port.Address.IP, c.Address, netip.IPv4Unspecified()), v.port.Address.Port),
		Remote: netip.AddrPortFrom(c.Client, 0), IP: c.Client.String(),
		Named: v.port.Policy != nil && v.port.Policy.ProxyProtocol,
	}
	if v.port.Protocol == config.TLS {
		client.ServerName = c.serverName
	}
	return client
}

// obstacle is what ends a connection before it can carry anything.
func (v *visit) obstacle(listener *config.Listener) string {
	scheme, secure := v.call.scheme, v.port.Protocol == config.TLS
	switch {
	case v.port.Protocol == config.HTTP && scheme != "http":
		return "this port speaks plain HTTP: use http://"
	case secure && scheme != "https" && scheme != "tls":
		return "this port speaks TLS: use https:// or tls://"
	case secure && listener == nil:
		return fmt.Sprintf("no listener is for the server name %q", v.call.serverName)
	case secure && listener.TLS != nil && len(listener.TLS.Certificates) == 0:
		return "the listener has no valid certificate, and refuses handshakes"
	case secure && listener.Routes != nil && scheme != "https":
		return "this listener speaks HTTPS: use https://"
	}
	return ""
}

// reach is higher for a visit that gets further.
func (v *visit) reach() int {
	switch {
	case v.Rule != nil:
		return 2
	case v.Listener != nil:
		return 1
	}
	return 0
}

func (v *visit) describe() Visit {
	if v.stream && (v.port.Protocol != config.TLS || v.call.scheme != "http") {
		v.Seen = &matcher.Request{Host: v.client().ServerName, Path: "/"}
	}
	d := Visit{Gateway: v.port.Gateway, Client: cmp.Or(v.Caller, v.call.Client).String(), Policies: v.policies(), Notes: v.notes()}
	d.Addresses, _ = bounded(v.site.addressesOf(v.port), maxEndpoints)
	if v.Listener != nil {
		d.Listener = v.Listener.Name
	}
	if v.Listener != nil && v.Seen != nil || v.lacksListener() {
		contest := newContest(v)
		d.Rule = contest.winningRule()
		d.Rivals, d.MoreRivals = contest.rivals()
	}
	v.describeEndings(&d)
	return d
}

// lacksListener is false for a call that is refused before any is looked for.
func (v *visit) lacksListener() bool {
	if v.Seen == nil {
		return false
	}
	_, found := v.port.Listeners.Lookup(v.Seen.Host)
	return !found
}

func (v *visit) notes() (notes []string) {
	if v.lacksListener() {
		notes = append(notes, "the listeners of this port are for: "+list(v.listenerHostnames()))
	} else if v.Listener != nil && v.Listener.TLS != nil && proxy.RequiredCAs(v.Listener.TLS) != nil {
		notes = append(notes, "the client must show a valid certificate")
	}
	if v.client().Named {
		notes = append(notes, "the port takes the PROXY protocol, so the client is whom that header names")
	}
	if v.Seen != nil && !v.stream && !strings.HasPrefix(v.call.target+"?", v.Seen.Path+"?") {
		notes = append(notes, fmt.Sprintf("the path is matched as %q", v.Seen.Path))
	}
	if v.Ambiguity != "" {
		notes = append(notes, v.Ambiguity)
	}
	notes, _ = bounded(slices.Concat(notes, v.ruleFaults(), v.policyFaults(), v.site.gatewayFaults(v.port.Gateway, v.Listener), v.strayPolicies()), maxNotes)
	return notes
}

func (v *visit) listenerHostnames() (hostnames []string) {
	for hostname := range v.port.Listeners.All() {
		hostnames = append(hostnames, cmp.Or(hostname, "any host"))
	}
	slices.Sort(hostnames)
	return hostnames
}
