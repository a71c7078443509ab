package translate

import gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

// slot is where only one policy's setting can hold. A policy for a narrower target is
// no rival: that is what it is for.
type slot struct {
	field   string
	section string
	port    port // in place of the section, for a field that holds for a whole port
}

func (s scene) slots(e *effect, target edgeTarget) (slots []slot) {
	for _, field := range e.exchangeFields {
		slots = append(slots, slot{field: field, section: target.section})
	}
	for _, field := range e.portFields {
		slots = append(slots, slot{field: field, port: s.ports[target.section]})
	}
	return slots
}

// seniors has the winner of each slot, by object. It lasts for one batch, so that
// an object's policies are compared once, and not once by each of them.
type seniors map[ID]map[slot]objectName

func (all seniors) of(res *resolver, id ID, s scene) map[slot]objectName {
	members := res.effects.Get(res.reader, id) // every reader depends on them
	if all[id] == nil {
		all[id] = attachedTo(id, members).winners(s)
	}
	return all[id]
}

func (a attached) winners(s scene) map[slot]objectName {
	winners := map[slot]objectName{}
	for _, e := range a.effects {
		for _, target := range e.targets {
			if target.ID == a.to && s.has(target.section) {
				for _, slot := range s.slots(e, target) {
					putFirst(winners, slot, e.name)
				}
			}
		}
	}
	return winners
}

// checkRivals finds the settings that an older policy overrides.
func (r *reach) checkRivals(p *edgePolicy, target edgeTarget, s scene, winners map[slot]objectName) {
	for _, slot := range s.slots(p.effect, target) {
		if senior := winners[slot]; senior != p.name {
			r.conflicts.add(problemf(gatewayv1.PolicyReasonConflicted,
				"EdgePolicy %s has precedence for %s, and the rest of this policy holds", senior, slot.field), "%s", target)
		}
	}
}
