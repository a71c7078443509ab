package perf

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"sluice.dev/sluice/perf/load"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// forged is the client's own value for each forwarded header.
const forged = "from-the-client"

// forwarded gives the headers that every gateway has to set, replacing the
// client's. If none reads the traffic, it is the client's that have to arrive.
func (c checker) forwarded() []workload.Pair {
	if c.workload.Has(workload.TrustedProxy) {
		return nil // gateways differ in what they keep of a trusted proxy's
	}
	headers := []workload.Pair{
		{Name: "X-Real-IP", Value: testbed.ClientIP},
		{Name: "X-Forwarded-For", Value: testbed.ClientIP},
		{Name: "X-Forwarded-Proto", Value: c.workload.Scheme()},
		{Name: "X-Forwarded-Host", Value: workload.Host},
	}
	if c.unread {
		for i := range headers {
			headers[i].Value = forged
		}
	}
	return headers
}

// checkAnswers makes sure that the gateway does the whole job that it is timed on.
func (t *trial) checkAnswers(ctx context.Context) error {
	if t.workload.Echoes() {
		return t.checkEcho(ctx)
	}
	c := t.checker()
	defer c.client.CloseIdleConnections()
	if t.workload.Own != nil { // their filters may change anything else
		return c.checkResponse(ctx, t.workload.Requests[0])
	}
	return c.checkAll(ctx)
}

func (t *trial) checkEcho(ctx context.Context) error {
	conn, err := t.bed.Client.Dial(ctx, strings.ToLower(t.setup("", "").Transport()), t.address())
	if err != nil {
		return err
	}
	return load.CheckEcho(conn, t.workload)
}

type checker struct {
	client   *http.Client
	workload workload.Workload
	address  string
	// unread says that requests reach the backend as they were sent.
	unread bool
}

func (t *trial) checker() checker {
	w := t.workload
	var protocols http.Protocols
	protocols.SetHTTP1(!w.Multiplexed())
	protocols.SetHTTP2(w.Multiplexed())
	protocols.SetUnencryptedHTTP2(w.Multiplexed())
	config := t.certificate.ClientConfig()
	if w.Own != nil { // the certificate is theirs, and the server is the one that we started
		config.ServerName, config.InsecureSkipVerify = w.Own.URL.Hostname(), true
	}
	client := clientOn(t.bed.Client, &http.Transport{Protocols: &protocols, TLSClientConfig: config})
	return checker{client, w, t.address(), w.Layer4() || t.direct()}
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
	return c.checkFeature(ctx)
}

func (c checker) checkOtherHost(ctx context.Context) error {
	const grpcUnimplemented = "12"
	if c.unread {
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
	got, err := c.send(ctx, request, c.workload.Authority(), http.StatusOK)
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

// inspect has the backend say what reached it, in headers that start with Seen-.
func (c checker) inspect(ctx context.Context, request workload.Request) (http.Header, error) {
	digest := md5.Sum([]byte(request.Body)) // the only digest that nginx has
	extra := []workload.Pair{{Name: "X-Check", Value: base64.RawURLEncoding.EncodeToString(digest[:])}}
	for _, header := range c.forwarded() {
		extra = append(extra, workload.Pair{Name: header.Name, Value: forged})
	}
	request.Headers = append(extra, request.Headers...)
	got, err := c.send(ctx, request, workload.Host, http.StatusOK)
	return got.header, err
}

func (c checker) checkForwarding(ctx context.Context, request workload.Request) error {
	header, err := c.inspect(ctx, request)
	if err != nil {
		return err
	}
	for _, want := range append(c.arrival(request), c.forwarded()...) {
		if seen := header.Get("Seen-" + want.Name); seen != want.Value {
			return fmt.Errorf("it arrived with %s %.80q, want %.80q", want.Name, seen, want.Value)
		}
	}
	return nil
}

// arrival is what the backend should say of a request.
func (c checker) arrival(request workload.Request) []workload.Pair {
	want := []workload.Pair{{Name: "Host", Value: workload.Host}, {Name: "Body-Intact", Value: "1"}}
	switch c.workload.Feature {
	case workload.Filters:
		request.URI, want = "/v2"+request.URI, append(want, workload.Pair{Name: "X-Team", Value: "shop"})
	case workload.TrustedProxy:
		want = append(want, workload.Pair{Name: "X-Real-IP", Value: workload.TrueClient})
	}
	if !c.workload.Has(workload.Weights) {
		want = append(want, workload.Pair{Name: "Backend", Value: request.Backend})
	}
	return append(want, workload.Pair{Name: "Request", Value: request.Method + " " + request.URI})
}

func (c checker) send(ctx context.Context, r workload.Request, host string, wantStatus int) (answer, error) {
	url := c.workload.Scheme() + "://" + c.address + r.URI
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
