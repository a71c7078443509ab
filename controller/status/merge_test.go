package status

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

var earlier, later = metav1.Unix(1000, 0), metav1.Unix(2000, 0)

func TestTransitionTimeFollowsTheStatusAlone(t *testing.T) {
	stored := mergeConditions(nil, []metav1.Condition{bad(accepted, "One"), good(programmed)}, earlier)
	merged := mergeConditions(stored, []metav1.Condition{bad(accepted, "Two"), bad(programmed, "Two")}, later)
	if merged[0].Reason != "Two" || merged[0].LastTransitionTime != earlier || merged[1].LastTransitionTime != later {
		t.Errorf("got %v", merged)
	}
}

func TestDefaultsInAReferenceAreNoDifference(t *testing.T) {
	stored := parent(translate.ControllerName, "edge", good(accepted))
	stored.ParentRef = defaulted(stored.ParentRef)
	if merged, differs := merge(route("a", stored), routeStatus("a", good(accepted)), later); differs {
		t.Errorf("got %v", merged.Route)
	}
}

func TestAGatewayThatLeavesUsIsResetUnlessTakenOver(t *testing.T) {
	for owned, wantReset := range map[string]bool{`"f:message": {}, "f:reason": {}`: true, `"f:reason": {}`: false} {
		g := withStatus(gateway(), gatewayStatus(1, good(programmed)).Gateway).(*gatewayv1.Gateway)
		g.Status.Conditions = append(g.Status.Conditions, good("example.com/DNS"))
		fields := metav1.NewFieldsV1(`{"f:status": {"f:conditions": {".": {}, "k:{\"type\":\"Accepted\"}": {` + owned + `}}}}`)
		g.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: fieldManager, FieldsV1: fields}}
		merged, differs := merge(g, translate.Status{ID: gatewayID}, later)
		got := merged.Gateway
		reset := len(got.Listeners) == 0 && meta.IsStatusConditionPresentAndEqual(got.Conditions, programmed, metav1.ConditionUnknown)
		if differs != wantReset || reset != wantReset || len(got.Conditions) != 3 {
			t.Errorf("owning %s gave %+v", owned, got)
		}
		if _, differs := merge(withStatus(g, got), translate.Status{ID: gatewayID}, later); differs {
			t.Error("reset twice")
		}
	}
}

func TestAddressesStayWhileNoNodeIsReady(t *testing.T) {
	served := gatewayStatus(1, good(programmed)).Gateway
	served.Addresses = []gatewayv1.GatewayStatusAddress{{Value: "192.0.2.1"}}
	for reason, want := range map[string]int{pending: 1, "NoResources": 0, "AddressNotAssigned": 0} {
		merged, _ := merge(withStatus(gateway(), served), gatewayStatus(1, bad(programmed, reason)), later)
		if got := merged.Gateway; len(got.Addresses) != want || !meta.IsStatusConditionFalse(got.Conditions, programmed) {
			t.Errorf("%s gave %+v", reason, got)
		}
	}
}

var ourTypes = []string{accepted, "ResolvedRefs", "PartiallyInvalid"}

func drawConditions(t *rapid.T, foreign int) []metav1.Condition {
	types := slices.Clone(ourTypes)
	for i := range foreign {
		types = append(types, fmt.Sprint("example.com/", i))
	}
	types = rapid.Permutation(types).Draw(t, "types")
	return mapped(types[:rapid.IntRange(1, min(len(types), maxConditions)).Draw(t, "count")], func(kind string) metav1.Condition {
		c := rapid.SampledFrom([]metav1.Condition{good(kind), bad(kind, "One"), bad(kind, "Two")}).Draw(t, "condition")
		c.LastTransitionTime = earlier
		return c
	})
}

func drawParents(t *rapid.T, limit, foreign int, controllers ...string) []gatewayv1.RouteParentStatus {
	parents := make([]gatewayv1.RouteParentStatus, rapid.IntRange(0, limit).Draw(t, "parents"))
	for i := range parents {
		name := fmt.Sprint(rapid.IntRange(0, 5).Draw(t, "name"))
		parents[i] = parent(rapid.SampledFrom(controllers).Draw(t, "controller"), name, drawConditions(t, foreign)...)
	}
	return parents
}

func othersIn(parents []gatewayv1.RouteParentStatus) []gatewayv1.RouteParentStatus {
	return slices.DeleteFunc(slices.Clone(parents), func(p gatewayv1.RouteParentStatus) bool { return p.ControllerName == translate.ControllerName })
}

