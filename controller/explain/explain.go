package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/proxy"
)

// These keep an explanation short, whatever the size of the configuration.
const (
	maxGateways  = 3
	maxNotes     = 6
	maxEndpoints = 8
)

// Explain follows a call into each Gateway that it could reach.
func (s *Site) Explain(c *Call) (Explanation, error) {
	e := Explanation{Method: c.Method, URL: c.URL, Gateways: []Visit{}}
	if c.Gateway != "" && !slices.ContainsFunc(s.Gateways(), c.allowsGateway) {
		return e, fmt.Errorf("there is no Gateway %q of Sluice's, only: %s", c.Gateway, list(s.Gateways()))
	}
	visits, err := s.rehearseAll(c)
	for i, v := range visits {
		if i < maxGateways && (v.reach() > 0 || visits[0].reach() == 0) {
			e.Gateways = append(e.Gateways, v.describe())
		}
	}
	if e.MoreGateways = len(visits) - len(e.Gateways); len(visits) == 0 {
		e.Notes = s.whyNoPort(c)
	}
	return e, err
}

func (c *Call) allowsGateway(name string) bool {
	return c.Gateway == "" || c.Gateway == name || strings.HasSuffix(name, "/"+c.Gateway)
}

func (s *Site) rehearseAll(c *Call) (visits []*visit, err error) {
	stage := proxy.NewStage(s.Snapshot())
	for _, port := range s.portsFor(c) {
		v := &visit{site: s, call: c, port: port}
		if err := v.rehearse(stage); err != nil {
			return nil, err
		}
		visits = append(visits, v)
	}
	slices.SortFunc(visits, func(a, b *visit) int { return cmp.Or(b.reach()-a.reach(), cmp.Compare(a.port.Gateway, b.port.Gateway)) })
	return visits, nil
}

func numberOf(port *config.Port) uint16 { return cmp.Or(port.Number, port.Address.Port) }

// portsFor returns one for each Gateway. As in the engine, one that has the call's very
// address wins over those that take any.
func (s *Site) portsFor(c *Call) []*config.Port {
	var exact, others []*config.Port
	for _, port := range s.Snapshot().Ports {
		switch addresses := s.addressesOf(port); {
		case numberOf(port) != c.port || port.Address.UDP != (c.scheme == "udp") || !c.allowsGateway(port.Gateway):
		case slices.Contains(addresses, c.Address.String()):
			exact = append(exact, port)
		case !c.Address.IsValid() || !port.Address.IP.IsValid() || c.Gateway != "":
			others = append(others, port)
		}
	}
	if exact != nil {
		others = exact
	}
	slices.SortStableFunc(others, func(a, b *config.Port) int { return cmp.Compare(a.Gateway, b.Gateway) })
	return slices.CompactFunc(others, func(a, b *config.Port) bool { return a.Gateway == b.Gateway })
}

func (s *Site) addressesOf(port *config.Port) []string {
	if port.Address.IP.IsValid() {
		return []string{port.Address.IP.String()}
	}
	return s.addresses[port.Gateway]
}

func (s *Site) whyNoPort(c *Call) []string {
	gateways := slices.DeleteFunc(s.Gateways(), func(name string) bool { return !c.allowsGateway(name) })
	if len(gateways) == 0 {
		return []string{"there is no Gateway of Sluice's"}
	}
	var open, faults []string
	for _, port := range s.Snapshot().Ports {
		if address := port.Address; c.allowsGateway(port.Gateway) {
			address.Port = numberOf(port)
			open = append(open, fmt.Sprintf("%s (%s)", address, port.Gateway))
		}
	}
	for _, name := range gateways {
		faults = append(faults, s.gatewayFaults(name, nil)...)
	}
	faults, _ = bounded(faults, maxNotes)
	return append([]string{"open ports: " + list(open)}, faults...)
}

// gatewayFaults leaves out those of other listeners, if one is given.
func (s *Site) gatewayFaults(gateway string, listener *config.Listener) (faults []string) {
	for _, c := range s.faults(idNamed("Gateway", gateway)) {
		// The Gateway's own ResolvedRefs sums up its listeners'.
		if listener == nil || c.Scope == "listener "+listener.Name || c.Scope == "" && c.Type != "ResolvedRefs" {
			faults = append(faults, "Gateway "+gateway+": "+c.String())
		}
	}
	return faults
}

func list(all []string) string {
	shown, more := bounded(all, maxNotes)
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return cmp.Or(strings.Join(shown, ", "), "none")
}
