package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const kubeconfigFormat = `apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://%s:6443", certificate-authority: server.crt}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`

// Kubeconfig names the administrator's file, whose server only the hosts can reach.
func (c *Cluster) Kubeconfig() string { return c.path("kubeconfig") }

// writeCredentials makes one administrator, whom Kubernetes' own daemons use too.
func (c *Cluster) writeCredentials() error {
	address, token := c.ControlPlane.IPv4.String(), rand.Text()
	certificate, key, err := cert.GenerateSelfSignedCertKey(address, []net.IP{net.ParseIP(apiServiceIP)}, nil)
	accountKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	err = errors.Join(err, keyErr)
	for name, content := range map[string][]byte{
		"server.crt": certificate, "server.key": key, "accounts.key": accountKey,
		"tokens.csv": fmt.Appendf(nil, "%s,admin,admin,system:masters\n", token),
		"kubeconfig": fmt.Appendf(nil, kubeconfigFormat, address, token),
	} {
		err = errors.Join(err, os.WriteFile(c.path(name), content, 0o600))
	}
	return err
}

func (c *Cluster) startControlPlane(ctx context.Context) error {
	return inOrder(
		c.writeCredentials,
		c.ControlPlane.powerOn,
		func() error { return c.makeLAN(ctx) },
		func() error { return c.startEtcd(ctx) },
		func() error { return c.StartAPIServer(ctx) },
		func() error { return c.startControllers(ctx) },
	)
}

func (c *Cluster) startEtcd(ctx context.Context) error {
	etcd, err := buildTool(ctx, "etcd", "go.etcd.io/etcd/server/v3")
	if err != nil {
		return err
	}
	return c.ControlPlane.startDaemon(ctx, "etcd", etcd, "--data-dir=/run/etcd", "--unsafe-no-fsync")
}

// StartAPIServer undoes [Cluster.KillAPIServer], and waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if err := c.ControlPlane.startDaemon(ctx, "kube-apiserver", "kube-apiserver",
		"--etcd-servers=http://127.0.0.1:2379",
		"--advertise-address="+c.ControlPlane.IPv4.String(),
		"--service-cluster-ip-range="+serviceRange,
		"--tls-cert-file="+c.path("server.crt"),
		"--tls-private-key-file="+c.path("server.key"),
		"--token-auth-file="+c.path("tokens.csv"),
		"--authorization-mode=RBAC",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", // as strict clusters do
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.path("accounts.key"),
		"--service-account-signing-key-file="+c.path("accounts.key"),
		"--kubelet-preferred-address-types=InternalIP",
	); err != nil {
		return err
	}
	return c.awaitKubectl(ctx, "get", "--raw=/readyz")
}

// KillAPIServer ends it without notice. etcd keeps its objects.
func (c *Cluster) KillAPIServer() error {
	return c.ControlPlane.cgroups().child("kube-apiserver").destroy()
}

// startControllers elects no leaders, who would exit with the API server.
func (c *Cluster) startControllers(ctx context.Context) error {
	start := func(name string, flags ...string) error {
		common := []string{name, "--kubeconfig=" + c.Kubeconfig(), "--leader-elect=false", "--secure-port=0"}
		return c.ControlPlane.startDaemon(ctx, name, append(common, flags...)...)
	}
	return errors.Join(start("kube-scheduler"), start("kube-controller-manager",
		"--root-ca-file="+c.path("server.crt"),
		"--service-account-private-key-file="+c.path("accounts.key"),
		"--kube-api-qps=200", "--kube-api-burst=400",
		"--flex-volume-plugin-dir=/run/volume-plugins", // it would make the default on the machine
	))
}

// Kubectl gives what kubectl printed.
func (c *Cluster) Kubectl(ctx context.Context, arguments ...string) (string, error) {
	return c.ControlPlane.Run(ctx, append([]string{"kubectl"}, arguments...)...)
}

func (c *Cluster) awaitKubectl(ctx context.Context, arguments ...string) error {
	return Await(ctx, func() error {
		_, err := c.Kubectl(ctx, arguments...)
		if err != nil {
			time.Sleep(400 * time.Millisecond) // kubectl is slow to start, and takes CPU from what it waits for
		}
		return err
	})
}
