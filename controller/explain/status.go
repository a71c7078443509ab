package explain

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/translate"
)

const kindEdgePolicy = "EdgePolicy"

// statuses hold what a cluster's controller has learnt from Secrets and nodes, which we do not read.
type statuses struct {
	addresses map[string][]string // by Gateway
	written   map[translate.ID][]translate.ScopedCondition
}

func readStatuses(loaded []objects.Object) statuses {
	s := statuses{map[string][]string{}, map[translate.ID][]translate.ScopedCondition{}}
	for _, object := range loaded {
		switch object := object.(type) {
		case *gatewayv1.Gateway:
			s.noteGateway(object)
		case *gatewayv1.ListenerSet:
			for _, l := range object.Status.Listeners {
				s.noteConditions(object, "listener "+string(l.Name), l.Conditions)
			}
		case *api.EdgePolicy:
			for _, ancestor := range object.Status.Ancestors {
				s.noteConditions(object, "", ancestor.Conditions)
			}
		}
	}
	return s
}

func (s statuses) noteGateway(g *gatewayv1.Gateway) {
	name := g.Namespace + "/" + g.Name
	for _, a := range g.Status.Addresses {
		s.addresses[name] = append(s.addresses[name], a.Value)
	}
	s.noteConditions(g, "", g.Status.Conditions)
	for _, l := range g.Status.Listeners {
		s.noteConditions(g, "listener "+string(l.Name), l.Conditions)
	}
}

func (s statuses) noteConditions(object objects.Object, scope string, conditions []metav1.Condition) {
	id := idOf(object)
	for _, c := range conditions {
		s.written[id] = append(s.written[id], translate.ScopedCondition{Scope: scope, Condition: c})
	}
}

// faults gives an object's bad conditions.
func (s *Site) faults(id translate.ID) (bad []translate.ScopedCondition) {
	conditions := s.written[id]
	if conditions == nil {
		report, _ := s.ReportOf(id)
		conditions = report.Conditions
	}
	for _, c := range conditions {
		if !c.OK() {
			bad = append(bad, c)
		}
	}
	return bad
}
