package bpf

import (
	"errors"
	"strings"
	"testing"
)

func TestKernelVersions(t *testing.T) {
	for release, safe := range map[string]bool{
		"5.15.197":                   false, // fixed, but older than the programs support
		"6.1.158":                    false,
		"6.1.159":                    true,
		"6.1.0-60-cloud-amd64":       false,
		"6.2.200":                    false,
		"6.6.117":                    false,
		"6.6.118+":                   true,
		"6.8.0-51-generic":           false,
		"6.12.59":                    false,
		"6.12.60":                    true,
		"6.12.122+deb12-cloud-amd64": true,
		"6.16.12":                    false,
		"6.17.9-arch1-1":             false,
		"6.17.10-300.fc43.x86_64":    true,
		"6.18.0-rc3":                 false,
		"6.18.0":                     true,
		"6.18.2-rc1":                 true,
		"6.19.0-rc1":                 true,
		"7.0.0":                      true,
		"10.1.0":                     true,
		"":                           false,
		"six":                        false,
	} {
		err := checkRelease(release)
		if safe != (err == nil) {
			t.Errorf("%q: got %v, want safe = %t", release, err, safe)
		}
		if err != nil && (!errors.Is(err, ErrUnsafeKernel) || !strings.Contains(err.Error(), release)) {
			t.Errorf("%q: %v does not name its cause", release, err)
		}
	}
}
