package dataplane

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"sluice.dev/sluice/dataplane/accesslog"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/memory"
)

// Options configure an Engine.
type Options struct {
	// Workers is the number of event loops. Zero means the CPUs allowed, as far as
	// memory goes.
	Workers int
	// FastPath uses the sockmap fast path where it is safe and permitted.
	FastPath bool
	// Cgroup narrows the fast path to one cgroup v2 directory.
	Cgroup string
	// NoSteering keeps to ordinary listeners, whatever our privileges.
	NoSteering bool
	// DedicatedIPs says that every specific IP in a snapshot is Sluice's alone, and
	// may become local at any moment. It needs steering.
	DedicatedIPs bool
	// Replace shares the ports of other Sluice processes in this network namespace,
	// to take over from them. Without it, their ports are Unavailable.
	Replace bool
	// PortsChanged, unless nil, is called when Unavailable has changed other than by
	// Apply. It may call the engine.
	PortsChanged func()
	// Dismissed, unless nil, is called once, when a successor has called
	// DismissPredecessors. It may call the engine, Shutdown included.
	Dismissed func()
	// Limits are config.DefaultLimits if zero.
	Limits config.Limits
	Log    *slog.Logger
	// AccessLog may be nil. Its owner closes it after Shutdown.
	AccessLog *accesslog.Log
}

// allowedCPUs is read before Start changes it. It follows the affinity mask and
// the cgroup's quota.
var allowedCPUs = runtime.GOMAXPROCS(0)

const (
	maxWorkers   = 1024
	maxStreams   = 1 << 16
	minMemory    = 8 << 20
	minHeadBytes = 256
	maxHeadBytes = 16 << 20
	// longestTimeout keeps sums of times from overflowing.
	longestTimeout = 10 * 365 * 24 * time.Hour
)

var errNeedsSteering = errors.New("addresses from a pool cannot be served without eBPF steering")

// complete fills in the defaults and checks the rest.
func (o *Options) complete() error {
	if o.DedicatedIPs && o.NoSteering {
		return errNeedsSteering
	}
	if o.Log == nil {
		o.Log = slog.Default()
	}
	if o.Limits == (config.Limits{}) {
		o.Limits = config.DefaultLimits()
	}
	l := &o.Limits
	if l.Memory == 0 {
		l.Memory = memory.Limit()
	}
	if o.Workers == 0 {
		o.Workers = min(allowedCPUs, max(l.Memory/memory.PerLoop, 1))
	}
	if l.Connections == 0 {
		l.Connections = (descriptorLimit() - reservedDescriptors()) / 4 * 3 // the rest is for backends
	}
	return errors.Join(
		within("the number of workers", o.Workers, 1, maxWorkers),
		within("the head size limit", l.HeadBytes, minHeadBytes, maxHeadBytes),
		within("the header field limit", l.HeadFields, 1, maxHeadBytes),
		within("the connection limit", l.Connections, 1, math.MaxInt32),
		within("the memory limit", l.Memory, minMemory, math.MaxInt),
		within("the HTTP/2 stream limit", l.Streams, 1, maxStreams),
		within("the handshake timeout", l.HandshakeTimeout, time.Millisecond, longestTimeout),
		within("the UDP timeout", l.UDPTimeout, time.Millisecond, longestTimeout),
		within("the head timeout", l.HeadTimeout, time.Millisecond, longestTimeout),
		within("the connect timeout", l.ConnectTimeout, time.Millisecond, longestTimeout),
		within("the silence timeout", l.SilenceTimeout, time.Millisecond, longestTimeout),
		within("the idle timeout", l.IdleTimeout, time.Millisecond, longestTimeout),
		within("the tunnel timeout", l.TunnelTimeout, time.Millisecond, longestTimeout),
	)
}

func within[T int | time.Duration](name string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %v, and must be from %v to %v", name, value, least, most)
	}
	return nil
}

// descriptorLimit is the hard limit, to which Go has raised the soft one.
var descriptorLimit = sync.OnceValue(func() int {
	limit := unix.Rlimit{Cur: 1024}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // cannot fail with these arguments
	return int(min(limit.Cur, math.MaxInt32))
})

// reservedDescriptors are kept from traffic, so that health checks, reloads and
// refusals still work when it has used all the others.
func reservedDescriptors() int { return min(descriptorLimit()/4, 256) }
