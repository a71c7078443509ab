//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const kubeconfigFormat = `
clusters: [{name: test, cluster: {server: "https://%s:6443", certificate-authority: server.crt}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`

// A controlPlane is etcd and kube-apiserver. With no controller manager,
// nothing exists in it but what a test applies.
type controlPlane struct {
	owner   *testing.T // its processes last as long as this test
	folder  string
	address netip.Addr

	apiServer *process
}

// newControlPlane writes the credentials of the users admin, who may do
// anything, and sluice, who has no rights yet. It starts nothing.
func newControlPlane(t *testing.T, address netip.Addr) *controlPlane {
	c := &controlPlane{owner: t, folder: t.TempDir(), address: address}
	certificate, key, err := cert.GenerateSelfSignedCertKey(address.String(), nil, nil)
	must(t, err)
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	must(t, err)
	adminToken, sluiceToken := rand.Text(), rand.Text()
	for name, content := range map[string][]byte{
		"server.crt": certificate, "server.key": key, "accounts.key": accountKey,
		"tokens.csv":        fmt.Appendf(nil, "%s,admin,1,system:masters\n%s,sluice,2\n", adminToken, sluiceToken),
		"admin.kubeconfig":  fmt.Appendf(nil, kubeconfigFormat, address, adminToken),
		"sluice.kubeconfig": fmt.Appendf(nil, kubeconfigFormat, address, sluiceToken),
	} {
		must(t, os.WriteFile(c.path(name), content, 0o600))
	}
	return c
}

func (c *controlPlane) path(name string) string { return filepath.Join(c.folder, name) }

// startEtcd uses etcd's default ports, on the sandbox's loopback.
func (c *controlPlane) startEtcd(program string) {
	start(c.owner, exec.Command(program, "--data-dir", c.path("etcd"), "--unsafe-no-fsync"))
}

func (c *controlPlane) startAPIServer(t *testing.T) {
	t.Helper()
	c.apiServer = start(c.owner, exec.Command("kube-apiserver",
		"--etcd-servers=http://127.0.0.1:2379",
		"--advertise-address="+c.address.String(),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file="+c.path("server.crt"),
		"--tls-private-key-file="+c.path("server.key"),
		"--authorization-mode=RBAC",
		"--token-auth-file="+c.path("tokens.csv"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.path("accounts.key"),
		"--service-account-signing-key-file="+c.path("accounts.key"),
	))
	c.apiServer.await(t, func() error {
		if text, err := c.kubectlCommand("get", "--raw=/readyz").CombinedOutput(); err != nil {
			return fmt.Errorf("the API server is not ready: %s", text)
		}
		return nil
	})
}

func (c *controlPlane) kubectlCommand(arguments ...string) *exec.Cmd {
	own := []string{"--kubeconfig", c.path("admin.kubeconfig"), "--cache-dir", c.path("kubectl")}
	return exec.Command("kubectl", append(own, arguments...)...)
}

func (c *controlPlane) kubectl(t *testing.T, arguments ...string) {
	t.Helper()
	output(t, c.kubectlCommand(arguments...))
}
