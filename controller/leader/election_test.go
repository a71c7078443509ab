package leader

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

type leaseRecord = resourcelock.LeaderElectionRecord

// A fakeLease is the server's side of the election.
type fakeLease struct {
	mu      sync.Mutex
	record  *leaseRecord
	version int
	writers atomic.Int32
}

// A replica campaigns in a synctest bubble, where time is exact.
type replica struct {
	election
	stop    context.CancelFunc
	leading atomic.Bool
	cutOff  atomic.Bool
}

type fakeLock struct {
	*fakeLease
	name    string
	cutOff  *atomic.Bool
	lastGot int
}

var errCutOff = errors.New("connection refused")

func (l *fakeLock) Identity() string { return l.name }
func (*fakeLock) Describe() string   { return "lease" }
func (*fakeLock) RecordEvent(string) {}

func (l *fakeLock) Get(context.Context) (*leaseRecord, []byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cutOff.Load() {
		return nil, nil, errCutOff
	}
	if l.record == nil {
		return nil, nil, apierrors.NewNotFound(schema.GroupResource{}, "lease")
	}
	l.lastGot = l.version
	raw, err := json.Marshal(l.record)
	return new(*l.record), raw, err
}

func (l *fakeLock) Create(ctx context.Context, r leaseRecord) error { return l.Update(ctx, r) }

func (l *fakeLock) Update(_ context.Context, r leaseRecord) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cutOff.Load() {
		return errCutOff
	}
	if l.lastGot != l.version {
		return apierrors.NewConflict(schema.GroupResource{}, "lease", nil)
	}
	l.version++
	l.record, l.lastGot = &r, l.version
	return nil
}

// join starts a replica that takes a while to stop writing, and fails the test if two ever write at once.
func (l *fakeLease) join(t *testing.T, name string, cutOff bool) *replica {
	ctx, stop := context.WithCancel(t.Context())
	r := &replica{stop: stop}
	r.cutOff.Store(cutOff)
	r.Interface, r.timing, r.log = &fakeLock{fakeLease: l, name: name, cutOff: &r.cutOff}, defaultTiming, slog.New(slog.DiscardHandler)
	ended := make(chan error, 1)
	go func() { ended <- r.run(ctx, func(term context.Context) error { return l.write(term, r) }) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	time.Sleep(time.Millisecond)
	return r
}

const windDown = 3 * time.Second

func (l *fakeLease) write(term context.Context, r *replica) error {
	defer l.writers.Add(-1)
	if l.writers.Add(1) > 1 {
		return errors.New("two replicas write at once")
	}
	r.leading.Store(true)
	<-term.Done()
	r.leading.Store(false)
	time.Sleep(windDown)
	return nil
}

func (r *replica) expect(t *testing.T, after time.Duration, leading, ready bool) {
	t.Helper()
	time.Sleep(after)
	if r.leading.Load() != leading || r.reached.Load() != ready {
		t.Fatalf("%s: leading is %v and ready %v, want %v and %v", r.Identity(), r.leading.Load(), r.reached.Load(), leading, ready)
	}
}

const nextLook = 2300 * time.Millisecond

func TestHandsOverOnceItHasStoppedWriting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lease fakeLease
		first, second := lease.join(t, "first", false), lease.join(t, "second", false)
		first.expect(t, time.Minute, true, true)
		second.expect(t, 0, false, true)
		first.stop()
		second.expect(t, windDown+nextLook, true, true)
	})
}

func TestALeaderThatIsCutOffStopsBeforeAnotherStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lease fakeLease
		first, second := lease.join(t, "first", false), lease.join(t, "second", false)
		first.cutOff.Store(true)
		second.expect(t, defaultTiming.lease+2*nextLook, true, true)
		first.cutOff.Store(false)
		first.expect(t, time.Minute, false, true)
	})
}

func TestWaitsForTheServerAndOutlivesAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := new(fakeLease).join(t, "only", true)
		for _, ready := range []bool{false, true} {
			r.cutOff.Store(true)
			r.expect(t, time.Hour, false, ready)
			r.cutOff.Store(false)
			r.expect(t, nextLook, true, true)
		}
	})
}

func TestStopsAtOnceWhenAnotherHoldsTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lease fakeLease
		r := lease.join(t, "first", false)
		lease.mu.Lock()
		lease.record.HolderIdentity = "second"
		lease.version++
		lease.mu.Unlock()
		r.expect(t, defaultTiming.retry, false, true)
	})
}
