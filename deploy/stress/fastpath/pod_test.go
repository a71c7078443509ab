//go:build e2e

package fastpath

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"sluice.dev/sluice/bpf/bpftest"
	"sluice.dev/sluice/deploy/stress/rig"
)

// originPort has the Go server that a pod's proxy stands in front of.
const originPort = "7081"

// A pod is a network namespace, joined to the gateway's by veth.
type pod struct {
	*bpftest.Peer
	t *testing.T
}

func (s *site) newPod() pod { return pod{s.NewPeer(s.t), s.t} }

func (p pod) listen() net.Listener { return p.Listen(p.t, "tcp", ":"+rig.BackendHTTPPort) }

func (p pod) address(port string) string { return net.JoinHostPort(p.IPv4.String(), port) }

func (p pod) serveOrigin() { serveGo(p.t, p.Listen(p.t, "tcp", ":"+originPort), respond) }

func (p pod) serveForwarder() {
	p.serveOrigin()
	go serveEach(p.listen(), func(conn net.Conn) { forward(conn, p.address(originPort)) })
}

var debianPackages = map[string]string{"nginx": "nginx-light", "haproxy": "haproxy", "node": "nodejs", "python3": "python3", "ip": "iproute2", "ss": "iproute2"}

func command(t *testing.T, program string, arguments ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(program, arguments...)
	if cmd.Err != nil {
		t.Fatalf("%s is missing: apt-get install %s", program, debianPackages[program])
	}
	return cmd
}

func output(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	text, err := command(t, program, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v: %s", program, arguments, err, text)
	}
	return string(text)
}

// start runs a server in a folder that has the corpus and a copy of testdata.
func (p pod) start(program string, arguments ...string) *os.Process {
	var log bytes.Buffer
	cmd := command(p.t, program, arguments...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = p.t.TempDir(), &log, time.Second
	rig.Must(p.t, os.CopyFS(cmd.Dir, os.DirFS("testdata")))
	rig.Must(p.t, os.WriteFile(filepath.Join(cmd.Dir, "corpus"), corpus(), 0o600))
	p.Do(p.t, func() { rig.Must(p.t, cmd.Start()) })
	p.t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // killed is how it should end
		if p.t.Failed() {
			p.t.Logf("%s said:\n%.4000s", program, &log)
		}
	})
	rig.Eventually(p.t, func() error {
		conn, err := net.Dial("tcp", p.address(rig.BackendHTTPPort))
		if err == nil {
			conn.Close()
		}
		return err
	})
	return cmd.Process
}

// interrupt stops and continues a server until the test ends. Like a freeze, that
// stalls it and breaks into every call that it is blocked in.
func interrupt(t *testing.T, server *os.Process) {
	go func() {
		for t.Context().Err() == nil && server.Signal(syscall.SIGSTOP) == nil {
			time.Sleep(10 * time.Millisecond)
			_ = server.Signal(syscall.SIGCONT) // the next turn finds it gone
			time.Sleep(200 * time.Millisecond)
		}
	}()
}
