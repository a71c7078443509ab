//go:build e2e

package host

import (
	"context"
	"fmt"
	"strings"
	"time"

	"sluice.dev/sluice/deploy/stress/backend"
	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

const changeInterval = 100 * time.Millisecond

// churn rewrites the site's routes, weights, filters, listeners and certificate at each
// step, and now and then replaces a backend with one on an address that is new.
type churn struct {
	scene
	target    load.Target
	step      int
	addresses []string
	servers   map[string]*backend.Server
	rolled    int
}

func newChurn(s scene) *churn {
	c := &churn{scene: s, servers: map[string]*backend.Server{}}
	for range 3 {
		c.addBackend()
	}
	c.target = s.Site(c.addresses...)
	s.Backend("127.0.1.1")
	s.SetEndpoints("canary", "127.0.1.1")
	c.change()
	return c
}

// run changes the configuration for a time.
func (c *churn) run(length time.Duration) {
	tick := time.NewTicker(changeInterval)
	defer tick.Stop()
	for end := time.Now().Add(length); time.Now().Before(end); <-tick.C {
		if c.change(); c.step%5 == 0 {
			c.roll()
		}
	}
}

// change keeps the files' objects and sizes, as Sluice waits a second when either shrinks.
func (c *churn) change() {
	c.step++
	addresses := [...]string{"[                  ]", "[{value: 127.0.0.1}]"}[c.step/7%2]
	c.Write("secret.yaml", padded(c.Authority.Secret(fmt.Sprint(c.step))))
	c.Write("site.yaml", padded(strings.NewReplacer(
		"  listeners:\n", fmt.Sprintf("  addresses: %s\n  listeners:\n    - {name: extra, protocol: HTTP, port: %d}\n"+
			"    - {name: named, protocol: HTTPS, port: 8443, hostname: n%d.stress.test, tls: {certificateRefs: [{name: stress}]}}\n",
			addresses, 10000+c.step%5000, c.step),
		"rules: [{backendRefs: [{name: web, port: 80}]}]", c.rules(80),
		"hostnames: [h2c.stress.test]", fmt.Sprintf("hostnames: [h2c.stress.test, h%d.stress.test]", c.step),
		"{name: web, port: 81}", c.weighted(81), "{name: web, port: 82}", c.weighted(82),
	).Replace(rig.SiteManifests)))
}

func padded(text string) string { return fmt.Sprintf("%-4000s\n", text+"#") }

func (c *churn) weighted(port int) string {
	return fmt.Sprintf("{name: web, port: %d, weight: %d}, {name: canary, port: %[1]d, weight: %[3]d}", port, 1+c.step%9, c.step%3)
}

func (c *churn) rules(port int) string {
	return fmt.Sprintf(`rules:
    - matches: [{path: {type: RegularExpression, value: "/step/%[1]d/[a-z]+"}}]
      filters: [{type: RequestRedirect, requestRedirect: {hostname: h%[1]d.stress.test}}]
    - backendRefs: [%[2]s]
      filters:
        - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: Step-%[1]d, value: "yes"}]}}
        - {type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: Step, value: "%[1]d"}]}}`, c.step, c.weighted(port))
}

func (c *churn) addBackend() {
	c.rolled++
	address := fmt.Sprintf("127.1.%d.%d", c.rolled/250%250, 1+c.rolled%250)
	c.addresses, c.servers[address] = append(c.addresses, address), c.Backend(address)
}

// roll does as a Deployment with a preStop delay. The old backend leaves the Service, and
// stops listening once Sluice has had ample time to learn it. Its streams run on.
func (c *churn) roll() {
	const preStop = 10 * time.Second
	old := c.servers[c.addresses[0]]
	delete(c.servers, c.addresses[0])
	c.addBackend()
	c.addresses = c.addresses[1:]
	c.SetEndpoints("web", c.addresses...)
	time.AfterFunc(preStop, func() { _ = old.Shutdown(context.Background()) }) // a fault shows in the load
}
