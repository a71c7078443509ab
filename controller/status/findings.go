package status

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/translate"
)

// A finding is one of our conditions, wherever in a status it stands.
type finding struct {
	part string // "listener http: ", or empty for the object itself
	metav1.Condition
}

// ownConditions are those of the object as a whole.
func ownConditions(s translate.Status) []metav1.Condition {
	return slices.Concat(orZero(s.Class).Conditions, orZero(s.Gateway).Conditions, orZero(s.ListenerSet).Conditions)
}

func findings(s translate.Status, wanted func(metav1.Condition) bool) (found []finding) {
	add := func(part string, conditions []metav1.Condition) {
		for _, c := range conditions {
			if wanted(c) {
				found = append(found, finding{part, c})
			}
		}
	}
	add("", ownConditions(s))
	for _, l := range slices.Concat(orZero(s.Gateway).Listeners, setListeners(new(orZero(s.ListenerSet)))) {
		add(fmt.Sprintf("listener %s: ", l.Name), l.Conditions)
	}
	for _, p := range slices.Concat(orZero(s.Route).Parents, asParents(new(orZero(s.Policy)))) {
		if p.ControllerName == translate.ControllerName {
			add(describeRef(defaulted(p.ParentRef)), p.Conditions)
		}
	}
	return found
}

// describeRef gives "Gateway infra/edge section https: ".
func describeRef(ref gatewayv1.ParentReference) string {
	text := string(*ref.Kind) + " "
	if ref.Namespace != nil {
		text += string(*ref.Namespace) + "/"
	}
	text += string(ref.Name)
	if ref.SectionName != nil {
		text += " section " + string(*ref.SectionName)
	}
	if ref.Port != nil {
		text += fmt.Sprint(" port ", *ref.Port)
	}
	return text + ": "
}

func isBad(c metav1.Condition) bool { return badWhen[c.Type] == c.Status && c.Reason != pending }

func isWaiting(c metav1.Condition) bool {
	return c.Type == programmed && c.Status == metav1.ConditionFalse && c.Reason == pending
}

// added gives the findings of after that before lacks, whatever their times and generations.
func added(before, after []finding) []finding {
	type key struct{ part, kind, reason, message string }
	known := map[key]bool{}
	for _, f := range before {
		known[key{f.part, f.Type, f.Reason, f.Message}] = true
	}
	return slices.DeleteFunc(slices.Clone(after), func(f finding) bool { return known[key{f.part, f.Type, f.Reason, f.Message}] })
}

// beginsWaiting reports whether a write would show something as newly waiting for the nodes.
func beginsWaiting(stored, merged translate.Status) bool {
	return len(added(findings(stored, isWaiting), findings(merged, isWaiting))) > 0
}
