//go:build e2e

package host

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"sluice.dev/sluice/deploy/stress/load"
	"sluice.dev/sluice/deploy/stress/rig"
)

func TestChangeUnderLoad(t *testing.T) {
	withAndWithoutBPF(t, func(t *testing.T, s scene) {
		c := newChurn(s)
		var certificates sync.Map
		c.target.TLS.VerifyConnection = func(state tls.ConnectionState) error {
			certificates.Store(state.PeerCertificates[0].Subject.CommonName, true)
			return nil
		}
		sluice := s.serve()
		run := s.start(c.target.Mix(0)...)
		s.awaitTraffic(sluice)
		for c.step < rig.Scale(50, 600) {
			c.run(time.Second)
		}
		rig.Eventually(t, c.applied)
		result := s.finish(run)

		seen := 0
		for range certificates.Range {
			seen++
		}
		rig.Must(t, atLeast("certificates seen", seen, 3))
		rig.Must(t, atLeast("backends seen", backendsSeen(result), 6))
		rig.Report(t, "%v changes=%d certificates-seen=%d backends-seen=%d", result, c.step, seen, backendsSeen(result))
	})
}

// applied checks for the last step's listener and filter.
func (c *churn) applied() error {
	request, err := http.NewRequest(http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/", 10000+c.step%5000), nil)
	rig.Must(c.t, err)
	request.Host, request.Close = c.target.Host, true
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if got := response.Header.Get("Step"); got != fmt.Sprint(c.step) {
		return fmt.Errorf("step %q is served, want %d", got, c.step)
	}
	return nil
}

func backendsSeen(result load.Result) int {
	names := map[string]bool{}
	for _, o := range result.Outcomes {
		names[o.Backend] = true
	}
	return len(names)
}
