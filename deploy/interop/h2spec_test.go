package interop

import (
	"fmt"
	"slices"
	"testing"

	"github.com/summerwind/h2spec/config"
	"github.com/summerwind/h2spec/generic"
	"github.com/summerwind/h2spec/hpack"
	"github.com/summerwind/h2spec/http2"
	"github.com/summerwind/h2spec/spec"
)

// TestH2spec runs every case, the strict ones too. One that h2spec skips is a failure.
func TestH2spec(t *testing.T) {
	site := serveSite(t)
	pairings(t, http2Protocols, allProtocols, func(t *testing.T, client, backend protocol) {
		// h2spec takes any status for an answer, so see first that the backend gives it.
		equal(t, "status", get(t, client.client(t, clientTLS(""), tuning{}), site.url(client, backend, "/hello")).status, 200)
		target := &config.Config{
			Host: loopback, Port: int(site.port(client)), Path: "/" + backend.name + "/hello",
			TLS: client.tls, Insecure: true, Strict: true, Timeout: patience / 3, MaxHeaderLen: 4000,
		}
		passed, total := 0, 0
		for _, group := range []*spec.TestGroup{generic.Spec(), http2.Spec(), hpack.Spec()} {
			eachCase(group, func(id string, c *spec.TestCase) {
				total++
				if err := runCase(target, c); err != nil {
					t.Errorf("%s: %s\n%s\nExpected, and then what came:\n%v", id, c.Desc, c.Requirement, err)
					return
				}
				passed++
			})
		}
		fmt.Printf("%s: %d of %d cases passed\n", t.Name(), passed, total)
	})
}

// eachCase gives each case with the name that h2spec's command line takes.
func eachCase(group *spec.TestGroup, visit func(id string, c *spec.TestCase)) {
	for i, c := range slices.Concat(group.Tests, group.StrictTests) {
		visit(fmt.Sprintf("%s/%d", group.ID(), i+1), c)
	}
	for _, child := range group.Groups {
		eachCase(child, visit)
	}
}

func runCase(target *config.Config, c *spec.TestCase) error {
	conn, err := spec.Dial(target)
	if err != nil {
		return err
	}
	defer conn.Close()
	return c.Run(target, conn)
}
