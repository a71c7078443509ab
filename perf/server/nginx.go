package server

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sluice.dev/sluice/perf/program"
)

// FindNginx finds the program that is the backend, and one of the peers.
func FindNginx() (program.Program, error) { return program.Find("nginx", "-v", "nginx") }

// nginxServer runs nginx on the first of the files.
func nginxServer(files ...string) Server {
	return Server{
		Files: append(files, "users.htpasswd"), OpenSSL: true,
		Args: func(s Setup) []string { return []string{"-e", "stderr", "-p", s.Dir, "-c", s.file(files[0])} },
	}
}

// ConfigureBackend writes the backend's files and returns its command line.
func ConfigureBackend(setup Setup) ([]string, error) {
	setup.TLS, setup.Cores = setup.TLS && setup.Direct, 1 // otherwise TLS ends at the gateway
	command, err := nginxServer("backend.conf").Configure(setup)
	if err != nil || !setup.Bulk() {
		return command, err
	}
	for _, backend := range setup.Backends() {
		if err := os.WriteFile(setup.file(backend+".body"), []byte(setup.Response(backend)), 0o644); err != nil {
			return nil, err
		}
	}
	return command, nil
}

// ParseRequests reads the page of the backend's stub_status for how many requests it has had.
func ParseRequests(page string) (requests int64, err error) {
	var connections int64
	_, counts, _ := strings.Cut(page, "requests\n")
	if _, err := fmt.Sscan(counts, &connections, &connections, &requests); err != nil {
		return 0, fmt.Errorf("reading the backend's status %q: %w", page, err)
	}
	return requests, nil
}

func findNjs() (program.Program, error) {
	return findModule("ngx_http_js_module.so", "libnginx-mod-http-js")
}

func findStream() (program.Program, error) {
	return findModule("ngx_stream_module.so", "libnginx-mod-stream")
}

func findModule(file, debianPackage string) (program.Program, error) {
	nginx, err := FindNginx()
	if err != nil {
		return nginx, err
	}
	build, err := exec.Command(nginx.Path, "-V").CombinedOutput()
	if err != nil {
		return nginx, fmt.Errorf("nginx -V: %w", err)
	}
	nginx.Module = filepath.Join(modulesDir(string(build)), file)
	if _, err := os.Stat(nginx.Module); err != nil {
		return nginx, program.Missing(nginx.Module, debianPackage)
	}
	return nginx, nil
}

// modulesDir reads the output of nginx -V.
func modulesDir(build string) string {
	prefix := "/usr/local/nginx"
	for argument := range strings.FieldsSeq(build) {
		switch name, value, _ := strings.Cut(argument, "="); name {
		case "--modules-path":
			return value
		case "--prefix":
			prefix = value
		}
	}
	return filepath.Join(prefix, "modules")
}
