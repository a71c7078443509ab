package perf

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"sluice.dev/sluice/perf/server"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// forged is the client's own value for each forwarded header.
const forged = "from-the-client"

// forwarded gives the headers that every gateway has to set, replacing the
// client's. Over a TCP route, it is the client's that have to arrive.
func forwarded(w workload.Workload) []workload.Pair {
	headers := []workload.Pair{
		{Name: "X-Real-IP", Value: testbed.ClientIP},
		{Name: "X-Forwarded-For", Value: testbed.ClientIP},
		{Name: "X-Forwarded-Proto", Value: w.Scheme()},
		{Name: "X-Forwarded-Host", Value: workload.Host},
	}
	if w.Protocol == workload.TCP {
		for i := range headers {
			headers[i].Value = forged
		}
	}
	return headers
}

// checkAnswers makes sure that the gateway does the whole job that it is timed on.
func (t *trial) checkAnswers(ctx context.Context) error {
	var protocols http.Protocols
	protocols.SetHTTP1(!t.workload.Multiplexed())
	protocols.SetHTTP2(t.workload.Multiplexed())
	protocols.SetUnencryptedHTTP2(t.workload.Multiplexed())
	client := clientOn(t.bed.Client, &http.Transport{Protocols: &protocols, TLSClientConfig: t.certificate.ClientConfig()})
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
	if err := c.checkOtherHost(ctx); err != nil {
		return fmt.Errorf("a request to another host: %w", err)
	}
	return nil
}

func (c checker) checkOtherHost(ctx context.Context) error {
	const grpcUnimplemented = "12"
	if c.workload.Protocol == workload.TCP {
		return nil
	}
	request := c.workload.Requests[0]
	request.Body = "" // a gateway may refuse and close while a large one is still being sent
	got, err := c.send(ctx, request, "other.example.com", http.StatusNotFound)
	if c.workload.Protocol == workload.GRPC && got.header.Get("Grpc-Status") == grpcUnimplemented {
		return nil
	}
	return err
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
	if status := got.trailer.Get("Grpc-Status"); c.workload.Protocol == workload.GRPC && status != "0" {
		return fmt.Errorf("the trailers have grpc-status %q, want 0", status)
	}
	return nil
}

// checkForwarding has the backend say what reached it.
func (c checker) checkForwarding(ctx context.Context, request workload.Request) error {
	digest := md5.Sum([]byte(request.Body)) // the only digest that nginx has
	extra := []workload.Pair{{Name: "X-Check", Value: base64.RawURLEncoding.EncodeToString(digest[:])}}
	for _, header := range forwarded(c.workload) {
		extra = append(extra, workload.Pair{Name: header.Name, Value: forged})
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
		{Name: "Body-Intact", Value: "1"},
	}, forwarded(c.workload)...) {
		if seen := got.header.Get("Seen-" + want.Name); seen != want.Value {
			return fmt.Errorf("it arrived with %s %.80q, want %.80q", want.Name, seen, want.Value)
		}
	}
	return nil
}

func (c checker) send(ctx context.Context, r workload.Request, host string, wantStatus int) (answer, error) {
	url := c.workload.Scheme() + "://" + server.GatewayAddress(c.workload) + r.URI
	request, err := http.NewRequestWithContext(ctx, r.Method, url, strings.NewReader(r.Body))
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
