// Package memory keeps the process within its memory limit, however many clients
// sit just under the limits that apply to each.
//
// Traffic may hold about two fifths of the limit, counting the kernel's socket buffers, which
// cgroup v2 charges to us. The rest is for the configuration and the collector's garbage.
package memory

import (
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/time/rate"

	"sluice.dev/sluice/dataplane/loop"
	"sluice.dev/sluice/dataplane/message"
)

const (
	// PerLoop is the least of the limit with which a loop has room for a few large transfers.
	PerLoop = 64 << 20
	// ample is a share in which the kernel may size buffers as it likes.
	ample = 256 << 20
	// atRest is about what the process takes with no traffic.
	atRest = 32 << 20
)

// Limit returns the tightest limit of the process's cgroups, or else the machine's memory.
var Limit = sync.OnceValue(func() int {
	machine, _ := memlimit.FromSystem() // cannot fail on Linux
	if limit, err := memlimit.FromCgroup(); err == nil {
		return int(min(limit, machine))
	}
	return int(machine)
})

// Budget is what the loops share.
type Budget struct {
	// Shed counts the clients' connections that were closed.
	Shed atomic.Uint64

	limit, perLoop int
	log            *slog.Logger
	warning        rate.Sometimes
	inKernel       atomic.Int64
	allowedFor     atomic.Int64 // the inKernel that Go's limit was last set by
}

// NewBudget divides a limit between loops, and sets Go's own unless GOMEMLIMIT has.
func NewBudget(limit, loops int, log *slog.Logger) *Budget {
	traffic := max((limit-atRest)/5*2, limit/4)
	b := &Budget{limit: limit, perLoop: traffic / loops, log: log, warning: rate.Sometimes{Interval: 10 * time.Second}}
	b.limitGo(0)
	return b
}

// Govern has a loop keep to its share. The loop must not be running yet.
func (b *Budget) Govern(l *loop.Loop, spare Spare) *Share {
	s := &Share{budget: b, loop: l, spare: spare, Flows: b.maxFlows()}
	l.Census, l.Frugal = s.census, b.perLoop < ample
	return s
}

// maxFlows gives UDP a quarter of a loop's share.
func (b *Budget) maxFlows() int { return b.perLoop / 4 / loop.SocketWeight }

// kernelChanged leaves Go what the kernel does not use. That stops the world, so it
// follows only large changes.
func (b *Budget) kernelChanged(by int) {
	now, before := b.inKernel.Add(int64(by)), b.allowedFor.Load()
	if max(now-before, before-now) > int64(b.limit/16) && b.allowedFor.CompareAndSwap(before, now) {
		b.limitGo(int(now))
	}
}

func (b *Budget) limitGo(inKernel int) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(max(b.limit/8*5-inKernel, b.limit/4)))
	}
}

func (b *Budget) countShed(why message.Failure) {
	total := b.Shed.Add(1)
	b.warning.Do(func() {
		b.log.Warn("overloaded, so closing connections", "reason", why.Reason, "total", total)
	})
}
