package translate

import (
	"cmp"
	"maps"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// gatewayPorts is a Gateway's part of the snapshot, beside what it was made of.
type gatewayPorts struct {
	listeners map[config.Address]map[string]*config.Listener // by hostname
	ports     []*config.Port
}

func (t *Translator) updatePorts() (ports []*config.Port, changed bool) {
	for name := range t.batch.stalePorts {
		changed = t.updateGatewayPorts(name) || changed
	}
	if !changed {
		return t.snapshot.Ports, false
	}
	for _, built := range t.ports {
		ports = append(ports, built.ports...)
	}
	slices.SortFunc(ports, func(a, b *config.Port) int {
		return cmp.Or(cmp.Compare(a.Address.Port, b.Address.Port), a.Address.IP.Compare(b.Address.IP))
	})
	return ports, true
}

func (t *Translator) updateGatewayPorts(name objectName) (changed bool) {
	var listeners map[config.Address]map[string]*config.Listener
	if p, ours := t.parents.Peek(name); ours {
		listeners = t.listenersByAddress(p)
	}
	if maps.EqualFunc(t.ports[name].listeners, listeners, sameListeners) {
		return false
	}
	built := gatewayPorts{listeners: listeners}
	for address, byHostname := range listeners {
		built.ports = append(built.ports, &config.Port{Address: address, Gateway: name.String(), Listeners: matcher.NewHosts(byHostname)})
	}
	if t.ports[name] = built; len(listeners) == 0 {
		delete(t.ports, name)
	}
	return true
}

func sameListeners(a, b map[string]*config.Listener) bool {
	return maps.EqualFunc(a, b, func(a, b *config.Listener) bool { return *a == *b })
}

func (t *Translator) listenersByAddress(p parent) map[config.Address]map[string]*config.Listener {
	byAddress := map[config.Address]map[string]*config.Listener{}
	for _, l := range only(p.listeners, p.serves) {
		if byAddress[config.Address{IP: p.ips[0], Port: l.port}] == nil {
			byHostname := t.listenersBeside(p, l)
			for _, ip := range p.ips {
				byAddress[config.Address{IP: ip, Port: l.port}] = byHostname
			}
		}
	}
	return byAddress
}

// listenersBeside gives all the listeners of a served listener's port. Refused
// ones are there too, with no routes, or their hosts would fall to a broader
// listener that may trust other namespaces.
func (t *Translator) listenersBeside(p parent, served *listener) map[string]*config.Listener {
	byHostname := map[string]*config.Listener{}
	for _, l := range p.listeners {
		if l.port == served.port && l.protocol == served.protocol {
			byHostname[l.hostname] = &config.Listener{Name: l.name, Routes: t.tables.router(listenerID{p.name, l.name})}
		}
	}
	return byHostname
}
