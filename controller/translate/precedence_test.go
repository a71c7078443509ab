package translate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// call is a GRPCRoute's match, with the rule of the API written out.
type call struct {
	service, method string
	regex           bool
	headers         int
}

func (d drawer) call() call {
	c := call{
		service: d.pick("", "a.B", ".a.B", "a.Longer"), method: d.pick("", "M", "AMethodWhoseNameIsFarLongerThanAnyService"),
		headers: rapid.IntRange(0, 2).Draw(d.T, "headers"), regex: rapid.Bool().Draw(d.T, "regex"),
	}
	if c.regex {
		c.service, c.method = d.pick("", ".*", `^a\.B$`, `(?i)A\.b|x`, `\Qa.B`), d.pick("", "M|N", `\w+`, "A.*Service")
	}
	return c
}

func (c call) rule() string {
	headers := []string{"{name: a, value: v}", "{name: b, value: v}"}[:c.headers]
	return fmt.Sprintf("{matches: [{method: {type: %s, service: %q, method: %q}, headers: [%s]}]}",
		map[bool]string{false: "Exact", true: "RegularExpression"}[c.regex], c.service, c.method, strings.Join(headers, ", "))
}

func (c call) serviceName() string {
	if c.regex {
		return c.service
	}
	return strings.TrimPrefix(c.service, ".")
}

func (c call) matches(service, method string) bool {
	fits := func(want, got string) bool {
		return want == "" || want == got || c.regex && regexp.MustCompile(want).FindString(got) == got
	}
	return fits(c.serviceName(), service) && fits(c.method, method)
}

func (c call) rank() []int {
	if !c.regex && c.service != "" && c.method != "" {
		return []int{1, 0, 0, c.headers}
	}
	return []int{0, len(c.serviceName()), len(c.method), c.headers}
}

func winningCall(calls []call, service, method string) string {
	best, text := -1, "http: no rule"
	for i, c := range calls {
		if c.matches(service, method) && (best < 0 || slices.Compare(c.rank(), calls[best].rank()) > 0) {
			best, text = i, fmt.Sprintf("http: default/r%d[0] gRPC", i)
		}
	}
	return text
}

func TestGRPCPrecedence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls, manifests := make([]call, 6), edge
		for i := range calls {
			calls[i] = drawer{t}.call()
			manifests += fmt.Sprintf("\n---\n{kind: GRPCRoute, metadata: {name: r%d}, spec: {parentRefs: [{name: edge}], rules: [%s]}}", i, calls[i].rule())
		}
		snapshot := translated(Options{AnyClass: true}, decode(t, manifests)).Snapshot()
		for _, service := range []string{"a.B", "a.Longer", "aXB"} {
			for _, method := range []string{"M", "AMethodWhoseNameIsFarLongerThanAnyService", "Other"} {
				request := fmt.Sprintf("*:80 POST h/%s/%s a:v b:v", service, method)
				sameText(t, request, send(t, snapshot, request), winningCall(calls, service, method))
			}
		}
	})
}

func TestHostIndexFindsWhatIntersects(t *testing.T) {
	hostname := rapid.SampledFrom([]string{"a.b.c", "x.b.c", "*.a.b.c", "*.b.c", "b.c", "ab.c", "*.c", "c", "*.d", ""})
	rapid.Check(t, func(t *rapid.T) {
		added, wanted := rapid.SliceOfN(hostname, 0, 3).Draw(t, "added"), hostname.Draw(t, "wanted")
		index := newHostIndex[string]()
		for _, one := range added {
			index.add([]string{one}, one)
		}
		intersects := func(one string) bool { return covers(one, wanted) || covers(wanted, one) }
		if got, ok := index.find([]string{wanted}); ok != slices.ContainsFunc(added, intersects) || ok && !intersects(got) {
			t.Fatalf("got %q, %t", got, ok)
		}
	})
}
