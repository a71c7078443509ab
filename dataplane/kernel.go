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

	steeringErr, fastPathErr error // why each is nil, unless it was not wanted
}

// Kernel is what an engine found at its start.
type Kernel struct {
	Steering Feature `json:"steering"`
	FastPath Feature `json:"fastPath"`
}

// Feature is one use of eBPF. It is off with no Reason if it was not wanted.
type Feature struct {
	On     bool   `json:"on"`
	Reason string `json:"reason,omitempty"`
}

func featureOf(on bool, err error) Feature {
	if err != nil {
		return Feature{Reason: err.Error()}
	}
	return Feature{On: on}
}

// Kernel says which eBPF programs are in use, and why the others are not.
func (e *Engine) Kernel() Kernel {
	a := &e.kernel
	a.mu.RLock()
	defer a.mu.RUnlock()
	return Kernel{featureOf(a.steering != nil, a.steeringErr), featureOf(a.fastPath != nil, a.fastPathErr)}
}

// Defaults returns the options that an engine would choose in this process.
func Defaults() (Options, error) {
	var o Options
	err := o.complete()
	return o, err
}

// openFastPath fails only for a cgroup that the user named and that is not one.
func (e *Engine) openFastPath() error {
	if !e.options.FastPath {
		return nil
	}
	path, err := bpf.OpenFastPath(e.options.Cgroup)
	switch e.kernel.fastPathErr = err; {
	case err == nil:
		e.kernel.fastPath, e.kernel.prover = path, upstream.NewProver(path, e.log, e.panicked)
		e.log.Info("the fast path to local backends is on")
	case e.options.Cgroup != "" && errors.Is(err, bpf.ErrBadCgroup):
		return err
	case errors.Is(err, os.ErrPermission): // openSteering reports it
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
	err := e.startSteering()
	switch e.kernel.steeringErr = err; {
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
	if errors.Is(e.kernel.fastPathErr, os.ErrPermission) {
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
