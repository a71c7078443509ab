package bpf

import (
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestWidestCgroupMountIsChosen(t *testing.T) {
	for name, test := range map[string]struct{ first, second, want string }{
		"in a cgroup namespace":          {"/", "/../../..", "second"},
		"in the host's cgroup namespace": {"/kubepods/pod1/container", "/", "second"},
		"the widest first":               {"/../..", "/..", "first"},
		"another branch":                 {"/../../system.slice", "/../..", "second"},
		"a name that begins with dots":   {"/", "/..data", "first"},
		"equals":                         {"/", "/", "first"},
	} {
		got, err := widestMount([]*mountinfo.Info{{Root: test.first, Mountpoint: "first"}, {Root: test.second, Mountpoint: "second"}})
		if got != test.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := widestMount(nil); err == nil {
		t.Error("no mount, and no error")
	}
}
