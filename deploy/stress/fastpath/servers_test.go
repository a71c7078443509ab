//go:build e2e

package fastpath

import (
	"net"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/deploy/stress/rig"
)

type server struct {
	start   func(pod)
	keptOff string // why, or empty if it takes the fast path
	h2c     bool
	grpc    bool
	endings []ending
}

// A proxy may pass a reset on as a close, which an unframed body cannot show.
var proxyEndings = allEndings[:len(allEndings)-1]

// HAProxy 2.6 in HTTP mode can hang when its own server resets, with or without Sluice.
var withoutResets = []ending{closing, unframed, cut}

func program(name string, arguments ...string) func(pod) {
	return func(p pod) {
		p.serveOrigin()
		interrupt(p.t, p.start(name, arguments...))
	}
}

func nginx(variant string) func(pod) {
	return program("nginx", "-p", ".", "-e", "stderr", "-c", "nginx-"+variant+".conf")
}

func haproxy(mode, splicing string) func(pod) {
	return func(p pod) {
		rig.Must(p.t, os.Setenv("MODE", mode))
		rig.Must(p.t, os.Setenv("SPLICING", splicing))
		program("haproxy", "-db", "-f", "haproxy.cfg")(p)
	}
}

func goOverMPTCP(p pod) {
	listener := p.listen()
	raw, err := listener.(*net.TCPListener).SyscallConn()
	rig.Must(p.t, err)
	rig.Must(p.t, raw.Control(func(fd uintptr) {
		if protocol, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PROTOCOL); protocol != unix.IPPROTO_MPTCP {
			p.t.Errorf("Go listens with protocol %d, not MPTCP (%v)", protocol, err)
		}
	}))
	serveGo(p.t, listener, respond)
}

var servers = map[string]server{
	"nginx":            {start: nginx("plain")},
	"nginx-h2c":        {start: nginx("h2c"), h2c: true},
	"nginx-deferred":   {start: nginx("deferred"), keptOff: "it defers accepting"},
	"go":               {start: goOverMPTCP, endings: allEndings},
	"go-h2c":           {start: goOverMPTCP, endings: allEndings, h2c: true},
	"grpc-go":          {start: func(p pod) { serveGRPC(p.t, p.listen()) }, endings: allEndings, h2c: true, grpc: true},
	"go-forwarder":     {start: pod.serveForwarder, endings: proxyEndings, keptOff: "it splices"},
	"haproxy-http":     {start: haproxy("http", "splice-request"), endings: withoutResets},
	"haproxy-tcp":      {start: haproxy("tcp", "splice-request"), endings: proxyEndings, keptOff: "it splices"},
	"haproxy-auto":     {start: haproxy("tcp", "splice-auto"), endings: proxyEndings},
	"haproxy-auto-h2c": {start: haproxy("tcp", "splice-auto"), endings: allEndings, h2c: true},
	"node":             {start: program("node", "server.js"), endings: allEndings},
	"python-asyncio":   {start: program("python3", "server.py", "asyncio"), endings: allEndings},
	"python-threads":   {start: program("python3", "server.py", "threads"), endings: allEndings, keptOff: "it blocks in its reads"},
}

func TestServers(t *testing.T) {
	for name, server := range servers {
		t.Run(name, func(t *testing.T) { inSite(t, server.try) })
	}
}

func (server server) try(s *site) {
	s.h2c, s.script = server.h2c, newScript(len(s.script), server.endings)
	if server.grpc {
		s.client = byGRPC
	}
	p := s.newPod()
	server.start(p)
	s.route(p.IPv4.String())
	if server.h2c {
		s.tryBulkOverHTTP2()
		s.script = withoutBulk(s.script)
	}
	if server.keptOff == "" {
		s.compareWithTCP(s.prove(true), "")
	} else {
		s.compareWithTCP(s.prove(false), "; kept on TCP, as "+server.keptOff)
	}
}

// tryBulkOverHTTP2 shows that leaving the path loses nothing. Bulk takes a whole connection
// off it, so a longer script redirects little more than a short one.
func (s *site) tryBulkOverHTTP2() {
	s.serve("on")
	s.awaitProbes(true, 1)
	r := s.play()
	// How much passes first depends on how the clients interleave. It need only be far more than probes.
	if min(r.toBackend, r.fromBackend) <= 4*probesAtMost {
		s.t.Errorf("only %d and %d bytes were redirected before bulk left the path", r.toBackend, r.fromBackend)
	}
	s.compareWithTCP(r, "; with bulk")
}
