//go:build e2e

package e2e

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// checkout is the repository's root, from where go test runs.
const checkout = "../.."

const kubernetesTools = "run .ci/tools, and the tests through make e2e"

// The functions that build or download must first be called outside the
// sandbox, which has no network.

func buildSluice(t *testing.T) string {
	t.Helper()
	output(t, exec.Command(installed(t, "make", "apt-get install make"), "-C", checkout, "bin/sluice"))
	return filepath.Join(checkout, "bin/sluice")
}

func buildEtcd(t *testing.T) string {
	t.Helper()
	return output(t, exec.Command("go", "-C", "etcd", "tool", "-n", "go.etcd.io/etcd/server/v3"))
}

// standardCRDs gives the folder of CRDs in the module that Sluice is built with.
func standardCRDs(t *testing.T) string {
	t.Helper()
	module := output(t, exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api"))
	return filepath.Join(module, "config/crd/standard")
}

func installed(t *testing.T, name, remedy string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%s is missing: %s", name, remedy)
	}
	return path
}

// output runs a command that must succeed, and gives what it printed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
