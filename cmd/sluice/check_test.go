package main

import (
	"fmt"
	"strings"
	"testing"

	"sluice.dev/sluice/dataplane"
)

func TestCheck(t *testing.T) {
	folder := t.TempDir()
	edge, web := write(t, folder, "edge.yaml", gateway("80")), write(t, folder, "web,1.yaml", route("a", "/", "web"))
	for name, c := range map[string]struct {
		args           []string
		stdout, stderr string
	}{
		"the example":     {[]string{"-f", "../../deploy/examples"}, "HTTPRoute default/shop: OK\n    parent default/demo: Accepted=True", ""},
		"a shell pattern": {[]string{"-f", edge, web, "--backend", "web=[::1]:3000"}, "HTTPRoute default/a: OK", ""},
		"no backend":      {[]string{"-f", edge, "-f", web}, "NOT OK\n    parent default/edge: Accepted=True", "sluice: not OK: 1 of 2 objects\n"},
		"a hint":          {[]string{"-f", edge, web}, "\nhint: from files, give a Service its address with --backend", "sluice: not OK: 1 of 2 objects\n"},
		"no Gateway":      {[]string{"-f", t.TempDir()}, "", "sluice: the manifests have no Gateway (subfolders are not read)\n"},
		"no files":        {[]string{"-f", "a", "b"}, "", "sluice: a: no such file or directory\nsluice: b: no such file or directory\n"},
		"unknown flag":    {[]string{"--nope"}, "", "sluice: unknown flag: --nope (see sluice check --help)\n"},
		"users' text": {
			[]string{"-f", edge, write(t, folder, "odd.yaml", route("a", "/", "x\n\x1b[2J"))},
			`  ! parent default/edge: ResolvedRefs=False (BackendNotFound)`, "sluice: not OK: 1 of 2 objects\n",
		},
	} {
		var stdout, stderr strings.Builder
		status := run(t.Context(), append([]string{"check"}, c.args...), dataplane.Options{}, &stdout, &stderr)
		if stderr.String() != c.stderr || status != min(len(c.stderr), 1) {
			t.Errorf("%s: got status %d and %q, want %q", name, status, &stderr, c.stderr)
		}
		expectText(t, stdout.String(), c.stdout)
		if strings.Contains(stdout.String(), "\x1b") || strings.Contains(stdout.String(), "x\n") {
			t.Errorf("%s: control characters in %q", name, &stdout)
		}
	}
}

func TestBackendFlag(t *testing.T) {
	flags := fileFlags{backends: []string{"a=127.0.0.1:2", "ns/a=[::1]:3", "a=127.0.0.1:1", "a=127.0.0.1:2", "b=localhost:4"}}
	options, err := flags.options(t.Context())
	check(t, err)
	expectText(t, fmt.Sprint(options.Backends), "a:[127.0.0.1:1 127.0.0.1:2]", "ns/a:[[::1]:3]", "b:[127.0.0.1:4")

	for value, want := range map[string]string{
		"127.0.0.1:80":         "expected NAME=HOST:PORT",
		"a=:80":                "expected NAME=HOST:PORT",
		"a=http://127.0.0.1:1": "expected NAME=HOST:PORT",
		"a/b/c=127.0.0.1:80":   "not a Service's name",
		"=127.0.0.1:80":        "not a Service's name",
		"a=127.0.0.1:0":        "from 1 to 65535",
		"a=127.0.0.1:65536":    "from 1 to 65535",
		"a=0.0.0.0:80":         "cannot be a backend's address",
	} {
		_, err := (&fileFlags{backends: []string{value}}).options(t.Context())
		expectText(t, fmt.Sprint(err), value, want)
	}
}
