package main

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"time"
)

// A program is one build of sluice. All that the image says about itself comes
// from what Go recorded in it, so the same program always gives the same image.
type program struct {
	content   []byte
	arch      string
	version   string
	revision  string    // empty outside a git checkout
	committed time.Time // the Unix epoch outside a git checkout
}

func readProgram(path string) (program, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return program{}, err
	}
	info, err := buildinfo.Read(bytes.NewReader(content))
	if err != nil {
		return program{}, fmt.Errorf("%s: %w", path, err)
	}
	settings := map[string]string{"vcs.time": "1970-01-01T00:00:00Z"}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return program{}, fmt.Errorf("%s: the image holds no libraries, so build it with GOOS=linux CGO_ENABLED=0", path)
	}
	committed, err := time.Parse(time.RFC3339, settings["vcs.time"])
	return program{content, settings["GOARCH"], info.Main.Version, settings["vcs.revision"], committed}, err
}

func (p program) labels() map[string]string {
	labels := map[string]string{
		"org.opencontainers.image.title":       "Sluice",
		"org.opencontainers.image.description": "A Kubernetes Gateway API implementation that runs on every node",
		"org.opencontainers.image.version":     p.version,
		"org.opencontainers.image.created":     p.committed.Format(time.RFC3339),
	}
	if p.revision != "" {
		labels["org.opencontainers.image.revision"] = p.revision
	}
	return labels
}
