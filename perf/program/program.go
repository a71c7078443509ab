// Package program finds the installed programs that the benchmark runs.
package program

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
)

// Program is an executable on this machine.
type Program struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	// Module is a shared object that the program has to load, if any.
	Module string `json:"module,omitempty"`
}

// Find looks for name, and asks it for its version with versionFlag. The error
// names debianPackage as the way to get it, if there is one.
func Find(name, versionFlag, debianPackage string) (Program, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		// Servers live here, which not every user has in PATH.
		path, err = exec.LookPath(filepath.Join("/usr/sbin", name))
	}
	if err != nil {
		return Program{}, Missing(name, debianPackage)
	}
	// wrk prints its version and then fails, so only the output counts.
	banner, _ := exec.Command(path, versionFlag).CombinedOutput()
	return Program{Path: path, Version: parseVersion(string(banner))}, nil
}

// Self is the running program.
func Self() (Program, error) {
	path, err := os.Executable()
	return Program{Path: path, Version: runtime.Version()}, err
}

// Missing is the error for something that is not installed.
func Missing(what, debianPackage string) error {
	if debianPackage == "" {
		return fmt.Errorf("%s is not in PATH", what)
	}
	return fmt.Errorf("%s is not installed (on Debian or Ubuntu: apt-get install %s)", what, debianPackage)
}

var versionPattern = regexp.MustCompile(`\d+\.\d+\S*`)

func parseVersion(banner string) string {
	if version := versionPattern.FindString(banner); version != "" {
		return version
	}
	return "unknown"
}
