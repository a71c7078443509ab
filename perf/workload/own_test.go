package workload

import (
	"slices"
	"strings"
	"testing"
)

var ownRequest = Custom{Paths: []string{"../testdata"}, URL: "https://own.example.com/cart?id=1", Headers: []string{"x-canary:  true"}, Streams: 4}

func TestOwnManifestsLoseTheirAddresses(t *testing.T) {
	w, err := ownRequest.Workload()
	if err != nil {
		t.Fatal(err)
	}
	if own := w.Own; !slices.Equal(own.Services, []string{"audit", "cart"}) || strings.Contains(own.Manifests, "192.0.2.") || own.Port != 443 {
		t.Errorf("got %+v", own)
	}
	if r := w.Requests[0]; !w.TLS || !w.Multiplexed() || r.URI != "/cart?id=1" || !slices.Equal(r.Headers, []Pair{{"X-Canary", "true"}}) {
		t.Errorf("got %+v", w)
	}
}

func TestBadOwnRequestsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Custom){
		"--url must":        func(c *Custom) { c.URL = "own.example.com" },
		"port of --url":     func(c *Custom) { c.URL = "http://a:70000" },
		"--header must":     func(c *Custom) { c.Headers = []string{"A: b\r\nC: d"} },
		"cannot set Host":   func(c *Custom) { c.Headers = []string{"host: a"} },
		"--method":          func(c *Custom) { c.Method = "GET /" },
		"--connections":     func(c *Custom) { c.Connections = -1 },
		"no such file":      func(c *Custom) { c.Paths = []string{"absent.yaml"} },
		"reading own.go":    func(c *Custom) { c.Paths = []string{"own.go"} },
		"no route in . has": func(c *Custom) { c.Paths = []string{"."} },
	} {
		custom := ownRequest
		spoil(&custom)
		if _, err := custom.Workload(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
