package translate

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go4.org/netipx"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
)

// These are htpasswd files in base64, for ann and for bob.
const (
	someUsers  = "YW5uOntTSEF9VzZwaDVNbTVQejhHZ2lVTGJQZ3pHMzdtajlnPQ=="
	otherUsers = "Ym9iOntTSEF9VzZwaDVNbTVQejhHZ2lVTGJQZ3pHMzdtajlnPQ=="
)

func describePolicy(p *config.Policy) (text string) {
	for _, guard := range orZero(p).Guards {
		text += " guard{" + describeGuard(guard) + "}"
	}
	if names := orZero(p).IdentityHeaders; names != nil {
		text += " drops[" + strings.Replace(strings.Join(names, " "), strings.Join(addIdentities(nil, access.CommonIdentityHeaders...), " "), "COMMON", 1) + "]"
	}
	if limits := orZero(p).Limits; limits != (config.ExchangeLimits{}) {
		text += fmt.Sprint(" limits", limits)
	}
	return text
}

func describeGuard(g *config.Guard) string {
	text := g.Name + describeSet("allow", g.Allow) + describeSet("deny", g.Deny)
	if g.Invalid {
		text += " INVALID"
	}
	if g.RateLimits != nil {
		text += fmt.Sprint(" rates", g.RateLimits)
	}
	if g.Basic != nil {
		text += fmt.Sprintf(" basic{%s %v %s}", g.Basic.Realm, slices.Sorted(maps.Keys(g.Basic.Users)), g.Basic.UserHeader)
	}
	return text + describeIfSet("auth", g.External)
}

func describeSet(name string, set *netipx.IPSet) string {
	if set == nil {
		return ""
	}
	return fmt.Sprint(" ", name, set.Prefixes())
}

func describePortPolicy(port *config.Port) (text string) {
	if port.Guarded {
		text = " guarded"
	}
	if port.Policy == nil {
		return text
	}
	rest := *port.Policy
	rest.TrustedProxies = nil
	return text + describeSet("trusts", port.Policy.TrustedProxies) + describeIfSet("policy", &rest)
}

const (
	lock   = `{kind: EdgePolicy, metadata: {name: lock}, spec: {targetRefs: [{kind: HTTPRoute, name: shop}], basicAuth: {secretRef: {name: admins}}}}`
	fence  = `{kind: EdgePolicy, metadata: {name: fence}, spec: {targetRefs: [{kind: Gateway, name: edge}], access: {deny: [192.0.2.1]}, limits: {streams: 8}}}`
	admins = `{kind: Secret, metadata: {name: admins}, data: {auth: ` + someUsers + `}}`
)

func TestPolicyChangeRebuildsOnlyWhatItTouches(t *testing.T) {
	blog := edited(shop, "shop", "blog")
	checkCosts(t, decode(t, strings.Join([]string{edge, shop, blog, server, slice, lock, fence, admins}, "\n---\n")), []cost{
		{"password", edited(admins, someUsers, otherUsers), "port *:80, snapshot, table edge shop", "edge shop lock"},
		{"Secret's other key", edited(admins, "data: {auth", "data: {other: YQ==, auth"), "", ""},
		{"policy's generation", edited(lock, "metadata: {", "metadata: {generation: 2, "), "", "lock"},
		{"policy's status", withStatus(lock, "{ancestors: []}"), "", ""},
		{"Gateway's list", edited(fence, "192.0.2.1", "192.0.2.2"), "listener policy, port *:80, snapshot", "edge fence"},
		{"port's limit", edited(fence, "8", "9"), "port *:80, port policy, snapshot", "edge fence"},
		{"another route", edited(blog, "rules: [{", "rules: [{name: all, "), "port *:80, snapshot, table edge blog", "edge blog"},
		{"endpoint", edited(slice, "10.0.0.1", "10.0.0.2"), "service default/shop:80, snapshot", ""},
	})
}

func TestPolicyIsNotAcceptedWhileANodeCannotEnforceIt(t *testing.T) {
	translator := translated(Options{AnyClass: true}, decode(t, strings.Join([]string{edge, shop, lock, admins}, "\n---\n")))
	id, current := ID{kindEdgePolicy, "default", "lock"}, api.ServedGateway{EdgePolicies: true}
	for _, step := range []struct {
		second api.ServedGateway
		want   string
	}{
		{api.ServedGateway{}, "Accepted=False (OutdatedNodes): not enforced on every node: two runs a release of Sluice that knows no EdgePolicy"},
		{current, "Accepted=True (Accepted): The policy is valid"},
	} {
		seen := Observation{Nodes: []NodeObservation{{Name: "one", Served: current}, {Name: "two", Served: step.second}}}
		if touched := translator.Observe(objectName{Namespace: "default", Name: "edge"}, seen); !slices.Contains(touched, id) {
			t.Errorf("only %v were touched", touched)
		}
		report, _ := translator.ReportOf(id)
		sameText(t, "condition", report.Conditions[0].String(), step.want)
	}
}

func TestAcceptedPolicySaysWhatItLeavesOpen(t *testing.T) {
	canary := edited(shop, "rules: [{", "rules: [{matches: [{headers: [{name: canary, value: x}]}]}, {matches: [{path: {value: /other}}]}, {name: admin, ")
	withTCP := edited(edge, "}]", "}, {name: db, port: 90, protocol: TCP}]")
	for target, want := range map[string]string{
		"kind: HTTPRoute, name: shop":                     "",
		"kind: HTTPRoute, name: shop, sectionName: admin": "; rules[0] has the same path as rule admin of HTTPRoute default/shop, and is open",
		"kind: Gateway, name: edge":                       "; authentication covers only HTTP and HTTPS, and so not listener db of Gateway default/edge",
	} {
		manifests := strings.Join([]string{withTCP, canary, admins, edited(lock, "kind: HTTPRoute, name: shop", target)}, "\n---\n")
		report, _ := translated(Options{AnyClass: true}, decode(t, manifests)).ReportOf(ID{kindEdgePolicy, "default", "lock"})
		sameText(t, target, report.Conditions[0].Message, "The policy is valid"+want)
	}
}

func TestAPolicyOfOnlyTargetsClosesThem(t *testing.T) {
	translator := translated(Options{AnyClass: true}, decode(t, strings.Join([]string{edge, shop, edited(lock, ", basicAuth: {secretRef: {name: admins}}", "")}, "\n---\n")))
	rule := translator.routes[ID{kindHTTPRoute, "default", "shop"}].rules.Entries[0].Value
	sameText(t, "policy", describePolicy(rule.Policy), " guard{default/lock INVALID}")
}

// crowded gives a Gateway with n policies that all set the same limits.
func crowded(t testing.TB, n int) []objects.Object {
	all := decode(t, edge+"\n---\n"+edited(fence, "streams: 8", "streams: 8, requestBodySize: 1"))
	for i := range n - 1 {
		rival := all[1].DeepCopyObject().(objects.Object)
		rival.SetName(fmt.Sprint("rival-", i))
		all = append(all, rival)
	}
	return all
}

func TestRivalPoliciesCostInProportion(t *testing.T) {
	allocated := func(n int) uint64 {
		var before, after runtime.MemStats
		all := crowded(t, n)
		runtime.ReadMemStats(&before)
		translated(Options{AnyClass: true}, all)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(100), allocated(1000); many > 20*few {
		t.Errorf("100 policies allocate %d bytes, and 1,000 allocate %d", few, many)
	}
}

func BenchmarkRivalPolicies(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		all := crowded(b, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				translated(Options{AnyClass: true}, all)
			}
		})
	}
}
