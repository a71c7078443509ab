//go:build e2e

package e2e

import (
	"os/exec"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

// checkout is the repository's root, from where go test runs.
const checkout = "../.."

// buildSluice must first be called outside the sandbox, which has no network.
func buildSluice(t *testing.T) {
	t.Helper()
	output(t, exec.Command(installed(t, "make", "apt-get install make"), "-C", checkout, "bin/sluice"))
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
	text, err := cluster.Output(cmd)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
