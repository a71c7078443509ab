package translate

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// ObjectReport is an object's conditions as one list, for people to read.
type ObjectReport struct {
	Kind, Namespace, Name string
	Conditions            []ScopedCondition
}

// ScopedCondition is a condition with the part of the object that it is about.
type ScopedCondition struct {
	// Scope is "" for the whole object, or like "listener http", "parent
	// default/edge" or "parent default/edge listener http on port 80".
	Scope string
	metav1.Condition
}

// OK is false if any part of the object is not accepted, not programmed or
// conflicted, has an unresolved reference, or is a dropped rule.
func (r ObjectReport) OK() bool {
	return !slices.ContainsFunc(r.Conditions, func(c ScopedCondition) bool { return !c.OK() })
}

// OK reports whether the condition is in its good state. Those that only warn,
// OverlappingTLSConfig and InsecureFrontendValidationMode, always are.
func (c ScopedCondition) OK() bool {
	badIfTrue := c.Type == string(gatewayv1.ListenerConditionConflicted) || c.Type == string(gatewayv1.RouteConditionPartiallyInvalid)
	return badIfTrue != (c.Status == metav1.ConditionTrue)
}

// String gives the condition on one line.
func (c ScopedCondition) String() string {
	text := fmt.Sprintf("%s=%s (%s): %s", c.Type, c.Status, c.Reason, c.Message)
	if c.Scope != "" {
		return c.Scope + ": " + text
	}
	return text
}

// Report covers the objects of Statuses, in the same order. With AnyClass it
// also shows what no status can: parents that are missing or not supported,
// and policies that no route uses.
func (t *Translator) Report() []ObjectReport { return collect(t.ids(), t.ReportOf) }

// ReportOf gives one object's report, unless it is gone or not ours.
func (t *Translator) ReportOf(id ID) (ObjectReport, bool) {
	report := ObjectReport{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
	if rt := t.routes[id]; rt != nil {
		for _, a := range rt.attachments {
			report.add(parentScope(id, a.ref), rt.conditions(a))
		}
	} else if status, ours := t.StatusOf(id); ours {
		report.addStatus(status)
	} else if t.options.AnyClass {
		report.add("", t.strayConditions(id))
	}
	return report, len(report.Conditions) > 0
}

func (r *ObjectReport) addStatus(status Status) {
	r.add("", orZero(status.Class).Conditions)
	r.add("", orZero(status.Gateway).Conditions)
	r.add("", orZero(status.ListenerSet).Conditions)
	for _, l := range orZero(status.Gateway).Listeners {
		r.add("listener "+string(l.Name), l.Conditions)
	}
	for _, l := range orZero(status.ListenerSet).Listeners {
		r.add("listener "+string(l.Name), l.Conditions)
	}
	if status.Policy != nil {
		r.add("", status.Policy.Ancestors[0].Conditions) // all have the same
	}
}

// strayConditions judges an object that belongs to no Gateway.
func (t *Translator) strayConditions(id ID) []metav1.Condition {
	if spec, exists := t.inputs.sets.Peek(id.name()); exists && id.Kind == kindListenerSet {
		return spec.strayConditions()
	}
	if p, exists := t.policies.Peek(id.name()); exists && id.Kind == kindTLSPolicy {
		return t.tlsPolicyConditions(p)
	}
	return nil
}

func (r *ObjectReport) add(scope string, conditions []metav1.Condition) {
	for _, c := range conditions {
		r.Conditions = append(r.Conditions, ScopedCondition{scope, c})
	}
}

func parentScope(route ID, ref gatewayv1.ParentReference) string {
	if ref.Name == "" {
		return ""
	}
	scope := "parent "
	if orZero(ref.Kind) == kindListenerSet {
		scope += kindListenerSet + " "
	}
	scope += referent(route, ref.Namespace, ref.Name).String()
	if ref.SectionName != nil || ref.Port != nil {
		scope += " " + describeSection(ref)
	}
	return scope
}
