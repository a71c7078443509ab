package translate

import (
	"bytes"
	"encoding/pem"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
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

func TestMessagesQuoteNothingOfASecret(t *testing.T) {
	const private = "PRIVATE-TEXT"
	block, good := pem.EncodeToMemory(&pem.Block{Type: private, Bytes: []byte(private)}), identityOf("x")
	for want, data := range map[string][2][]byte{
		"has no valid PEM certificate in tls.crt":                                               {block, good.key},
		"has a tls.key that is not the unencrypted PEM key of the first certificate in tls.crt": {good.certificate, block},
		"has a tls.key of over 16384 bytes":                                                     {good.certificate, bytes.Repeat(good.key, 200)},
	} {
		all := decode(t, edited(edge, "HTTP}", "HTTPS, tls: {certificateRefs: [{name: shop}]}}")+"\n---\n"+secret)
		all[1].(*corev1.Secret).Data = map[string][]byte{corev1.TLSCertKey: data[0], corev1.TLSPrivateKeyKey: data[1]}
		text := describeStatuses(translated(Options{AnyClass: true}, all))
		if strings.Contains(text, private) || !strings.Contains(text, "Secret default/shop "+want+"\n") {
			t.Errorf("want only %q in:\n%s", want, text)
		}
	}
}

func TestAncestorsFitInStatus(t *testing.T) {
	manifests := []string{server, verify}
	for i := range maxAncestors + 1 {
		name := strconv.Itoa(100 + i)
		manifests = append(manifests, edited(edge, "edge", "g"+name, "80", name), edited(shop, "{name: shop}", "{name: r"+name+"}", "edge", "g"+name))
	}
	status, _ := translated(Options{AnyClass: true}, decode(t, strings.Join(manifests, "\n---\n"))).StatusOf(ID{kindTLSPolicy, "default", "verify"})
	if got := status.Policy.Ancestors; len(got) != 16 || got[0].AncestorRef.Name != "g100" || got[15].AncestorRef.Name != "g115" {
		t.Errorf("got %v, want the first 16 Gateways", got)
	}
}

func TestOtherControllersSetsAndPoliciesGetNoStatus(t *testing.T) {
	inner := edited(shop, "{name: edge}", "{name: edge}, {kind: ListenerSet, name: team}")
	translator := translated(Options{}, decode(t, strings.Join([]string{edge, team, inner, server, verify}, "\n---\n")))
	if statuses, reports := translator.Statuses(), translator.Report(); len(statuses)+len(reports) > 0 {
		t.Errorf("got %v and %v", statuses, reports)
	}
}

func TestNamedRuleKeepsItsSessionName(t *testing.T) {
	sessionName := func(route string) string {
		snapshot := translated(Options{AnyClass: true}, decode(t, edge+"\n---\n"+route)).Snapshot()
		return regexp.MustCompile("sluice-session-[0-9a-f]{16}").FindString(send(t, snapshot, "*:80 GET shop/"))
	}
	route := edited(shop, "rules: [{", "rules: [{name: basket, sessionPersistence: {}, ")
	name := sessionName(route)
	if moved := sessionName(edited(route, "rules: [", "rules: [{matches: [{path: {value: /new}}]}, ")); name == "" || moved != name {
		t.Errorf("%q became %q", name, moved)
	}
	for _, other := range []string{edited(route, "HTTPRoute", "GRPCRoute"), edited(route, "{name: shop}", "{name: blog}"), edited(route, "basket", "login")} {
		if got := sessionName(other); got == "" || got == name {
			t.Errorf("got %q for %s", got, other)
		}
	}
}
