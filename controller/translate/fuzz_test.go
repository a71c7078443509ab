package translate

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"pgregory.net/rapid"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/objects"
)

var words = []string{
	"", "shop", "edge", "default", "/", "/a", "(", "*.", "a\r\nb", "\xff", "1s", "::", "10.0.0.1", "HTTP", "HTTPS", "TCP",
	"All", "Selector", "In", "Exact", "PathPrefix", "RegularExpression", "RequestHeaderModifier", "ResponseHeaderModifier",
	"RequestRedirect", "URLRewrite", "ExtensionRef", "ReplaceFullPath", "ReplacePrefixMatch", "Service", "Gateway", "IPAddress",
	"TLS", "UDP", "Terminate", "Passthrough", "Secret", "ConfigMap", "ListenerSet", "RequestMirror", "CORS", "Header", "System", "URI",
}

// scramble fills a value with whatever its Go type allows.
func scramble(t *rapid.T, value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(rapid.SampledFrom(words).Draw(t, "word"))
	case reflect.Int, reflect.Int32:
		value.SetInt(rapid.SampledFrom([]int64{80, 0, -1, 302, 1 << 16}).Draw(t, "number"))
	case reflect.Bool:
		value.SetBool(rapid.Bool().Draw(t, "flag"))
	case reflect.Pointer:
		if rapid.Bool().Draw(t, "set") {
			value.Set(reflect.New(value.Type().Elem()))
			scramble(t, value.Elem())
		}
	case reflect.Slice:
		length := rapid.IntRange(0, 2).Draw(t, "length")
		value.Set(reflect.MakeSlice(value.Type(), length, length))
		for i := range length {
			scramble(t, value.Index(i))
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			scramble(t, field)
		}
	}
}

// scrambled gives a Gateway, a route and a backend with arbitrary content,
// beside valid ones that lead the translator into them.
func scrambled(t *rapid.T) []objects.Object {
	all := decode(t, strings.Join([]string{edited(edge, "edge", "shop"), edited(shop, "{name: shop}", "{name: odd}"), server, slice, edge, shop}, "\n---\n"))
	route, endpoints := all[1].(*gatewayv1.HTTPRoute), all[3].(*discoveryv1.EndpointSlice)
	for _, part := range []any{&all[0].(*gatewayv1.Gateway).Spec, &route.Spec, &endpoints.Endpoints} {
		scramble(t, reflect.ValueOf(part).Elem())
	}
	if rapid.Bool().Draw(t, "ports") {
		scramble(t, reflect.ValueOf(&all[2].(*corev1.Service).Spec.Ports).Elem())
		scramble(t, reflect.ValueOf(&endpoints.Ports).Elem())
	}
	route.Spec.ParentRefs = append(route.Spec.ParentRefs, gatewayv1.ParentReference{Name: "edge"}, gatewayv1.ParentReference{Name: "shop"})
	return all
}

// scrambledOthers does the same for the other kinds, on a Gateway of their own.
func scrambledOthers(t *rapid.T) []objects.Object {
	all := decode(t, strings.Join([]string{everyProtocol, secret, authority,
		"{kind: ListenerSet}", "{kind: BackendTLSPolicy}", "{kind: GRPCRoute}", "{kind: TLSRoute}", "{kind: TCPRoute}", "{kind: UDPRoute}"}, "\n---\n"))
	for _, object := range all[3:] {
		object.SetName("shop")
		spec := reflect.ValueOf(object).Elem().FieldByName("Spec")
		scramble(t, spec)
		if refs := spec.FieldByName("ParentRefs"); refs.IsValid() {
			refs.Set(reflect.Append(refs, reflect.ValueOf(gatewayv1.ParentReference{Name: "every"})))
		}
	}
	all[3].(*gatewayv1.ListenerSet).Spec.ParentRef = gatewayv1.ParentGatewayReference{Name: "every"}
	return all
}

const everyProtocol = `{kind: Gateway, metadata: {name: every}, spec: {allowedListeners: {namespaces: {from: All}}, listeners: [
	{name: http, port: 1, protocol: HTTP}, {name: tls, port: 2, protocol: TLS, tls: {certificateRefs: [{name: shop}]}},
	{name: tcp, port: 3, protocol: TCP}, {name: udp, port: 3, protocol: UDP}]}}`

func survivesAnyObject(t *rapid.T) {
	translator := translated(Options{AnyClass: true, NodeName: "shop", Zone: "edge"}, append(scrambled(t), scrambledOthers(t)...))
	checkConditions(t, translator)
	if got := send(t, translator.Snapshot(), "*:80 GET shop/unnamed"); !strings.HasPrefix(got, "http: default/") {
		t.Fatalf("the valid Gateway answers %q", got)
	}
}

func TestSurvivesAnyObject(t *testing.T) { rapid.Check(t, survivesAnyObject) }

// rapid skips an input that runs out before the objects are drawn, so the seeds are long.
func FuzzSurvivesAnyObject(f *testing.F) {
	for i := range byte(4) {
		seed := make([]byte, 64<<10)
		_, _ = rand.NewChaCha8([32]byte{i}).Read(seed)
		f.Add(seed)
	}
	f.Fuzz(rapid.MakeFuzz(survivesAnyObject))
}

// checkConditions asks whether an API server would take each condition.
func checkConditions(t failer, translator *Translator) {
	t.Helper()
	for _, report := range translator.Report() {
		for _, c := range report.Conditions {
			c.LastTransitionTime = metav1.Unix(1, 0)
			if errs := validation.ValidateCondition(c.Condition, nil); len(errs) > 0 {
				t.Fatalf("%s %s: %v", report.Kind, report.Name, errs)
			}
			if strings.Contains(c.Message, internalFault) {
				t.Fatalf("%s %s: %s", report.Kind, report.Name, c.Message)
			}
			if !c.OK() && strings.ContainsAny(c.Message, "\r\n") {
				t.Fatalf("%s %s: a line break in %q", report.Kind, report.Name, c.Message)
			}
		}
	}
}

func TestLongMessageFitsInStatus(t *testing.T) {
	match := "{headers: [{type: RegularExpression, name: a, value: (" + strings.Repeat("é", 2000) + "}]}, "
	route := edited(shop, "rules: [", "rules: [{matches: ["+strings.Repeat(match, 64)+"]}, ")
	translator := translated(Options{AnyClass: true}, decode(t, edge+"\n---\n"+route))
	checkConditions(t, translator)
	if message := translator.Report()[1].Conditions[2].Message; !strings.HasPrefix(message, "Dropped Rule: rules[0]: matches[0]") {
		t.Errorf("the message starts with %.50q", message)
	}
}

func TestARuleThatPanicsIsDroppedAlone(t *testing.T) {
	rules := translateRules([]*string{nil, new("sound")}, func(r *rule, name **string) { r.action.Name = **name })
	if !strings.Contains(rules[0].invalid.String(), "nil pointer") || rules[1].invalid != nil || rules[1].action.Name != "sound" {
		t.Errorf("got %+v", rules)
	}
}
