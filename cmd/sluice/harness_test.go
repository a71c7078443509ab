package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/deploy/demo"
)

const asSluice = "SLUICE_TEST_AS_MAIN"

// TestMain lets the test binary stand in for sluice, with no eBPF steering.
func TestMain(m *testing.M) {
	if os.Getenv(asSluice) != "" {
		os.Exit(run(context.Background(), os.Args[1:], dataplane.Options{NoSteering: true}, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// process is a sluice that serves traffic, with its stdout and stderr in a file.
type process struct {
	*testing.T
	cmd *exec.Cmd
	log string
}

// start keeps the fast path, and the default admin address, off the machine.
func start(t *testing.T, command string, args ...string) *process {
	args = append([]string{command, "--fast-path=off", "--admin=off"}, args...)
	p := &process{t, exec.CommandContext(t.Context(), os.Args[0], args...), filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.log)
	check(t, err)
	defer log.Close()
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append(os.Environ(), asSluice+"=1"), log, log
	check(t, p.cmd.Start())
	t.Cleanup(func() { _ = p.cmd.Wait() }) // the context has killed it by now
	return p
}

func (p *process) output() string {
	text, err := os.ReadFile(p.log)
	check(p, err)
	return string(text)
}

func (p *process) eventually(what string, done func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("gave up waiting for %s; output:\n%s", what, p.output())
		}
	}
}

// await returns the last group of the pattern, once the output matches it.
func (p *process) await(pattern string) string {
	p.Helper()
	var match []string
	p.eventually(pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.output())
		return match != nil
	})
	return match[len(match)-1]
}

func (p *process) signal(s syscall.Signal) { check(p, p.cmd.Process.Signal(s)) }

func (p *process) exits(status int, output ...string) {
	p.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = p.cmd.Process.Kill() }).Stop()
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != status {
		p.Errorf("ended with %v, want status %d; output:\n%s", err, status, p.output())
	}
	expectText(p, p.output(), output...)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// fetch gives the status and the body, or the error.
func fetch(method, url string, header http.Header) string {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return err.Error()
	}
	request.Header = header
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return response.Status + " " + string(body)
}

func get(url string) string { return fetch(http.MethodGet, url, http.Header{}) }

func startBackend(t *testing.T, handler http.HandlerFunc) (address string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func answers(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func freeAddress(t *testing.T) string {
	port, err := demo.FreePort(0)
	check(t, err)
	return fmt.Sprint("127.0.0.1:", port)
}

func gateway(addresses ...string) string {
	text := `---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: any
  addresses: [{value: 127.0.0.1}]
  listeners:
`
	for i, address := range addresses {
		text += fmt.Sprintf("  - {name: l%d, protocol: HTTP, port: %s}\n", i, strings.TrimPrefix(address, "127.0.0.1:"))
	}
	return text
}

func route(name, path, service string) string {
	return fmt.Sprintf(`---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %s}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: %s}}], backendRefs: [{name: %q, port: 80}]}]
`, name, path, service)
}

func write(t *testing.T, folder, name, text string) string {
	path := filepath.Join(folder, name)
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}
