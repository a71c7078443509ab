// Package install puts the Gateway API CRDs and Sluice, as built from the
// checkout, on a test cluster.
package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

// Namespace is where Sluice is installed.
const Namespace = "sluice-system"

// Sluice is the checkout's build, ready on every node of a cluster.
type Sluice struct {
	Checkout string

	cluster *cluster.Cluster
	tag     string
}

// Load builds the image and gives it to the nodes, both as sluice:dev and under
// a tag that follows its content, so that a new build makes new pods.
func Load(ctx context.Context, c *cluster.Cluster) (*Sluice, error) {
	checkout, err := cluster.Checkout(ctx)
	if err != nil {
		return nil, err
	}
	s := &Sluice{Checkout: checkout, cluster: c}
	archive, err := s.buildImage(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.LoadImage(ctx, archive); err != nil {
		return nil, err
	}
	const repository = "docker.io/library/sluice:"
	for _, node := range c.Nodes {
		if _, err := node.Run(ctx, "ctr", "--namespace=k8s.io", "images", "tag", "--force", repository+"dev", repository+s.tag); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Sluice) buildImage(ctx context.Context) (archive string, err error) {
	build := exec.CommandContext(ctx, "make", "-C", s.Checkout, "image", "IMAGE=sluice:dev", "ARCH="+runtime.GOARCH)
	if _, err := cluster.Output(build); err != nil {
		return "", err
	}
	archive = filepath.Join(s.Checkout, "bin/sluice-image.tar")
	content, err := os.ReadFile(archive)
	s.tag = fmt.Sprintf("build-%.6x", sha256.Sum256(content))
	return archive, err
}

// Install installs or upgrades the chart, and waits for its pods. Each value is
// as for helm's --set.
func (s *Sluice) Install(ctx context.Context, values ...string) error {
	arguments := []string{"upgrade", "sluice", filepath.Join(s.Checkout, "deploy/chart"),
		"--install", "--create-namespace", "--reset-values", "--force-conflicts", "--set-string", "image.tag=" + s.tag}
	for _, value := range values {
		arguments = append(arguments, "--set", value)
	}
	if err := s.helm(ctx, arguments...); err != nil {
		return err
	}
	return s.AwaitPods(ctx)
}

// AwaitPods waits until every pod of Sluice's is of the latest version, and ready.
func (s *Sluice) AwaitPods(ctx context.Context) error {
	_, err := s.cluster.Kubectl(ctx, "rollout", "status", "--namespace", Namespace, timeoutFlag,
		"daemonset/sluice-node", "deployment/sluice-controller")
	return err
}

// Uninstall runs helm uninstall, and waits for the pods to go.
func (s *Sluice) Uninstall(ctx context.Context) error {
	if err := s.helm(ctx, "uninstall", "sluice", "--wait"); err != nil {
		return err
	}
	return s.AwaitNoPods(ctx, "app.kubernetes.io/name=sluice")
}

// AwaitNoPods waits until no pod in Sluice's namespace matches selector.
func (s *Sluice) AwaitNoPods(ctx context.Context, selector string) error {
	_, err := s.cluster.Kubectl(ctx, "wait", "--for=delete", "pods", "--namespace", Namespace, "--selector", selector, timeoutFlag)
	return err
}

var timeoutFlag = "--timeout=" + cluster.Patience.String()

func (s *Sluice) helm(ctx context.Context, arguments ...string) error {
	_, err := s.cluster.ControlPlane.Run(ctx, append([]string{"helm", "--namespace", Namespace, timeoutFlag}, arguments...)...)
	return err
}

// Prefixes gives a chart value that is a list of CIDRs.
func Prefixes(key string, prefixes ...netip.Prefix) string {
	var texts []string
	for _, prefix := range prefixes {
		texts = append(texts, prefix.String())
	}
	return key + "={" + strings.Join(texts, ",") + "}"
}

// Describe gives what explains a failure: the pods, the warnings, and the end of Sluice's logs.
func Describe(ctx context.Context, c *cluster.Cluster) string {
	var text strings.Builder
	for _, command := range []string{
		"get pods,gateways --all-namespaces --output=wide",
		"get events --all-namespaces --field-selector=type=Warning,reason!=MissingClusterDNS",
		"logs --namespace=" + Namespace + " --selector=app.kubernetes.io/name=sluice --prefix --tail=30 --ignore-errors",
	} {
		output, _ := c.ControlPlane.Command(ctx, strings.Fields("kubectl "+command)...).CombinedOutput()
		fmt.Fprintf(&text, "$ kubectl %s\n%s", command, output)
	}
	return text.String()
}
