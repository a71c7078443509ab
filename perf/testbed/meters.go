package testbed

import (
	"errors"
	"time"
)

// Meters name the hosts' cgroups, so that any process can read what they used.
type Meters struct{ Gateway, Client, Backend string }

// Meters returns the testbed's.
func (b *Testbed) Meters() Meters {
	return Meters{string(b.Gateway.cgroup), string(b.Client.cgroup), string(b.Backend.cgroup)}
}

// Usage is how long the scheduler has run each host's processes, all threads and
// children included, and anything at all on the machine.
type Usage struct{ Gateway, Client, Backend, Machine time.Duration }

// Since returns what was used after an earlier reading.
func (u Usage) Since(earlier Usage) Usage {
	return Usage{u.Gateway - earlier.Gateway, u.Client - earlier.Client, u.Backend - earlier.Backend, u.Machine - earlier.Machine}
}

// Usage reads the meters. The zero Meters read zero.
func (m Meters) Usage() (u Usage, err error) {
	if m == (Meters{}) {
		return u, nil
	}
	var errs [4]error
	u.Gateway, errs[0] = cgroup(m.Gateway).cpuTime()
	u.Client, errs[1] = cgroup(m.Client).cpuTime()
	u.Backend, errs[2] = cgroup(m.Backend).cpuTime()
	u.Machine, errs[3] = machineCPUTime()
	return u, errors.Join(errs[:]...)
}

// Memory is how many bytes the gateway's processes hold.
func (m Meters) Memory() (int64, error) {
	if m == (Meters{}) {
		return 0, nil
	}
	return cgroup(m.Gateway).memory()
}
