package load

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"sluice.dev/sluice/perf/workload"
)

const h2loadOutput = `starting benchmark...
TLS Protocol: TLSv1.3
Cipher: TLS_AES_128_GCM_SHA256
Server Temp Key: X25519 253 bits
Application protocol: h2

finished in 3.01s, 100.00 req/s, 20.00KB/s
requests: 310 total, 438 started, 310 done, 300 succeeded, 10 failed, 3 errored, 1 timeout
status codes: 296 2xx, 4 3xx, 2 4xx, 5 5xx
traffic: 60.00KB (61440) total, 2.00KB (2048) headers (space savings 90.00%), 37.50KB (38400) data
`

func TestParseH2load(t *testing.T) {
	job := Job{Workload: workload.Workload{Protocol: workload.HTTP2, TLS: true}}
	got, err := parseH2load(job, []byte(h2loadOutput))
	want := Result{Requests: 300, Bytes: 38400, Elapsed: 3010 * time.Millisecond, BadStatuses: 11, SocketErrors: 2, Timeouts: 1}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for good, bad := range map[string]string{
		"TLSv1.3": "TLSv1.2", "AES_128": "AES_256", "X25519": "X25519MLKEM768", "protocol: h2": "protocol: http/1.1",
		"traffic": "", "3.01s": "soon",
	} {
		if _, err := parseH2load(job, []byte(strings.Replace(h2loadOutput, good, bad, 1))); err == nil {
			t.Errorf("%q passed in place of %q", bad, good)
		}
	}
}

func TestH2loadIsNeverGivenSeveralRequests(t *testing.T) {
	for _, w := range workload.All() {
		if name := External(w).Name; name == h2load.Name && len(w.Requests) != 1 {
			t.Errorf("%s has %d requests, and %s sends only the first", w.Name, len(w.Requests), name)
		}
	}
}
