package main

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
)

// serveAs starts a process whose backend answers with a name.
func serveAs(t *testing.T, name string, addresses []string, flags ...string) *process {
	manifests := write(t, t.TempDir(), "all.yaml", gateway(addresses...)+route("a", "/", "web"))
	return start(t, "serve", append(flags, "-f", manifests, "--backend", "web="+startBackend(t, answers(name)))...)
}

// awaitAnswer keeps no connection, which would stay with the process that took it.
func (p *process) awaitAnswer(url, want string) {
	p.Helper()
	p.eventually(url+" to give "+want, func() bool {
		return strings.HasPrefix(fetch(http.MethodGet, url, http.Header{"Connection": {"close"}}), want)
	})
}

func TestReplaceTakesThePortsAndTheAdminAddress(t *testing.T) {
	address, admin := freeAddress(t), freeAddress(t)
	old := serveAs(t, "old", []string{address}, "--admin", admin)
	old.awaitAnswer("http://"+address, "200 OK old")
	next := serveAs(t, "new", []string{address}, "--admin", admin, "--replace", "--probation=0s")
	old.exits(0, "another process has taken over")
	expectText(t, get("http://"+address), "200 OK new")
	next.awaitAnswer("http://"+admin+"/readyz", "200")
}

func TestADrainingPredecessorLeavesTheAdminAddress(t *testing.T) {
	address, admin, held := freeAddress(t), freeAddress(t), newHeldBackend(t)
	manifests := write(t, t.TempDir(), "all.yaml", gateway(address)+route("a", "/", "web"))
	old := start(t, "serve", "-f", manifests, "--backend", "web="+held.address, "--admin", admin, "--drain-timeout=1h")
	old.await("listening")
	answer := held.request(old, address)
	next := serveAs(t, "new", []string{address}, "--admin", admin, "--replace", "--probation=0s")
	next.await(`metrics" address=`)
	expectText(t, get("http://"+admin+"/readyz"), "200")
	close(held.finish)
	expectText(t, <-answer, "200 OK finished")
	old.exits(0)
}

func TestASuccessorThatEndsOnProbationChangesNothing(t *testing.T) {
	address := []string{freeAddress(t)}
	old := serveAs(t, "old", address)
	old.await("listening")
	for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGTERM: 0} {
		next := serveAs(t, "new", address, "--replace", "--probation=1h")
		next.awaitAnswer("http://"+address[0], "200 OK new")
		next.signal(signal)
		next.exits(status)
		old.awaitAnswer("http://"+address[0], "200 OK old")
	}
}

func TestASecondProcessIsRefusedForOneSharedPort(t *testing.T) {
	shared := freeAddress(t)
	serveAs(t, "first", []string{shared}).await("listening")
	serveAs(t, "second", []string{shared, freeAddress(t)}).exits(1, "use --replace", "cannot listen on "+shared)
	expectText(t, get("http://"+shared), "200 OK first")
}

func TestDeregistrationDelayServesUnready(t *testing.T) {
	address, admin := freeAddress(t), freeAddress(t)
	p := serveAs(t, "web", []string{address}, "--admin", admin, "--deregistration-delay=1h")
	p.awaitAnswer("http://"+admin+"/readyz", "200")
	p.signal(syscall.SIGTERM)
	p.awaitAnswer("http://"+admin+"/readyz", "503")
	expectText(t, get("http://"+address), "200 OK web")

	brief := serveAs(t, "web", []string{freeAddress(t)}, "--deregistration-delay=50ms")
	brief.await("listening")
	brief.signal(syscall.SIGTERM)
	brief.exits(0)
}

func TestNegativeDurations(t *testing.T) {
	for _, flag := range []string{"--probation", "--deregistration-delay"} {
		serveAs(t, "web", []string{freeAddress(t)}, flag+"=-1s").exits(1, flag+" cannot be negative")
	}
}
