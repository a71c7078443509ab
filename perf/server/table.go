package server

import (
	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/workload"
)

// Role is the part that a gateway plays in the comparison.
type Role string

const (
	// Local is Sluice with its defaults, as with a pod on its own node.
	Local Role = "local"
	// Remote is Sluice without the fast path, as with a pod on another node.
	Remote Role = "remote"
	// Peer is any other gateway.
	Peer Role = "peer"
)

// Gateway is one row of the report.
type Gateway struct {
	Server
	Name   string
	Role   Role
	Find   func() (program.Program, error)
	Serves func(workload.Workload) bool
}

// Gateways returns every gateway, in the order of the report. An empty
// sluicePath means the sluice beside this program, or else the one in PATH.
func Gateways(sluicePath string) []Gateway {
	sluice := func() (program.Program, error) { return findSluice(sluicePath) }
	return []Gateway{
		{Name: "sluice-local", Role: Local, Find: sluice, Serves: everything, Server: sluiceServer()},
		{Name: "sluice-remote", Role: Remote, Find: sluice, Serves: everything, Server: sluiceServer("--fast-path=off")},
		{Name: "haproxy", Role: Peer, Find: findHAProxy, Serves: everything, Server: haproxyServer},
		{Name: "nginx", Role: Peer, Find: FindNginx, Serves: pathsOnly, Server: nginxServer("nginx.conf")},
		{
			Name: "nginx-njs", Role: Peer, Find: findNjs, Serves: workload.Workload.Conditional,
			Server: nginxServer("njs.conf", "match.js", "matches.json"),
		},
		{Name: "nginx-stream", Role: Peer, Find: findStream, Serves: tcpOnly, Server: nginxServer("stream.conf")},
	}
}

func everything(workload.Workload) bool  { return true }
func pathsOnly(w workload.Workload) bool { return !w.Conditional() && !tcpOnly(w) }
func tcpOnly(w workload.Workload) bool   { return w.Protocol == workload.TCP }

func findHAProxy() (program.Program, error) { return program.Find("haproxy", "-v", "haproxy") }

var haproxyServer = Server{
	Files: []string{"haproxy.cfg", "paths.map"}, OpenSSL: true,
	Args: func(s Setup) []string { return []string{"-db", "-f", s.file("haproxy.cfg")} },
}
