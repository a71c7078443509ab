//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"sluice.dev/sluice/bpf/bpftest"
)

// installedVariable hands the sandbox the folder that was filled outside it.
const installedVariable = "SLUICE_TEST_INSTALLED"

func TestReleaseArchiveServesTheExample(t *testing.T) {
	const version, name = "v0.0.0-test", "sluice-v0.0.0-test-linux-" + runtime.GOARCH
	folder := filepath.Join(installOnce(t, func(folder string) {
		// Without -trimpath, which would compile every library again.
		output(t, exec.Command("make", "-C", checkout, "release", "VERSION="+version, "ARCH="+runtime.GOARCH, "RELEASE_FLAGS=", "RELEASE_DIR="+folder))
		output(t, exec.Command("env", "-C", folder, "sha256sum", "--check", "sluice-"+version+".sha256"))
		output(t, exec.Command("tar", "-C", folder, "-xf", filepath.Join(folder, name+".tar.gz")))
		output(t, exec.Command("helm", "lint", filepath.Join(folder, name, "deploy/chart"), "--namespace=sluice-system"))
	}), name)
	if got := output(t, exec.Command(filepath.Join(folder, "bin/sluice"), "version")); !strings.Contains(got, version) {
		t.Errorf("the version is %q, want %s", got, version)
	}
	serveExample(t, folder)
}

// The clone has what is committed, so this fails if the program needs a file that is not.
func TestGoInstallServesTheExample(t *testing.T) {
	serveExample(t, installOnce(t, func(folder string) {
		origin, err := filepath.Abs(checkout)
		must(t, err)
		output(t, exec.Command("git", "clone", "--depth=1", "file://"+origin, folder))
		output(t, exec.Command("env", "-C", folder, "GOBIN="+filepath.Join(folder, "bin"), "go", "install", "./cmd/sluice"))
	}))
}

// installOnce gives a folder that any user may read, after install has filled it.
func installOnce(t *testing.T, install func(folder string)) string {
	if folder := os.Getenv(installedVariable); folder != "" {
		return folder
	}
	folder, err := os.MkdirTemp("", "sluice-installed-") // t.TempDir's parent is closed to others
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	install(folder)
	output(t, exec.Command("chmod", "-R", "a+rX", folder))
	t.Setenv(installedVariable, folder)
	return folder
}

// serveExample runs the folder's program as an ordinary user: on the example that is
// built in, and on the folder's own copy.
func serveExample(t *testing.T, folder string) {
	sluice := func(args ...string) *exec.Cmd {
		cmd := exec.Command("bin/sluice", args...)
		cmd.Dir, cmd.Env = folder, []string{}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return cmd
	}
	bpftest.Isolate(t, func(*bpftest.Sandbox) {
		demo := start(t, sluice("demo"))
		followGuide(t, demo)
		interrupt(t, demo)

		backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ours")) }))
		defer backend.Close()
		start(t, sluice("serve", "-f", "deploy/examples", "--backend", "stable="+backend.Listener.Addr().String())).awaitLog(t, "listening")
		answer, err := localClient.Get("http://127.0.0.1:8080/")
		if must(t, err); answer.Body != "ours" {
			t.Errorf("the example answered %q", answer.Body)
		}
	})
}
