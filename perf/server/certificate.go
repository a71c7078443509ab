package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"time"

	"sluice.dev/sluice/perf/workload"
)

// Certificate is what every gateway of a run serves, in PEM.
type Certificate struct{ Chain, Key string }

// NewCertificate makes a self-signed ECDSA P-256 certificate for workload.Host.
func NewCertificate() (Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: workload.Host}, DNSNames: []string{workload.Host},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0),
	}
	chain, chainErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return Certificate{asPEM("CERTIFICATE", chain), asPEM("PRIVATE KEY", private)}, errors.Join(chainErr, keyErr)
}

func asPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// ClientConfig trusts this certificate alone.
func (c Certificate) ClientConfig() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(c.Chain))
	return &tls.Config{RootCAs: roots, ServerName: workload.Host}
}
