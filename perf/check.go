package perf

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// forwarded are the headers that every gateway has to set, replacing the client's.
var forwarded = []workload.Pair{
	{Name: "X-Real-IP", Value: testbed.ClientIP},
	{Name: "X-Forwarded-For", Value: testbed.ClientIP},
	{Name: "X-Forwarded-Proto", Value: "http"},
	{Name: "X-Forwarded-Host", Value: workload.Host},
}

// checkAnswers makes sure that the gateway does the whole job that it is timed on.
func (t *trial) checkAnswers(ctx context.Context) error {
	client := clientOn(t.bed.Client)
	defer client.CloseIdleConnections()
	return checker{client, t.workload}.checkAll(ctx)
}

type checker struct {
	client   *http.Client
	workload workload.Workload
}

func (c checker) checkAll(ctx context.Context) error {
	for _, request := range c.workload.Checks() {
		for _, check := range []func(context.Context, workload.Request) error{c.checkForwarding, c.checkResponse} {
			if err := check(ctx, request); err != nil {
				return fmt.Errorf("%s %s: %w", request.Method, request.URI, err)
			}
		}
	}
	if _, err := c.send(ctx, c.workload.Requests[0], "other.example.com", http.StatusNotFound); err != nil {
		return fmt.Errorf("a request to another host: %w", err)
	}
	return nil
}

// checkResponse sends the request as the load does, and compares the whole body.
func (c checker) checkResponse(ctx context.Context, request workload.Request) error {
	got, err := c.send(ctx, request, workload.Host, http.StatusOK)
	if err != nil {
		return err
	}
	if want := c.workload.Response(request.Backend); string(got.body) != want {
		return fmt.Errorf("the body is %d bytes from %.20q, want %d from %.20q", len(got.body), got.body, len(want), want)
	}
	return nil
}

// checkForwarding has the backend say what reached it.
func (c checker) checkForwarding(ctx context.Context, request workload.Request) error {
	extra := []workload.Pair{{Name: "X-Check", Value: "1"}}
	for _, header := range forwarded {
		extra = append(extra, workload.Pair{Name: header.Name, Value: "from-the-client"})
	}
	request.Headers = append(extra, request.Headers...)
	got, err := c.send(ctx, request, workload.Host, http.StatusOK)
	if err != nil {
		return err
	}
	for _, want := range append([]workload.Pair{
		{Name: "Backend", Value: request.Backend},
		{Name: "Request", Value: request.Method + " " + request.URI},
		{Name: "Host", Value: workload.Host},
		{Name: "Body", Value: request.Body},
	}, forwarded...) {
		if seen := got.header.Get("Seen-" + want.Name); seen != want.Value {
			return fmt.Errorf("it arrived with %s %.80q, want %.80q", want.Name, seen, want.Value)
		}
	}
	return nil
}

func (c checker) send(ctx context.Context, r workload.Request, host string, wantStatus int) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, "http://"+server.GatewayAddress+r.URI, strings.NewReader(r.Body))
	if err != nil {
		return answer{}, err
	}
	request.Host = host
	for _, header := range r.Headers {
		request.Header.Add(header.Name, header.Value)
	}
	got, err := fetch(c.client, request)
	if err == nil && got.status != wantStatus {
		err = fmt.Errorf("the status is %d, want %d: %.80q", got.status, wantStatus, got.body)
	}
	return got, err
}
