package translate

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// identity is a self-signed certificate for one DNS name, good as a CA too.
type identity struct {
	leaf        *x509.Certificate
	certificate []byte // PEM
	key         []byte // PEM
}

var identities = map[string]identity{}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func identityOf(name string) identity {
	if id, made := identities[name]; made {
		return id
	}
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotAfter: time.Now().AddDate(1, 0, 0), IsCA: true, BasicConstraintsValid: true,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	identities[name] = identity{
		leaf:        must(x509.ParseCertificate(der)),
		certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}),
	}
	return identities[name]
}

var placeholder = regexp.MustCompile(`(CERT|KEY|CA)\(([^)]*)\)`)

// withCertificates fills in CERT(name) and KEY(name) for a Secret's data, and
// CA(name) for a ConfigMap's.
func withCertificates(manifests string) string {
	return placeholder.ReplaceAllStringFunc(manifests, func(text string) string {
		parts := placeholder.FindStringSubmatch(text)
		switch id := identityOf(parts[2]); parts[1] {
		case "CERT":
			return base64.StdEncoding.EncodeToString(id.certificate)
		case "KEY":
			return base64.StdEncoding.EncodeToString(id.key)
		default:
			return strconv.Quote(string(id.certificate))
		}
	})
}

// trusted names the identities that a pool accepts.
func trusted(pool *x509.CertPool) []string {
	return only(slices.Sorted(maps.Keys(identities)), func(name string) bool {
		_, err := identities[name].leaf.Verify(x509.VerifyOptions{Roots: pool})
		return err == nil
	})
}
