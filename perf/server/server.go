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
	firstBackendPort = 9000
)

// GatewayAddress is where every gateway listens.
func GatewayAddress(w workload.Workload) string {
	return testbed.GatewayIP + ":" + strconv.Itoa(gatewayPort(w))
}

func gatewayPort(w workload.Workload) int {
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
}

// Setup is what a configuration is made from, and the data of the templates.
type Setup struct {
	workload.Workload
	Program     program.Program
	Dir         string
	Certificate Certificate
	// Cgroup holds the gateway and the backend.
	Cgroup string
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

// Port returns the port of a backend.
func (s Setup) Port(backend string) int {
	return firstBackendPort + slices.Index(s.Backends(), backend)
}

// MaxConnections is a limit that no server reaches, with both of its sides counted.
func (s Setup) MaxConnections() int { return s.Concurrency()*(len(s.Backends())+2) + 1024 }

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
	"echoAddress":    func() string { return EchoAddress },
	"slashed":        func(prefix string) string { return strings.TrimSuffix(prefix, "/") + "/" },
	"json": func(value any) (string, error) {
		text, err := json.MarshalIndent(value, "", "  ")
		return string(text), err
	},
}).ParseFS(templateFiles, "templates/*"))
