//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/e2e/traffic"
)

// watchFor is how long a test watches for what must not happen. A slow machine
// can only make it miss a fault, never fail.
const watchFor = 5 * time.Second

// steadily sends requests to the Gateway web for as long as body runs. None may fail.
func (p poolSite) steadily(t *testing.T, body func()) {
	t.Helper()
	p.awaitAnswer(t, p.url("/blue"), "200 blue")
	stop := traffic.Steady(t.Context(), func() error { return p.outside.Expect(p.url("/blue"), "200 blue") })
	body()
	must(t, stop())
}

func (p poolSite) stopController(t *testing.T) {
	t.Helper()
	p.kubectl(t, "scale", inSluice, "deployment/sluice-controller", "--replicas=0")
	must(t, p.sluice.AwaitNoPods(t.Context(), controllerPods))
}

// startController waits until a new pod leads.
func (p poolSite) startController(t *testing.T) {
	t.Helper()
	leader := func() string { return p.get(t, "lease/sluice-controller "+inSluice, "{.spec.holderIdentity}") }
	last := leader()
	p.kubectl(t, "scale", inSluice, "deployment/sluice-controller", "--replicas=2")
	await(t, func() error {
		if now := leader(); now == last || now == "" {
			return fmt.Errorf("the leader is %q", now)
		}
		return nil
	})
}

const routeAccepted = `{.status.parents[*].conditions[?(@.type=="Accepted")].observedGeneration}`

// awaitRouteStatus waits for the controller to catch up with the route extra.
func (p poolSite) awaitRouteStatus(t *testing.T) {
	t.Helper()
	p.awaitField(t, "httproute/extra", routeAccepted, p.get(t, "httproute/extra", "{.metadata.generation}"))
}

func (p poolSite) withoutController(t *testing.T) {
	p.steadily(t, func() {
		p.stopController(t)
		p.applyRoute(t, "/unattended", "green")
		p.awaitAnswer(t, p.url("/unattended"), "200 green")
		p.startController(t)
		p.awaitRouteStatus(t)
	})
}

func (p poolSite) withoutAPIServer(t *testing.T) {
	admin, url := p.adminOf(t, p.Nodes[0])
	p.through(t, p.Nodes[0], p.web)
	p.steadily(t, func() {
		must(t, p.KillAPIServer())
		time.Sleep(watchFor)
		must(t, admin.Expect(url+"/readyz", "200"))
		must(t, p.StartAPIServer(t.Context()))
		p.applyRoute(t, "/afterwards", "green")
		p.awaitAnswer(t, p.url("/afterwards"), "200 green")
		p.awaitRouteStatus(t)
	})
}

// idleController also holds for a new leader, which finds everything as it should be.
func (p poolSite) idleController(t *testing.T) {
	var before string
	await(t, func() error { // earlier tests' changes settle
		last := before
		time.Sleep(2 * time.Second)
		if before = p.writes(t); before != last {
			return fmt.Errorf("writes go on, from\n%s\nto\n%s", last, before)
		}
		return nil
	})
	p.stopController(t)
	p.startController(t)
	time.Sleep(watchFor)
	if after := p.writes(t); after != before {
		t.Errorf("the API server's counts of writes went from\n%s\nto\n%s", before, after)
	}
}

// writeCounter matches requests that would change what Sluice writes, even those that change nothing.
var writeCounter = regexp.MustCompile(`(?m)^apiserver_request_total\{.*` +
	`(group="(gateway\.networking\.k8s\.io|sluice\.dev)"|resource="(services|endpointslices|secrets)")` +
	`.*verb="(POST|PUT|PATCH|APPLY|DELETE)".*$`)

func (p poolSite) writes(t *testing.T) string {
	t.Helper()
	counters := strings.Join(writeCounter.FindAllString(p.kubectl(t, "get", "--raw=/metrics"), -1), "\n")
	if !strings.Contains(counters, `subresource="status"`) {
		t.Fatalf("the API server has counted no write of a status:\n%s", counters)
	}
	return counters
}
