//go:build e2e

package kernels

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a command, which must succeed.
func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	result, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &complaint)
	}
	return result
}

func commandIn(directory, program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(program, arguments...)
	cmd.Dir = directory
	return cmd
}

func requirePrograms(t *testing.T) {
	for program, remedy := range map[string]string{
		"qemu-system-x86_64": "apt-get install --no-install-recommends qemu-system-x86",
		"cpio":               "apt-get install cpio",
		"apt-get":            "use Debian 12, whose archive has the kernels",
	} {
		if _, err := exec.LookPath(program); err != nil {
			t.Errorf("%s is missing: %s", program, remedy)
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}

// describe returns the first word of a field of the package that apt would install.
func describe(t *testing.T, name, field string) string {
	t.Helper()
	record, err := exec.Command("apt-cache", "show", "--no-all-versions", name+":amd64").CombinedOutput()
	found := regexp.MustCompile(`(?m)^` + field + `: ([^\s,]+)`).FindSubmatch(record)
	if err != nil || found == nil {
		t.Fatalf("apt has no %s for amd64: run apt-get update, on Debian 12 with its security archive\n%s", name, record)
	}
	return string(found[1])
}

// unpack returns a folder in the user's cache that holds a package's files.
// Nothing is installed, and a new version replaces the old under the same alias.
func unpack(t *testing.T, alias, name string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	home := filepath.Join(cache, "sluice", "kernels", alias)
	files := filepath.Join(home, describe(t, name, "SHA256"))
	if _, err := os.Stat(files); err == nil {
		return files
	}
	must(t, os.RemoveAll(home))
	must(t, os.MkdirAll(home, 0o755))
	download, partial := t.TempDir(), filepath.Join(home, "partial")
	output(t, commandIn(download, "apt-get", "download", name+":amd64"))
	output(t, exec.Command("dpkg-deb", "--extract", only(t, download, "*.deb"), partial))
	must(t, os.Rename(partial, files))
	return files
}

// only returns the one file that matches.
func only(t *testing.T, directory, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(directory, pattern))
	if err != nil || len(found) != 1 {
		t.Fatalf("%s has %d files like %s, want one (%v)", directory, len(found), pattern, err)
	}
	return found[0]
}
