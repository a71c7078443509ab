//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"sluice.dev/sluice/deploy/e2e/install"
)

const secretFormat = `
apiVersion: v1
kind: Secret
metadata: {name: %s}
type: kubernetes.io/tls
data: {tls.crt: %s, tls.key: %s}
`

// applySecret makes or renews a Secret, with a certificate for host.
func (s *site) applySecret(t *testing.T, name, host string) {
	t.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	must(t, err)
	s.apply(t, secretFormat, name, base64.StdEncoding.EncodeToString(certificate), base64.StdEncoding.EncodeToString(key))
}

// secureGateway makes a Gateway, and then the Secret of the same name that it serves.
func (p poolSite) secureGateway(t *testing.T, name, host string) netip.Addr {
	t.Helper()
	p.applyGateway(t, name, "listeners: [{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: "+name+"}]}}]")
	p.applySecret(t, name, host)
	address := p.awaitProgrammed(t, name)[0]
	p.awaitCertificate(t, address, host)
	return address
}

func (p poolSite) awaitCertificate(t *testing.T, address netip.Addr, host string) {
	t.Helper()
	for _, node := range p.Nodes {
		url := "https://" + p.through(t, node, address).String() + "/blue"
		await(t, func() error {
			answer, err := p.outside.Get(url)
			if err == nil && (answer.Backend != "blue" || answer.Certificate.VerifyHostname(host) != nil) {
				return fmt.Errorf("%s gave %d with a certificate for %v, want %s", node, answer.Status, answer.Certificate.DNSNames, host)
			}
			return err
		})
	}
}

func (p poolSite) renewedSecret(t *testing.T) {
	address := p.secureGateway(t, "secure", "old.example.com")
	p.applySecret(t, "secure", "new.example.com")
	p.awaitCertificate(t, address, "new.example.com")
}

// copiedSecrets names the originals of the Secrets that nodes can read.
func (p poolSite) copiedSecrets(t *testing.T) []string {
	t.Helper()
	return strings.Fields(p.get(t, "secrets "+inSluice, `{.items[*].metadata.annotations.sluice\.dev/copy-of}`))
}

func (p poolSite) secretRights(t *testing.T) {
	account := p.get(t, "daemonset/sluice-node "+inSluice, "{.spec.template.spec.serviceAccountName}")
	allowed := func(verb, where string) string {
		// A no is a failure to kubectl, so only its words tell the two apart.
		answer, _ := p.Kubectl(t.Context(), "auth", "can-i", verb, "secrets", where, "--as=system:serviceaccount:"+install.Namespace+":"+account)
		return answer
	}
	if answer := allowed("list", inSluice); answer != "yes" {
		t.Errorf("may a node list its own namespace's Secrets: %q", answer)
	}
	for _, where := range []string{"--namespace=default", "--namespace=kube-system", "--all-namespaces"} {
		for _, verb := range []string{"get", "list", "watch"} {
			if answer := allowed(verb, where); answer != "no" {
				t.Errorf("may a node %s Secrets with %s: %q", verb, where, answer)
			}
		}
	}
}

func (p poolSite) deletedGateway(t *testing.T) {
	p.applySecret(t, "unused", "unused.example.com")
	address := p.secureGateway(t, "brief", "brief.example.com")
	p.awaitField(t, servicesOf("brief"), "{.items[*].spec.clusterIP}", "None")
	if copies := p.copiedSecrets(t); !slices.Contains(copies, "default/brief") || slices.Contains(copies, "default/unused") {
		t.Fatalf("there are copies of %v, want brief and not unused", copies)
	}

	p.kubectl(t, "delete", "gateway", "brief")
	p.awaitField(t, servicesOf("brief"), "{.items[*].metadata.name}", "")
	await(t, func() error {
		copies, addresses := p.copiedSecrets(t), append(poolAddresses(t, p.Nodes[0]), poolAddresses(t, p.Nodes[1])...)
		if slices.Contains(copies, "default/brief") || slices.Contains(addresses, address) {
			return fmt.Errorf("there are still copies of %v, and the addresses %v", copies, addresses)
		}
		return nil
	})
}
