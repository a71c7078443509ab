package translate

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sluice.dev/sluice/controller/objects"
)

func TestAcceptedSaysWhatHasNoEffect(t *testing.T) {
	gateway := edited(edge, "spec: {", "spec: {defaultScope: All, ",
		"listeners: [", "listeners: [{name: https, port: 443, protocol: HTTPS, tls: {options: {example.com/a: b}}}, ")
	reports := translated(Options{AnyClass: true}, decode(t, gateway+"\n---\n"+shop)).Report()
	sameText(t, "Gateway", reports[0].Conditions[0].Message,
		"Accepted, except for listener https (InvalidCertificateRef); not supported and without effect: defaultScope")
	sameText(t, "listener", reports[0].Conditions[3].Message, "The listener is valid; not supported and without effect: tls.options")
	sameText(t, "route", reports[1].Conditions[0].Message, "Attached to listener https (not programmed), listener http")
}

func TestStatusesDoNotShareMemoryWithObjects(t *testing.T) {
	all := decode(t, edge+"\n---\n"+edited(shop, "{name: edge}", "{name: edge, port: 80}"))
	want := all[1].DeepCopyObject().(objects.Object)
	translator := translated(Options{AnyClass: true}, all)
	parent := &translator.Statuses()[1].Route.Parents[0]
	*parent.ParentRef.Port, parent.Conditions[0].Status = 1, metav1.ConditionUnknown
	if !reflect.DeepEqual(all[1], want) || translator.Statuses()[1].Route.Parents[0].Conditions[0].Status != metav1.ConditionTrue {
		t.Error("changing a status changed the route or the next status")
	}
}
