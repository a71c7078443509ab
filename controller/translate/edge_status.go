package translate

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// ConditionAffected is on an object for as long as an EdgePolicy names it.
const ConditionAffected = "sluice.dev/EdgePolicyAffected"

// The API names no reason for a policy that only some nodes carry out.
const reasonOutdatedNodes = "OutdatedNodes"

// edgeStatus takes the first target for an ancestor if there is no other, so that a
// policy which protects nothing still says so.
func (t *Translator) edgeStatus(p *edgePolicy) *gatewayv1.PolicyStatus {
	r, _ := t.reaches.Peek(p.name)
	ancestors := r.gateways
	if len(ancestors) == 0 && len(p.targets) > 0 {
		ancestors = []ID{p.targets[0].ID}
	}
	return ancestorStatus(ancestors, func() []metav1.Condition { return t.edgeConditions(p, r) })
}

func (t *Translator) edgeConditions(p *edgePolicy, r reach) []metav1.Condition {
	faults := slices.Concat(p.faults(), r.unfit)
	if faults != nil {
		faults[0].message = "traffic is refused until this is mended: " + faults[0].message
	}
	refused := slices.Concat(faults, r.notFound, t.outdatedNodes(r.gateways), r.conflicts)
	return policyConditions(p.generation, refused, p.unresolved, clip(strings.Join(append([]string{""}, r.notes...), "; ")))
}

// outdatedNodes objects while a node that knows no EdgePolicy serves one of the Gateways.
func (t *Translator) outdatedNodes(gateways []ID) problems {
	outdated := set[string]{}
	for _, gateway := range gateways {
		for _, node := range orZero(t.observations[gateway.name()]).outdated {
			outdated.add(node)
		}
	}
	if len(outdated) == 0 {
		return nil
	}
	// One name is enough, as the message is written again each time that it changes.
	return problemf(reasonOutdatedNodes, "not enforced on every node: %s runs a release of Sluice that knows no EdgePolicy",
		slices.Min(slices.Collect(maps.Keys(outdated))))
}

// affected gives the condition that names an object's policies, if it has any.
func (a attached) affected(generation int64) []metav1.Condition {
	if len(a.effects) == 0 {
		return nil
	}
	names := mapped(a.effects, func(e *effect) string {
		if orZero(e.guard).Invalid {
			return e.name.Name + " (not valid, so it refuses traffic)"
		}
		return e.name.Name
	})
	return observed(generation, trueCondition(ConditionAffected, "Affected", clip("Named by EdgePolicy "+strings.Join(names, ", "))))
}

func (t *Translator) affectedOwner(o *owner) []metav1.Condition {
	return attachedTo(o.id, t.effects.Peek(o.id)).affected(o.generation)
}
