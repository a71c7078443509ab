package interop

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// command prepares to run Sluice, with an admin address.
func command(arguments ...string) *sluice {
	s := &sluice{admin: newPort(), exited: make(chan struct{})}
	s.cmd = exec.Command(filepath.Join(checkout, "bin/sluice"), append(arguments, "--admin", s.admin.address())...)
	return s
}

// serveCommand is serve, for a caller that has more flags and starts the process itself.
func serveCommand(t *testing.T, m manifests, flags ...string) *sluice {
	t.Helper()
	folder := t.TempDir()
	s := command(append([]string{"serve", "-f", folder, "--cgroup", os.Getenv(cgroupVariable), "--drain-timeout", "0s"}, flags...)...)
	s.folder = folder
	render(t, folder, "gateway.yaml", m)
	s.setCertificate(t, gatewayCertificate)
	return s
}

func (s *sluice) await(t *testing.T, page string) {
	t.Helper()
	eventually(t, func() error {
		_, err := s.ask(page)
		return err
	})
}

// visit ignores what the response says.
func visit(client *http.Client, url, body string) error {
	request := infallible(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	request.Host = "a.test"
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func TestAccessLogIsCompleteAtExit(t *testing.T) {
	site, path := newSite(t), filepath.Join(t.TempDir(), "access.log")
	s := serveCommand(t, site.manifests, "--access-log", path)
	s.start(t)
	s.await(t, "/readyz")
	for _, p := range allProtocols {
		must(t, visit(p.client(t, clientTLS(""), tuning{}), site.url(p, p, "/hello?token=secret"), "hi"))
	}
	must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	receive(t, "sluice to exit", s.exited)

	text := string(infallible(os.ReadFile(path)))
	equal(t, "lines", strings.Count(text, "\n"), len(allProtocols))
	equal(t, "has the query", strings.Contains(text, "secret"), false)
	got := map[any]string{}
	for line := range strings.Lines(text) {
		var e map[string]any
		must(t, json.Unmarshal([]byte(line), &e))
		got[e["path"]] = fmt.Sprintln(e["client"], e["protocol"], e["scheme"], e["gateway"], e["backend"], e["status"], e["request_bytes"], e["reason"])
	}
	equal(t, "HTTP/1.1", got["/"+http1.name+"/hello"], "127.0.0.1 HTTP/1 http default/edge default/"+http1.name+":80 200 2 <nil>\n")
	equal(t, "HTTP/2", got["/"+h2.name+"/hello"], "127.0.0.1 HTTP/2 https default/edge default/"+h2.name+":80 200 2 <nil>\n")
}

// The process's own messages go to the same pipe, as under 2>&1.
func TestAccessLogToABadPipeStopsNothing(t *testing.T) {
	for name, closed := range map[string]bool{"blocked": false, "closed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			front := http1.listener()
			s := serveCommand(t, manifests{Listeners: []listener{front}}, "--access-log", "stdout")
			reader, writer, err := os.Pipe()
			must(t, err)
			defer reader.Close()
			s.cmd.Stdout, s.cmd.Stderr = writer, writer
			must(t, s.cmd.Start())
			defer func() { _ = s.cmd.Process.Kill() }() // fails only if it has ended
			writer.Close()
			if s.await(t, "/readyz"); closed {
				reader.Close()
			}
			client := http1.client(t, nil, tuning{})
			eventually(t, func() error {
				for range 500 {
					must(t, visit(client, http1.url(front.Port)+"/"+strings.Repeat("x", kib), ""))
				}
				if s.metric(t, "sluice_access_log_dropped_total") == 0 {
					return errors.New("no line was dropped")
				}
				return nil
			})
			must(t, s.cmd.Process.Signal(syscall.SIGTERM))
			exit := make(chan error, 1)
			go func() { exit <- s.cmd.Wait() }()
			must(t, receive(t, "sluice to exit", exit))
		})
	}
}
