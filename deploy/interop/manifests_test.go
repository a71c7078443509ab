package interop

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"text/template"
)

const loopback = "127.0.0.1"

// manifests describes one Gateway, for testdata/gateway.yaml.tmpl. Every route
// attaches to all the listeners that can take it.
type manifests struct {
	Listeners          []listener
	Routes             []route
	Services           []service
	ClientCertificates bool
}

type listener struct {
	Protocol, TLSMode, Hostname string
	Port                        port
}

type route struct {
	Kind, Hostname, Service string
	Match, Filter           string // YAML, on one line
}

type service struct {
	Name, AppProtocol string
	TLS, UDP          bool
	Ports             []port // an endpoint each
}

type port int

var portsTaken atomic.Int32

// newPort counts from below the ephemeral range. Nothing else is in the namespace to take one.
func newPort() port { return port(20000 + portsTaken.Add(1)) }

func (p port) address() string { return net.JoinHostPort(loopback, strconv.Itoa(int(p))) }

func (p port) listen(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", p.address())
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

// oneRoute sends all that reaches a listener to a Service.
func oneRoute(l listener, kind string, s service) manifests {
	return manifests{
		Listeners: []listener{l},
		Routes:    []route{{Kind: kind, Hostname: l.Hostname, Service: s.Name}},
		Services:  []service{s},
	}
}

var templates = template.Must(template.New("").
	Funcs(template.FuncMap{"authority": func() certificate { return authority }}).
	ParseGlob("testdata/*.tmpl"))

// render replaces a file in one step, with the template of the same name.
func render(t *testing.T, folder, name string, data any) {
	t.Helper()
	var text bytes.Buffer
	must(t, templates.ExecuteTemplate(&text, name+".tmpl", data))
	hidden := filepath.Join(folder, "."+name)
	must(t, os.WriteFile(hidden, text.Bytes(), 0o600))
	must(t, os.Rename(hidden, filepath.Join(folder, name)))
}
