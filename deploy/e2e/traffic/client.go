// Package traffic sends requests through a Gateway to the test cluster's echo
// backends, and says who answered.
package traffic

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// timeout leaves room for a loaded machine.
const timeout = 15 * time.Second

// A Dialer is a place to connect from, such as one of a cluster's hosts.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// A Client opens a connection for each request, and never retries.
type Client struct {
	dialer Dialer
	http   http.Client
}

// NewClient gives a client that accepts any certificate, and reports it in the [Answer].
func NewClient(from Dialer) *Client {
	return &Client{from, http.Client{Timeout: timeout, Transport: &http.Transport{
		DialContext:       from.DialContext,
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
	}}}
}

// An Answer is a response. Backend and Client are set if an echo backend gave it.
type Answer struct {
	Status      int
	Body        string
	Certificate *x509.Certificate
	Backend     string // the pod's POD_NAME
	Client      string // the address that the gateway told the backend
}

// Get fetches url.
func (c *Client) Get(url string) (Answer, error) {
	response, err := c.http.Get(url)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	answer := Answer{Status: response.StatusCode, Body: string(body)}
	if response.TLS != nil {
		answer.Certificate = response.TLS.PeerCertificates[0]
	}
	var echo struct {
		Pod     string
		Headers http.Header
	}
	if json.Unmarshal(body, &echo) == nil {
		answer.Backend, answer.Client = echo.Pod, echo.Headers.Get("X-Forwarded-For")
	}
	return answer, err
}

// Expect fetches url. want is the status and any backend, as in "200 blue" or "404".
func (c *Client) Expect(url, want string) error {
	answer, err := c.Get(url)
	if got := strings.TrimSpace(fmt.Sprint(answer.Status, " ", answer.Backend)); err == nil && got != want {
		return fmt.Errorf("%s answered %q, want %q: %.200s", url, got, want, answer.Body)
	}
	return err
}

// Metric reads one series from an admin server, named as /metrics prints it.
func (c *Client) Metric(adminURL, series string) (float64, error) {
	page, err := c.Get(adminURL + "/metrics")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(page.Body) {
		if value, ok := strings.CutPrefix(line, series+" "); ok {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("no %s in\n%s", series, page.Body)
}
