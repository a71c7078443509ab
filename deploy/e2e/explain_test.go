//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
)

const explained = `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: explained-admin}
spec:
  parentRefs: [{name: explained}]
  rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: blue, port: 80}]}]
---
apiVersion: v1
kind: Secret
metadata: {name: explained-users}
stringData: {auth: "ann:{SHA}AAAAAAAAAAAAAAAAAAAAAAAAAAA="}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: explained}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: explained-admin}]
  basicAuth: {secretRef: {name: explained-users}}
`

// readerRights are those that docs/cli.md gives.
const readerRights = "namespaces,services,configmaps,endpointslices.discovery.k8s.io,daemonsets.apps,*.gateway.networking.k8s.io,*.sluice.dev"

// explainer gives a way to run sluice explain as a user who may only list, and not Secrets.
func (s *site) explainer(t *testing.T) func(arguments ...string) (string, error) {
	s.kubectl(t, "create", "clusterrole", "sluice-explain", "--verb=list", "--resource="+readerRights)
	s.kubectl(t, "create", "clusterrolebinding", "sluice-explain", "--clusterrole=sluice-explain", "--user=reader")
	t.Cleanup(func() {
		_, _ = s.Kubectl(context.Background(), "delete", "clusterrole,clusterrolebinding", "sluice-explain")
	})
	config, err := clientcmd.LoadFromFile(s.Kubeconfig())
	must(t, err)
	for _, user := range config.AuthInfos {
		user.Impersonate = "reader"
	}
	kubeconfig := filepath.Join(filepath.Dir(s.Kubeconfig()), "reader.kubeconfig")
	must(t, clientcmd.WriteToFile(*config, kubeconfig))
	program := filepath.Join(s.sluice.Checkout, "bin/linux-"+runtime.GOARCH, "sluice") // as built for the image
	return func(arguments ...string) (string, error) {
		return s.ControlPlane.Run(t.Context(), append([]string{program, "explain", "--kubeconfig", kubeconfig}, arguments...)...)
	}
}

func awaitText(t *testing.T, get func() (string, error), parts ...string) {
	t.Helper()
	await(t, func() error {
		text, err := get()
		for _, part := range parts {
			if err == nil && !strings.Contains(text, part) {
				err = fmt.Errorf("%q is missing from:\n%s", part, text)
			}
		}
		return err
	})
}

// diagnoses holds in every address mode, once the Gateway web is programmed.
func (s *site) diagnoses(t *testing.T) {
	explain, address := s.explainer(t), s.awaitProgrammed(t, "web")[0]
	awaitText(t, func() (string, error) { return explain(urlOf(address, 80, "/blue")) },
		"=> forwarded to default/blue:80", "default/web at "+address.String(), s.get(t, "pod/blue", "{.status.podIP}"))
	awaitText(t, func() (string, error) { return explain(urlOf(address, 80, "/Blue")) }, "=> 404", "only the case differs")

	text := s.kubectl(t, "exec", inSluice, "daemonset/sluice-node", "--", "/sluice", "doctor")
	t.Log("\n" + text)
	for _, want := range []string{"steering     on", "fast-path    on", "fast-path    likely", "cgroup-v2    ok"} {
		if !strings.Contains(text, want) || strings.Contains(text, "unavailable") {
			t.Fatalf("want %q, and nothing unavailable", want)
		}
	}
}

func (s *site) explainsWithoutSecrets(t *testing.T) {
	explain := s.explainer(t)
	s.applyGateway(t, "explained", "listeners: [{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: explained}]}}]")
	s.apply(t, explained)
	admin := func() (string, error) { return explain("--gateway=explained", "https://shop.example.com/admin") }
	awaitText(t, admin, "=> closed: the listener has no valid certificate", "Secret default/explained does not exist")
	s.applySecret(t, "explained", "shop.example.com")
	awaitText(t, admin, "=> if authenticated, forwarded to default/blue:80")
	s.kubectl(t, "delete", "secret", "explained-users")
	awaitText(t, admin, "=> 500", "default/explained: invalid")
	s.kubectl(t, "delete", "gateway/explained", "httproute/explained", "httproute/explained-admin", "edgepolicy/explained", "secret/explained")
}
