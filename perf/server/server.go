// Package server configures the servers of a measurement: each gateway, and the
// backend behind it. Their configurations are the files in templates.
package server

import (
	"bytes"
	"embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"sluice.dev/sluice/perf/program"
	"sluice.dev/sluice/perf/testbed"
	"sluice.dev/sluice/perf/workload"
)

// Where the servers listen, each in its own namespace.
const (
	AdminAddress = "127.0.0.1:9900"
	// EchoAddress is the backend's last listener, so the others are open when it is.
	EchoAddress      = "127.0.0.1:8999"
	authPort         = 8998
	firstBackendPort = 9000
)

// GatewayAddress is where every gateway listens.
func GatewayAddress(w workload.Workload) string {
	return testbed.GatewayIP + ":" + strconv.Itoa(gatewayPort(w))
}

// BackendAddress is where the backend of the workload's first request listens.
func BackendAddress(w workload.Workload) string {
	return testbed.BackendIP + ":" + strconv.Itoa(Setup{Workload: w}.Port(w.Requests[0].Backend))
}

func gatewayPort(w workload.Workload) int {
	if w.Own != nil {
		return w.Own.Port
	}
	if w.TLS {
		return 443
	}
	return 80
}

// Server is a program with its configuration.
type Server struct {
	// Files are written into Setup.Dir, each from templates/NAME.tmpl.
	Files []string
	Args  func(Setup) []string
	// OpenSSL says that the program has its TLS from that library.
	OpenSSL bool
	// LogsToStdout says that the program cannot open the file of its access log.
	LogsToStdout bool
}

// Setup is what a configuration is made from, and the data of the templates.
type Setup struct {
	workload.Workload
	Program     program.Program
	Dir         string
	Certificate Certificate
	// Cgroup holds the gateway and the backend.
	Cgroup string
	// Cores is how many threads or workers the server runs.
	Cores int
	// Direct says that the backend has the client's connections.
	Direct bool
}

// Configure writes the server's files and returns its command line.
func (s Server) Configure(setup Setup) ([]string, error) {
	if err := os.MkdirAll(setup.Dir, 0o755); err != nil {
		return nil, err
	}
	files, command := s.Files, append([]string{setup.Program.Path}, s.Args(setup)...)
	if s.OpenSSL && setup.TLS {
		files = append([]string{"openssl.cnf", "tls.pem"}, files...)
		command = append([]string{"env", "OPENSSL_CONF=" + setup.file("openssl.cnf")}, command...)
	}
	if s.LogsToStdout && setup.Has(workload.AccessLog) {
		command = append([]string{"sh", "-c", `exec "$@" >>"$0"`, setup.LogFile()}, command...)
	}
	for _, name := range files {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, name+".tmpl", setup); err != nil {
			return nil, err
		}
		if err := os.WriteFile(setup.file(name), text.Bytes(), 0o600); err != nil {
			return nil, err
		}
	}
	return command, nil
}

func (s Setup) file(name string) string { return filepath.Join(s.Dir, name) }

// LogFile is where a gateway writes its access log.
func (s Setup) LogFile() string { return s.file("access.log") }

// Port returns the port of a backend.
func (s Setup) Port(backend string) int {
	return firstBackendPort + slices.Index(s.Backends(), backend)
}

// MaxConnections is a limit that no server reaches, with both of its sides counted.
func (s Setup) MaxConnections() int { return s.Concurrency()*(len(s.Backends())+2) + 1024 }

// MaxClients is such a limit for the client's side alone.
func (s Setup) MaxClients() int { return s.Connections + 1024 }

// RoutesByPrefix groups the routes by path, each group in order of precedence.
func (s Setup) RoutesByPrefix() map[string][]workload.Route {
	groups := map[string][]workload.Route{}
	for _, route := range s.Routes {
		groups[route.Prefix] = append(groups[route.Prefix], route)
	}
	return groups
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"host":           func() string { return workload.Host },
	"cipher":         func() string { return workload.Cipher },
	"gatewayIP":      func() string { return testbed.GatewayIP },
	"gatewayAddress": GatewayAddress,
	"gatewayPort":    gatewayPort,
	"service":        func(prefix string) string { return strings.TrimPrefix(prefix, "/") },
	"backendIP":      func() string { return testbed.BackendIP },
	"clientIP":       func() string { return testbed.ClientIP },
	"authPort":       func() int { return authPort },
	"second":         func() string { return workload.SecondBackend },
	"user":           func() string { return workload.User },
	"pagePattern":    func() string { return workload.PagePattern },
	"sha":            shaHash,
	"bcrypt":         bcryptHash,
	"minus":          func(a, b int) int { return a - b },
	"echoAddress":    func() string { return EchoAddress },
	"slashed":        func(prefix string) string { return strings.TrimSuffix(prefix, "/") + "/" },
	"json": func(value any) (string, error) {
		text, err := json.MarshalIndent(value, "", "  ")
		return string(text), err
	},
}).ParseFS(templateFiles, "templates/*"))