func check(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, property)
}

func TestMergedConditionsKeepOthersAndFit(t *testing.T) {
	check(t, func(t *rapid.T) {
		stored, want := drawConditions(t, 12), drawConditions(t, 0)
		merged := mergeConditions(stored, want, later)
		isOurType := func(c metav1.Condition) bool { return slices.Contains(ourTypes, c.Type) }
		foreign := slices.DeleteFunc(slices.Clone(stored), isOurType)
		if !slices.Equal(slices.DeleteFunc(slices.Clone(merged), isOurType), foreign) || len(merged) != min(len(foreign)+len(want), maxConditions) {
			t.Fatalf("got %v", merged)
		}
		for _, c := range want[:len(merged)-len(foreign)] {
			if got := meta.FindStatusCondition(merged, c.Type); got == nil || got.Reason != c.Reason {
				t.Fatalf("%v is not in %v", c, merged)
			}
		}
	})
}

func TestMergedParentsKeepOthersAndFit(t *testing.T) {
	check(t, func(t *rapid.T) {
		const limit = 6
		stored, want := drawParents(t, limit, 8, translate.ControllerName, "example.com/other"), drawParents(t, limit, 0, translate.ControllerName)
		merged := mergeParents(stored, want, limit, later)
		if others := othersIn(stored); !equality.Semantic.DeepEqual(othersIn(merged), others) || len(merged) != min(len(others)+len(want), limit) {
			t.Fatalf("got %v", merged)
		}
	})
}

// drawStatus gives a status for every kind at once.
func drawStatus(t *rapid.T, foreign int, controllers ...string) translate.Status {
	parents, conditions := drawParents(t, maxParents, foreign, controllers...), drawConditions(t, foreign)
	s := translate.Status{
		Route: &gatewayv1.RouteStatus{Parents: parents}, Policy: &gatewayv1.PolicyStatus{}, Class: &gatewayv1.GatewayClassStatus{Conditions: conditions},
		Gateway: &gatewayv1.GatewayStatus{Conditions: conditions}, ListenerSet: &gatewayv1.ListenerSetStatus{Conditions: conditions},
	}
	for i, p := range parents[:min(len(parents), maxAncestors)] {
		l := gatewayv1.ListenerStatus{Name: gatewayv1.SectionName(fmt.Sprint(i)), Conditions: p.Conditions, SupportedKinds: []gatewayv1.RouteGroupKind{}}
		s.Gateway.Listeners, s.ListenerSet.Listeners = append(s.Gateway.Listeners, l), append(s.ListenerSet.Listeners, gatewayv1.ListenerEntryStatus(l))
		s.Policy.Ancestors = append(s.Policy.Ancestors, gatewayv1.PolicyAncestorStatus{AncestorRef: p.ParentRef, ControllerName: p.ControllerName, Conditions: p.Conditions})
	}
	return s
}

func TestMergeIsPureAndIdempotentForEveryKind(t *testing.T) {
	check(t, func(t *rapid.T) {
		s, want := drawStatus(t, 8, translate.ControllerName, "example.com/other"), drawStatus(t, 0, translate.ControllerName)
		for _, object := range []objects.Object{
			withStatus(&gatewayv1.GatewayClass{}, s.Class), withStatus(&gatewayv1.Gateway{}, s.Gateway), withStatus(&gatewayv1.ListenerSet{}, s.ListenerSet),
			withStatus(&gatewayv1.HTTPRoute{}, s.Route), withStatus(&gatewayv1.GRPCRoute{}, s.Route), withStatus(&gatewayv1.TLSRoute{}, s.Route),
			withStatus(&gatewayv1.TCPRoute{}, s.Route), withStatus(&gatewayv1.UDPRoute{}, s.Route), withStatus(&gatewayv1.BackendTLSPolicy{}, s.Policy),
		} {
			original := object.DeepCopyObject()
			merged, _ := merge(object, want, later)
			if !reflect.DeepEqual(original, object) {
				t.Fatalf("the watched %T was changed", object)
			}
			if len(orZero(merged.Route).Parents) > maxParents || len(orZero(merged.Policy).Ancestors) > maxAncestors {
				t.Fatalf("too many entries for a %T", object)
			}
			if again, differs := merge(withStatus(object, body(merged)), want, metav1.Unix(3000, 0)); differs {
				t.Fatalf("%+v became %+v", body(merged), body(again))
			}
		}
	})
}
