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

// OK reports whether the condition is in its good state.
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
// also shows each route's parents that are missing or not supported.
func (t *Translator) Report() []ObjectReport { return collect(t.ids(), t.ReportOf) }

// ReportOf gives one object's report, unless it is gone or not ours.
func (t *Translator) ReportOf(id ID) (ObjectReport, bool) {
	report := ObjectReport{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
	if rt := t.routes[id]; rt != nil {
		for _, a := range rt.attachments {
			report.add(parentScope(id, a.ref), rt.conditions(a))
		}
		return report, true
	}
	status, ours := t.StatusOf(id)
	report.add("", orZero(status.Class).Conditions)
	report.add("", orZero(status.Gateway).Conditions)
	for _, l := range orZero(status.Gateway).Listeners {
		report.add("listener "+string(l.Name), l.Conditions)
	}
	return report, ours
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
	scope := "parent " + referent(route, ref.Namespace, ref.Name).String()
	if ref.SectionName != nil || ref.Port != nil {
		scope += " " + describeSection(ref)
	}
	return scope
}
