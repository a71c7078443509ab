package workload

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Own is what a user's manifests add to a workload.
type Own struct {
	// URL gives the port, the Host and the server name. Its host is never looked up.
	URL  *url.URL
	Port int
	// Manifests are fit for the testbed, and Services are the names that they send traffic to.
	Manifests string
	Services  []string
}

// Custom is a user's request to their own manifests.
type Custom struct {
	Paths       []string
	URL, Method string
	Headers     []string // as "Name: value"
	Connections int
	// Streams asks for HTTP/2, unless it is zero.
	Streams int
}

// Workload reads the manifests.
func (c Custom) Workload() (Workload, error) {
	own, err := parseURL(c.URL)
	if err != nil {
		return Workload{}, err
	}
	request, err := c.request(own.URL)
	if err != nil {
		return Workload{}, err
	}
	if c.Connections < 0 || c.Connections > 5000 || c.Streams < 0 || c.Streams > 100 {
		return Workload{}, fmt.Errorf("--connections may be 1 to 5000 and --streams 0 to 100, not %d and %d", c.Connections, c.Streams)
	}
	own.Manifests, own.Services, err = adaptManifests(c.Paths)
	w := Workload{
		Name: "own", Description: request.Method + " " + own.URL.String(), Own: own, Requests: []Request{request},
		TLS: own.URL.Scheme == "https", Connections: c.Connections, Streams: c.Streams, Curve: true,
	}
	if c.Streams > 0 {
		w.Protocol = HTTP2
	}
	return completed([]Workload{w})[0], err
}

func parseURL(text string) (*Own, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.User != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("--url must be like http://shop.example.com/items, not %q", text)
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme]), 10, 16)
	if err != nil {
		return nil, fmt.Errorf("the port of --url: %w", err)
	}
	return &Own{URL: parsed, Port: int(port)}, nil
}

func (c Custom) request(to *url.URL) (Request, error) {
	request := Request{Method: cmp.Or(c.Method, http.MethodGet), URI: to.RequestURI(), Backend: "app"}
	if !httpguts.ValidHeaderFieldName(request.Method) || request.Method == http.MethodHead || request.Method == http.MethodConnect {
		return request, fmt.Errorf("--method %q is not one that is answered with a body", c.Method)
	}
	for _, header := range c.Headers {
		name, value, found := strings.Cut(header, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return request, fmt.Errorf("--header must be like 'Name: value', not %q", header)
		}
		if name = http.CanonicalHeaderKey(name); name == "Host" || name == "Content-Length" || name == "Transfer-Encoding" {
			return request, fmt.Errorf("--header cannot set %s: the Host comes from --url, and there is no body", name)
		}
		request.Headers = append(request.Headers, Pair{name, strings.TrimSpace(value)})
	}
	return request, nil
}
