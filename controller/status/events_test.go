package status

import (
	"strings"
	"testing"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sluice.dev/sluice/controller/translate"
)

func TestEvents(t *testing.T) {
	onRoute := func(c ...metav1.Condition) translate.Status { return routeStatus("a", c...) }
	onGateway := func(c metav1.Condition) translate.Status { return gatewayStatus(0, c) }
	fresh, _ := storedIn(gateway())
	theirs, _ := storedIn(route("a", parent("example.com/other", "edge", bad(accepted, "One"))))
	newer := bad(accepted, "One")
	newer.ObservedGeneration++
	for name, c := range map[string]struct {
		before, after translate.Status
		want          string
	}{
		"a good route":        {onRoute(), onRoute(good(accepted)), ""},
		"turns bad":           {onRoute(good(accepted)), onRoute(bad(accepted, "One")), "Warning One Gateway edge: Accepted is False: because of One"},
		"another cause":       {onRoute(bad(accepted, "One")), onRoute(bad(accepted, "Two")), "Warning Two"},
		"the same cause":      {onRoute(bad(accepted, "One")), onRoute(newer), ""},
		"bad when true":       {onRoute(), onRoute(good("PartiallyInvalid")), "Warning PartiallyInvalid"},
		"recovers":            {onRoute(bad(accepted, "One")), onRoute(good(accepted)), "Normal Recovered"},
		"another's condition": {onRoute(), onRoute(bad("example.com/DNS", "One")), ""},
		"another's entry":     {onRoute(), theirs, ""},
		"first programmed":    {fresh, onGateway(good(programmed)), "Normal Programmed"},
		"pending":             {onGateway(good(programmed)), onGateway(bad(programmed, pending)), ""},
		"from bad to pending": {onGateway(bad(programmed, "Invalid")), onGateway(bad(programmed, pending)), ""},
	} {
		e, ok := eventFor(c.before, c.after)
		if ok != (c.want != "") || !strings.HasPrefix(e.kind+" "+e.reason+" "+e.message, c.want) {
			t.Errorf("%s: got %+v, want %q", name, e, c.want)
		}
	}
}

func TestALongMessageIsCutBetweenCharacters(t *testing.T) {
	for _, lead := range []string{"", "x", "xx"} {
		long := bad(accepted, "One")
		long.Message = lead + strings.Repeat("€", 10000)
		if e, ok := eventFor(routeStatus("a"), routeStatus("a", long)); !ok || len(e.message) > maxEventMessage || !utf8.ValidString(e.message) {
			t.Errorf("got %d bytes: %q", len(e.message), e.message)
		}
	}
}
