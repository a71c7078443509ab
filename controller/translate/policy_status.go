package translate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate/internal/track"
)

// missedTargets says why a policy does not apply to some of its targets.
type missedTargets struct{ conflicts, notFound problems }

func (t *Translator) checkTargets(name objectName, r *track.Reader) (exists bool) {
	p, exists := t.policies.Get(r, name)
	var missed missedTargets
	for _, target := range orZero(p).targets {
		missed.notFound = append(missed.notFound, t.checkTarget(r, target)...)
		if senior := t.seniorPolicy(r, target.service, func(port string) bool { return port == target.port }); senior.name != name {
			missed.conflicts.add(problemf(gatewayv1.PolicyReasonConflicted, "BackendTLSPolicy %s has precedence", senior.name), "%s", target)
		}
	}
	if t.missedTargets.Put(name, missed, exists) {
		t.batch.touched.add(named(kindTLSPolicy, name))
	}
	return exists
}

func (t *Translator) checkTarget(r *track.Reader, target policyTarget) problems {
	spec, exists := t.inputs.services.Get(r, target.service)
	_, overridden := t.options.backend(target.service)
	hasPort := target.port == "" || slices.ContainsFunc(spec.ports, func(p corev1.ServicePort) bool { return p.Name == target.port })
	if exists && hasPort || !exists && overridden {
		return nil
	}
	return problemf(gatewayv1.PolicyReasonTargetNotFound, "%s does not exist", target)
}

func (target policyTarget) String() string {
	if target.port != "" {
		return "port " + target.port + " of Service " + target.service.String()
	}
	return "Service " + target.service.String()
}

// serviceGateway makes a Gateway an ancestor of a Service's policies, as a
// route on it names the Service.
type serviceGateway struct{ service, gateway objectName }

func (t *Translator) accountAncestor(use serviceGateway, delta int) {
	if t.serviceGateways.add(use, delta) {
		for _, m := range t.servicePolicies.Peek(use.service) {
			t.batch.touched.add(named(kindTLSPolicy, m.Value.name))
		}
	}
}

// maxAncestors is as many as the API server takes.
const maxAncestors = 16

func (t *Translator) ancestors(p *policy) (gateways []ID) {
	for name := range t.gateways {
		if slices.ContainsFunc(p.targets, func(target policyTarget) bool { return t.serviceGateways[serviceGateway{target.service, name}] > 0 }) {
			gateways = append(gateways, named(kindGateway, name))
		}
	}
	slices.SortFunc(gateways, ID.compare)
	return gateways
}

// tlsPolicyStatus is nil for a policy that none of our Gateways uses.
func (t *Translator) tlsPolicyStatus(p *policy) *gatewayv1.PolicyStatus {
	return ancestorStatus(t.ancestors(p), func() []metav1.Condition { return t.tlsPolicyConditions(p) })
}

func (t *Translator) tlsPolicyConditions(p *policy) []metav1.Condition {
	missed, _ := t.missedTargets.Peek(p.name)
	refused := slices.Concat(missed.conflicts, p.invalid, p.wrongKinds, missed.notFound)
	return policyConditions(p.generation, refused, slices.Concat(p.unresolved, missed.notFound), ignoredNote(p.ignored))
}

// ancestorStatus serves every kind of policy. It is nil without ancestors.
func ancestorStatus(ancestors []ID, conditions func() []metav1.Condition) *gatewayv1.PolicyStatus {
	if len(ancestors) == 0 {
		return nil
	}
	return &gatewayv1.PolicyStatus{Ancestors: mapped(ancestors[:min(len(ancestors), maxAncestors)], func(id ID) gatewayv1.PolicyAncestorStatus {
		return gatewayv1.PolicyAncestorStatus{
			AncestorRef: gatewayv1.ParentReference{
				Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: new(gatewayv1.Kind(id.Kind)),
				Namespace: new(gatewayv1.Namespace(id.Namespace)), Name: gatewayv1.ObjectName(id.Name),
			},
			ControllerName: ControllerName, Conditions: conditions(),
		}
	})}
}

// policyConditions ends the message of a policy that is accepted with the note.
func policyConditions(generation int64, refused, unresolved problems, note string) []metav1.Condition {
	return observed(generation,
		condition(gatewayv1.PolicyConditionAccepted, refused, "The policy is valid"+note),
		condition(gatewayv1.BackendTLSPolicyConditionResolvedRefs, unresolved, allResolved))
}
