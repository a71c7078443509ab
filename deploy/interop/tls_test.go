package interop

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
)

var tlsProtocols = []protocol{https1, h2}

// overTLS runs a subtest for each version of HTTP with each version of TLS.
func overTLS(t *testing.T, test func(*testing.T, protocol, *tls.Config)) {
	for _, p := range tlsProtocols {
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			config := clientTLS("a.test")
			config.MinVersion, config.MaxVersion = version, version
			t.Run(p.name+" "+tls.VersionName(version), func(t *testing.T) { test(t, p, config) })
		}
	}
}

func TestRenewedSecretKeepsConnections(t *testing.T) {
	const size = 32 * mib // more than the sockets hold, so the download is under way
	pairings(t, tlsProtocols, []protocol{http1}, func(t *testing.T, p, backend protocol) {
		site := newSite(t)
		sluice := serve(t, site.manifests)
		client, hello := p.client(t, clientTLS(""), tuning{}), site.url(p, backend, "/hello")
		download, err := client.Get(site.url(p, backend, fmt.Sprintf("/download?size=%d", size)))
		must(t, err)
		defer download.Body.Close()

		renewed := authority.issue("a.test")
		sluice.setCertificate(t, renewed)
		eventually(t, func() error {
			if !get(t, p.client(t, clientTLS(""), tuning{}), hello).shows(renewed) {
				return errors.New("a new connection gets the old certificate")
			}
			return nil
		})

		equal(t, "hash of the download", hashOf(download.Body), payloadHash(size))
		next := get(t, client, hello)
		equal(t, "the next request's status", next.status, http.StatusOK)
		equal(t, "it used the old connection", next.shows(gatewayCertificate), true)
	})
}

func TestSessionResumption(t *testing.T) {
	site := serveSite(t)
	overTLS(t, func(t *testing.T, p protocol, config *tls.Config) {
		config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		for i := range 10 { // enough to meet more than one of Sluice's workers
			got := get(t, p.client(t, config.Clone(), tuning{}), site.url(p, http1, "/hello"))
			equal(t, "status", got.status, http.StatusOK)
			equal(t, fmt.Sprintf("connection %d resumed", i), got.tls.DidResume, i > 0)
		}
	})
}

func TestClientCertificates(t *testing.T) {
	site := newSite(t)
	site.ClientCertificates = true
	serve(t, site.manifests)
	overTLS(t, func(t *testing.T, p protocol, config *tls.Config) {
		showing := func(c certificate) (answer, error) {
			config := config.Clone()
			config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &c.Certificate, nil }
			return send(p.client(t, config, tuning{}), site.url(p, http1, "/hello"), "")
		}
		for name, c := range map[string]certificate{"no certificate": {}, "another authority's": newAuthority().issue("client.test")} {
			if got, err := showing(c); err == nil {
				t.Errorf("a client with %s got %d", name, got.status)
			}
		}
		got, err := showing(authority.issue("client.test"))
		must(t, err)
		equal(t, "status with a good certificate", got.status, http.StatusOK)
	})
}

// TestMisdirectedRequest has one certificate for two listeners, which invites a
// client to use one connection for both.
func TestMisdirectedRequest(t *testing.T) {
	site := newSite(t)
	site.Listeners = []listener{site.secure, site.secure}
	site.Listeners[0].Hostname, site.Listeners[1].Hostname = "a.test", "b.test"
	serve(t, site.manifests)
	for _, p := range tlsProtocols {
		for _, serverName := range []string{"a.test", "b.test"} {
			client := p.client(t, clientTLS(serverName), tuning{})
			for _, host := range []string{"a.test", "b.test", "a.test"} {
				got, err := send(client, site.url(p, http1, "/hello"), host)
				must(t, err)
				want := map[bool]int{true: http.StatusOK, false: http.StatusMisdirectedRequest}[host == serverName]
				equal(t, fmt.Sprintf("%s with SNI %s and Host %s", p.name, serverName, host), got.status, want)
			}
		}
	}
}

type answer struct {
	status int
	tls    *tls.ConnectionState
}

func (a answer) shows(c certificate) bool { return a.tls.PeerCertificates[0].Equal(c.Leaf) }

// send makes a GET and reads its response. The host may be empty, for the URL's.
func send(client *http.Client, url, host string) (answer, error) {
	request := infallible(http.NewRequest(http.MethodGet, url, nil))
	request.Host = host
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return answer{response.StatusCode, response.TLS}, err
}

func get(t *testing.T, client *http.Client, url string) answer {
	t.Helper()
	got, err := send(client, url, "")
	must(t, err)
	return got
}
