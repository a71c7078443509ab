package program

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseVersion(t *testing.T) {
	for banner, want := range map[string]string{
		"HAProxy version 2.6.12-1+deb12u4 2026/10/17 - https://haproxy.org/\n": "2.6.12-1+deb12u4",
		"nginx version: nginx/1.22.1\n":                                        "1.22.1",
		"wrk debian/4.1.0-3+b2 [epoll] Copyright (C) 2012 Will Glozer\n":       "4.1.0-3+b2",
		"h2load nghttp2/1.52.0\n":                                              "1.52.0",
		"no such flag\n":                                                       "unknown",
	} {
		if got := parseVersion(banner); got != want {
			t.Errorf("parseVersion(%q) = %q, want %q", banner, got, want)
		}
	}
}

func TestFindAcceptsAProgramThatFailsAfterItsVersion(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	path := filepath.Join(dir, "tool")
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho tool 1.2 >&2\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if got, err := Find("tool", "-v", "tools"); err != nil || got != (Program{Path: path, Version: "1.2"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFindSaysHowToGetAMissingProgram(t *testing.T) {
	_, err := Find("no-such-tool", "-v", "its-package")
	if err == nil || !strings.Contains(err.Error(), "no-such-tool") || !strings.Contains(err.Error(), "apt-get install its-package") {
		t.Errorf("got %v", err)
	}
}
