package translate

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// keyPair is one version of a Secret. It is parsed when first needed, and only
// once, which also keeps the certificate's address the same.
type keyPair struct {
	chain, key []byte
	parse      func() (*tls.Certificate, error)
}

func (t *Translator) storeSecret(secret *corev1.Secret, present bool) {
	chain, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	pair, _ := t.inputs.secrets.Peek(nameOf(secret))
	if pair == nil || !bytes.Equal(pair.chain, chain) || !bytes.Equal(pair.key, key) {
		pair = &keyPair{chain, key, sync.OnceValues(func() (*tls.Certificate, error) { return parseKeyPair(chain, key) })}
	}
	t.inputs.secrets.Put(nameOf(secret), pair, present)
}

// maxKeySize has room for RSA with 16,384 bits. Checking a far larger key would
// hold up every other change.
const maxKeySize = 16 << 10

// parseKeyPair gives errors of its own, as the library's can quote their input.
func parseKeyPair(chain, key []byte) (*tls.Certificate, error) {
	switch {
	case len(chain) == 0 || len(key) == 0:
		return nil, errors.New("needs both tls.crt and tls.key")
	case len(key) > maxKeySize:
		return nil, fmt.Errorf("has a tls.key of over %d bytes", maxKeySize)
	}
	if certificate, err := tls.X509KeyPair(chain, key); err == nil {
		return &certificate, nil
	}
	if !x509.NewCertPool().AppendCertsFromPEM(chain) {
		return nil, errors.New("has no valid PEM certificate in tls.crt")
	}
	return nil, errors.New("has a tls.key that is not the unencrypted PEM key of the first certificate in tls.crt")
}

// certificate gives the reason invalid for all that a ReferenceGrant cannot mend.
func (res *resolver) certificate(ref gatewayv1.SecretObjectReference, invalid string) (*tls.Certificate, problems) {
	name, kind := referent(res.from, ref.Namespace, ref.Name), groupKind(orZero(ref.Group), ptr.Deref(ref.Kind, "Secret"))
	if found := res.checkGrant(kind, name); found != nil {
		return nil, found
	}
	if kind != secretKind {
		return nil, problemf(invalid, "%s is not supported as a certificate, only Secret", kind)
	}
	res.secrets.add(name)
	pair, exists := res.inputs.secrets.Get(res.reader, name)
	if !exists {
		return nil, problemf(invalid, "Secret %s does not exist", name)
	}
	certificate, err := pair.parse()
	if err != nil {
		return nil, problemf(invalid, "Secret %s %v", name, err)
	}
	return certificate, nil
}
