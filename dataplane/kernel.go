package dataplane

import (
	"errors"
	"os"
	"sync"

	"sluice.dev/sluice/bpf"
	"sluice.dev/sluice/dataplane/upstream"
)

// accelerators are the eBPF programs in use. Each is nil where the kernel or our
// privileges do not allow it.
type accelerators struct {
	mu       sync.RWMutex // keeps Stats from reading maps that are being closed
	steering *bpf.Steering
	fastPath *bpf.FastPath
	prover   *upstream.Prover
	denied   bool // the fast path lacked privileges, which openSteering reports
}

// openFastPath fails only for a cgroup that the user named and that is not one.
func (e *Engine) openFastPath() error {
	if !e.options.FastPath {
		return nil
	}
	path, err := bpf.OpenFastPath(e.options.Cgroup)
	switch {
	case err == nil:
		e.kernel.fastPath, e.kernel.prover = path, upstream.NewProver(path, e.log)
		e.log.Info("the fast path to local backends is on")
	case e.options.Cgroup != "" && errors.Is(err, bpf.ErrBadCgroup):
		return err
	case errors.Is(err, os.ErrPermission):
		e.kernel.denied = true
	default:
		e.log.Warn("the fast path is off, so local backends are reached by TCP", "reason", err)
	}
	return nil
}

func (e *Engine) openSteering() {
	if e.options.NoSteering {
		return
	}
	steering, err := bpf.OpenSteering()
	if err == nil {
		if err = e.ports.Steer(steering); err != nil {
			steering.Close()
		}
	}
	switch {
	case errors.Is(err, os.ErrPermission):
		e.log.Info("running on ordinary listeners: eBPF needs CAP_BPF and CAP_NET_ADMIN")
		return
	case err != nil:
		e.log.Warn("running on ordinary listeners", "reason", err)
	default:
		e.kernel.steering = steering
		e.log.Info("connections are steered by eBPF")
	}
	if e.kernel.denied {
		e.log.Warn("the fast path is off: attaching to the cgroup is not permitted")
	}
}

func (a *accelerators) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.fastPath != nil {
		a.prover.Close()
		a.fastPath.Close()
	}
	if a.steering != nil {
		a.steering.Close()
	}
	a.fastPath, a.steering = nil, nil
}
