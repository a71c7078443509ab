package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"testing"
	"time"
)

// An Authority issues certificates for *.stress.test.
type Authority struct {
	t    testing.TB
	root *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewAuthority makes a root of its own.
func NewAuthority(t testing.TB) *Authority {
	a := &Authority{t: t}
	a.root, a.key = a.sign(&x509.Certificate{Subject: pkix.Name{CommonName: "root"}, IsCA: true, BasicConstraintsValid: true})
	return a
}

// Client trusts this authority alone.
func (a *Authority) Client() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(a.root)
	return &tls.Config{RootCAs: roots}
}

// Secret gives the manifest of the Secret "stress", with a new key and certificate.
func (a *Authority) Secret(commonName string) string {
	certificate, key := a.sign(&x509.Certificate{Subject: pkix.Name{CommonName: commonName}, DNSNames: []string{"*.stress.test"}})
	private, err := x509.MarshalPKCS8PrivateKey(key)
	Must(a.t, err)
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: stress}, type: kubernetes.io/tls, stringData: {tls.crt: %q, tls.key: %q}}\n",
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

func (a *Authority) sign(template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(a.t, err)
	issuer, issuerKey := a.root, a.key
	if issuer == nil {
		issuer, issuerKey = template, key
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 1, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	Must(a.t, err)
	certificate, err := x509.ParseCertificate(der)
	Must(a.t, err)
	return certificate, key
}
