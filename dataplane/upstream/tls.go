package upstream

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"slices"

	"sluice.dev/sluice/dataplane/config"
)

var offeredProtocols = [...][]string{
	config.AnyVersion: {"h2", "http/1.1"},
	config.HTTP1:      {"http/1.1"},
	config.HTTP2:      {"h2"},
}

func clientTLS(t Transport) *tls.Config {
	c := &tls.Config{ServerName: t.TLS.ServerName, RootCAs: t.TLS.Roots, DynamicRecordSizingDisabled: true}
	if !t.Raw {
		c.NextProtos = offeredProtocols[t.Version]
	}
	if t.Certificate != nil {
		// Unlike Certificates, this does not second-guess what the backend accepts.
		c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return t.Certificate, nil }
	}
	if len(t.TLS.DNSNames)+len(t.TLS.URIs) > 0 {
		c.InsecureSkipVerify = true // which would insist on ServerName; verifyNames checks the chain too
		c.VerifyConnection = func(state tls.ConnectionState) error { return verifyNames(state.PeerCertificates, t.TLS) }
	}
	return c
}

var errWrongName = errors.New("the backend's certificate has none of the policy's names")

func verifyNames(chain []*x509.Certificate, policy *config.BackendTLS) error {
	leaf, options := chain[0], x509.VerifyOptions{Roots: policy.Roots, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := leaf.Verify(options); err != nil {
		return err
	}
	if slices.ContainsFunc(policy.DNSNames, func(name string) bool { return leaf.VerifyHostname(name) == nil }) ||
		slices.ContainsFunc(leaf.URIs, func(uri *url.URL) bool { return slices.Contains(policy.URIs, uri.String()) }) {
		return nil
	}
	return errWrongName
}
