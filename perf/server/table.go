package server

import (
	"slices"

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
	// Direct is no gateway at all: the load goes to the backend.
	Direct Role = "direct"
)

// Sluice reports whether the role is one of Sluice's.
func (r Role) Sluice() bool { return r == Local || r == Remote }

// Gateway is one row of the report.
type Gateway struct {
	Server
	Name string
	Role Role
	// Baseline marks the rows of a second sluice binary, which the first is compared with.
	Baseline bool
	// Find is nil if there is no program.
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
		{Name: "haproxy", Role: Peer, Find: findHAProxy, Serves: haproxyServes, Server: haproxyServer},
		{Name: "nginx", Role: Peer, Find: FindNginx, Serves: nginxServes, Server: nginxServer("nginx.conf")},
		{
			Name: "nginx-njs", Role: Peer, Find: findNjs, Serves: workload.Workload.Conditional,
			Server: nginxServer("njs.conf", "match.js", "matches.json"),
		},
		{Name: "nginx-stream", Role: Peer, Find: findStream, Serves: workload.Workload.Layer4, Server: nginxServer("stream.conf")},
		{Name: "traefik", Role: Peer, Find: findTraefik, Serves: traefikServes, Server: traefikServer},
		{Name: "none", Role: Direct, Serves: needsNoGateway},
	}
}

// Before returns the row that runs another sluice binary in the same way.
func (g Gateway) Before(sluicePath string) Gateway {
	g.Name, g.Baseline = "baseline-"+string(g.Role), true
	g.Find = func() (program.Program, error) { return findSluice(sluicePath) }
	return g
}

func everything(workload.Workload) bool { return true }

// needsNoGateway leaves out what would only repeat another workload's row.
func needsNoGateway(w workload.Workload) bool {
	return len(w.Routes) == 1 && w.Feature == "" && !w.Idle && w.Protocol != workload.TCP
}

// peerServes reports whether a peer takes part that has none of the given features.
func peerServes(w workload.Workload, lacks ...workload.Feature) bool {
	return w.Own == nil && !w.Has(workload.AuthGRPC) && !slices.Contains(lacks, w.Feature)
}

func haproxyServes(w workload.Workload) bool {
	return w.Protocol != workload.UDP && peerServes(w, workload.AuthHTTP, workload.Mirror)
}

func nginxServes(w workload.Workload) bool { return !w.Conditional() && !w.Layer4() && peerServes(w) }

// Traefik keeps a trusted proxy's headers, but does not take the client's address from them.
func traefikServes(w workload.Workload) bool { return peerServes(w, workload.TrustedProxy) }

func findHAProxy() (program.Program, error) { return program.Find("haproxy", "-v", "haproxy") }
func findTraefik() (program.Program, error) { return program.Find("traefik", "version", "") }

var haproxyServer = Server{
	Files: []string{"haproxy.cfg", "paths.map", "allowed.list"}, OpenSSL: true, LogsToStdout: true,
	Args: func(s Setup) []string { return []string{"-db", "-f", s.file("haproxy.cfg")} },
}

var traefikServer = Server{
	Files: []string{"traefik.yaml", "traefik-routes.yaml", "tls.pem"},
	Args:  func(s Setup) []string { return []string{"--configFile", s.file("traefik.yaml")} },
}
