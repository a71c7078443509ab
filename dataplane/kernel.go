package dataplane

import (
	"errors"
	"fmt"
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
		e.kernel.fastPath, e.kernel.prover = path, upstream.NewProver(path, e.log, e.panicked)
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

// openSteering fails only if the engine cannot do without.
func (e *Engine) openSteering() error {
	if e.options.NoSteering {
		return nil
	}
	switch err := e.startSteering(); {
	case err != nil && e.options.DedicatedIPs:
		return fmt.Errorf("%w: %w", errNeedsSteering, err)
	case errors.Is(err, os.ErrPermission):
		e.log.Info("running on ordinary listeners: eBPF needs CAP_BPF and CAP_NET_ADMIN")
		return nil
	case err != nil:
		e.log.Warn("running on ordinary listeners", "reason", err)
	default:
		e.log.Info("connections are steered by eBPF")
	}
	if e.kernel.denied {
		e.log.Warn("the fast path is off: attaching to the cgroup is not permitted")
	}
	return nil
}

func (e *Engine) startSteering() error {
	steering, err := bpf.OpenSteering()
	if err != nil {
		return err
	}
	if err := e.ports.Steer(steering); err != nil {
		steering.Close()
		return err
	}
	e.kernel.steering = steering
	return nil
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
