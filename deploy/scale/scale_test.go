//go:build e2e

package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"sluice.dev/sluice/deploy/e2e/cluster"
)

// The figures are not judged: only that each was taken, and that no request failed.
func TestSmallestRun(t *testing.T) {
	dir := t.TempDir()
	if _, err := cluster.Output(exec.CommandContext(t.Context(), "go", "build", "-o", dir, ".", "../../cmd/sluice")); err != nil {
		t.Fatal(err)
	}
	output, err := cluster.Output(exec.CommandContext(t.Context(), filepath.Join(dir, "scale"), "-sluice", filepath.Join(dir, "sluice"), "-routes=5", "-samples=4"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{
		`after the last of 4 routes: s +\|[^|]+\| \d`,
		`Node after the changes[^|]+\|[^|]+\| [1-9][^|]+\| [1-9]`,
		`Route change, node[^|]+\| +\| [\d.]+, [1-9]`, // kilobytes received
		`other than 404 +\| 0 +\| 0 +\| 0 `,
		`on the cluster[^|]+\| +\| \d[^|]+\| \d`,
	} {
		if !regexp.MustCompile(row).MatchString(output) {
			t.Errorf("no row matches %s in:\n%s", row, output)
		}
	}
}
