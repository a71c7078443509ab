package node

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/controller/api"
	"sluice.dev/sluice/controller/objects"
)

func secret(t *testing.T, name string) objects.Change {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certificateErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return objects.Change{Object: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: edge.Namespace, Name: name}, Data: map[string][]byte{
		corev1.TLSCertKey:       pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		corev1.TLSPrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}}}
}

func gatewayWith(generation int64, secret gatewayv1.ObjectName) objects.Change {
	g := gateway.Object.DeepCopyObject().(*gatewayv1.Gateway)
	g.Generation, g.Spec.Listeners[0].Protocol = generation, gatewayv1.HTTPSProtocolType
	g.Spec.Listeners[0].TLS = &gatewayv1.ListenerTLSConfig{CertificateRefs: []gatewayv1.SecretObjectReference{{Name: secret}}}
	return objects.Change{Object: g}
}

func deleted(change objects.Change) objects.Change {
	return objects.Change{Object: change.Object, Deleted: true}
}

func (m *machine) expectServed(generation int64, certified bool) {
	m.t.Helper()
	var report api.NodeReport
	if err := m.server.Get(m.t.Context(), reportKey, &report); err != nil {
		m.t.Fatal(err)
	}
	if got := report.Spec.Gateways[0]; got.Generation != generation || (got.Uncertified == nil) != certified {
		m.t.Fatalf("serving %+v, want generation %d, certified: %t", got, generation, certified)
	}
}

func withCertificate(t *testing.T, test func(*machine)) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t)
		m.deliver(gatewayWith(1, "old"), placement, secret(t, "old"))
		m.expectServed(1, true)
		test(m)
	})
}

func TestMovingToAnotherSecretRefusesNoHandshake(t *testing.T) {
	steps := map[rune]objects.Change{'e': gatewayWith(2, "new"), 'c': secret(t, "new"), 'd': deleted(secret(t, "old"))}
	for _, order := range []string{"ecd", "edc", "ced", "cde", "dec", "dce"} {
		withCertificate(t, func(m *machine) {
			arrived := map[rune]bool{}
			for _, step := range order {
				m.deliver(steps[step])
				if arrived[step] = true; arrived['e'] && arrived['c'] {
					m.expectServed(2, true)
				} else {
					m.expectServed(1, true)
				}
			}
		})
	}
}

func TestAMissingSecretIsNotAwaitedForLong(t *testing.T) {
	withCertificate(t, func(m *machine) {
		for generation := range int64(10) { // more edits do not prolong the wait
			m.deliver(gatewayWith(2+generation, "typo"))
		}
		m.expectServed(11, false)
	})
}

func TestADeletedSecretGoesUnlessItIsMadeAgain(t *testing.T) {
	withCertificate(t, func(m *machine) {
		old := secret(m.t, "old")
		m.deliver(deleted(old))
		m.deliver(old)
		pass(time.Minute)
		m.expectServed(1, true)
		m.deliver(deleted(old))
		pass(10 * time.Second)
		m.expectServed(1, false)
	})
}

func TestAWaitingEditDoesNotOutliveItsGateway(t *testing.T) {
	withCertificate(t, func(m *machine) {
		m.deliver(gatewayWith(2, "new"))
		m.deliver(deleted(gateway))
		m.expect(nothing, 2)
		pass(time.Minute)
		m.expect(nothing, 2)
	})
}
