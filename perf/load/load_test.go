package load

import (
	"reflect"
	"testing"
	"time"

	"sluice.dev/sluice/perf/workload"
)

const wrkSummary = "Running 1s test @ http://198.18.0.1:80\n  1 threads and 64 connections\nTransfer/sec:     14.20MB\n"

func TestParseWrk(t *testing.T) {
	got, err := parseWrk(Job{}, []byte(wrkSummary+`result: {"Requests":5,"Bytes":6000000000,"Elapsed":3000512000,`+
		`"P50":987000,"P99":1789000,"BadStatuses":1,"SocketErrors":2,"Timeouts":3}`+"\n"))
	want := Result{
		Requests: 5, Bytes: 6e9, Elapsed: 3000512 * time.Microsecond,
		P50: 987 * time.Microsecond, P99: 1789 * time.Microsecond, BadStatuses: 1, SocketErrors: 2, Timeouts: 3,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range []string{"", wrkSummary, wrkSummary + `result: {"Requests":`} {
		if _, err := parseWrk(Job{}, []byte(bad)); err == nil {
			t.Errorf("parseWrk(%q) succeeded", bad)
		}
	}
}

func TestEncodeRequests(t *testing.T) {
	got := encodeRequests([]workload.Request{
		{Method: "GET", URI: "/a?b=c", Headers: []workload.Pair{{Name: "Z", Value: "1"}, {Name: "A", Value: "2"}}},
		{Method: "POST", URI: "/", Body: "hello"},
	})
	const want = "GET /a?b=c HTTP/1.1\r\nHost: shop.example.com\r\nZ: 1\r\nA: 2\r\n\r\n\x00" +
		"POST / HTTP/1.1\r\nHost: shop.example.com\r\nContent-Length: 5\r\n\r\nhello\x00"
	if string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestCheck(t *testing.T) {
	if err := (Result{Requests: 10, Bytes: 1280}).Check(128); err != nil {
		t.Error(err)
	}
	for name, result := range map[string]Result{
		"bad status":   {Requests: 10, Bytes: 1280, BadStatuses: 1},
		"socket error": {Requests: 10, Bytes: 1280, SocketErrors: 1},
		"timeout":      {Requests: 10, Bytes: 1280, Timeouts: 1},
		"short bodies": {Requests: 10, Bytes: 1279},
		"no answer":    {},
	} {
		if result.Check(128) == nil {
			t.Errorf("%s passed", name)
		}
	}
}
