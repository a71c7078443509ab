package interop

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// backendName is the only name in the backends' certificate, and the gateway's does not have it.
const backendName = "backend.test"

var (
	authority          = newAuthority()
	gatewayCertificate = authority.issue("a.test", "b.test")
	backendCertificate = authority.issue(backendName)
)

type certificate struct{ tls.Certificate }

func newAuthority() certificate {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority"}, KeyUsage: x509.KeyUsageCertSign,
		IsCA: true, BasicConstraintsValid: true,
	}, nil)
}

// issue gives a certificate for clients and servers, valid for the names and for loopback.
func (c certificate) issue(names ...string) certificate {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: names[0]}, DNSNames: names, IPAddresses: []net.IP{net.ParseIP(loopback)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, &c.Certificate)
}

// sign makes a key and its certificate, which is self-signed without an issuer.
func sign(template *x509.Certificate, issuer *tls.Certificate) certificate {
	key := infallible(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	der := infallible(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey))
	leaf := infallible(x509.ParseCertificate(der))
	return certificate{tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}}
}

func (c certificate) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Leaf.Raw}))
}

func (c certificate) KeyPEM() string {
	der := infallible(x509.MarshalPKCS8PrivateKey(c.PrivateKey))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func (c certificate) serverTLS(alpn ...string) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{c.Certificate}, NextProtos: alpn}
}

// clientTLS trusts only the authority.
func clientTLS(serverName string, alpn ...string) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(authority.Leaf)
	return &tls.Config{RootCAs: roots, ServerName: serverName, NextProtos: alpn}
}

func infallible[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
