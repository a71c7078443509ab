package leader

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

type timing struct{ lease, renew, retry time.Duration }

// A standby looks at the Lease every retry, or up to 2.2 times that.
var defaultTiming = timing{lease: 15 * time.Second, renew: 10 * time.Second, retry: time.Second}

const releaseTimeout = 3 * time.Second

// An election campaigns again whenever a term ends. It is also the elector's lock,
// so that it sees each answer of the API server.
type election struct {
	resourcelock.Interface
	timing timing
	log    *slog.Logger
	// reached says that the Lease has been read or written at least once.
	reached atomic.Bool

	// Only the running elector uses these.
	resign   context.CancelFunc
	holding  bool
	obstacle string
}

// run calls lead for each term, with a context that ends when the term does.
func (e *election) run(ctx context.Context, lead func(context.Context) error) (err error) {
	for ctx.Err() == nil && err == nil {
		err = e.campaign(ctx, lead)
	}
	e.release()
	return err
}

// campaign returns after one term, once both lead and the elector have stopped.
func (e *election) campaign(ctx context.Context, lead func(context.Context) error) error {
	ctx, resign := context.WithCancel(ctx)
	defer resign()
	e.resign, e.holding = resign, false
	elected, stopped := make(chan context.Context, 1), make(chan struct{})
	elector, err := e.newElector(elected)
	if err != nil {
		return err
	}
	go func() {
		defer close(stopped)
		elector.Run(logr.NewContext(ctx, logr.Discard())) // it would log every failed try
	}()
	select {
	case term := <-elected:
		e.log.Info("leading", "identity", e.Identity())
		err = lead(logr.NewContextWithSlogLogger(term, e.log))
		e.log.Info("no longer leading")
	case <-stopped:
	}
	resign()
	<-stopped
	return err
}

// newElector does without ReleaseOnCancel, which gives the Lease up while the
// leader may still be writing, and prolongs a term whose renewal has failed.
func (e *election) newElector(elected chan<- context.Context) (*leaderelection.LeaderElector, error) {
	return leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: e, LeaseDuration: e.timing.lease, RenewDeadline: e.timing.renew, RetryPeriod: e.timing.retry,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { elected <- term },
			OnStoppedLeading: func() {},
			OnNewLeader: func(identity string) {
				if identity != "" && identity != e.Identity() {
					e.log.Info("standing by", "leader", identity)
				}
			},
		},
	})
}

// release lets a standby take over without waiting for the Lease to expire.
func (e *election) release() {
	if !e.reached.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	record, _, err := e.Interface.Get(ctx)
	if err == nil && record.HolderIdentity == e.Identity() {
		record.HolderIdentity = ""
		err = e.Interface.Update(ctx, *record)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		e.log.Warn("cannot release the Lease, so it will have to expire", "error", err)
	}
}

// Get ends the term as soon as another holds the Lease. The elector would go on until its deadline.
func (e *election) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := e.Interface.Get(ctx)
	switch {
	case apierrors.IsNotFound(err): // Create follows
	case err != nil:
		return nil, nil, e.note(ctx, err)
	case record.HolderIdentity != e.Identity():
		e.reached.Store(true)
		if e.holding {
			e.resign()
		}
	}
	return record, raw, err
}

func (e *election) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return e.note(ctx, e.Interface.Create(ctx, record))
}

func (e *election) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return e.note(ctx, e.Interface.Update(ctx, record))
}

// note takes the result of a write or a failed read, and logs each obstacle once.
func (e *election) note(ctx context.Context, err error) error {
	switch {
	case err == nil:
		e.holding, e.obstacle = true, ""
		e.reached.Store(true)
	case ctx.Err() != nil || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
	case cause(err) != e.obstacle:
		e.obstacle = cause(err)
		e.log.Warn("waiting for the API server to grant the Lease", "lease", e.Describe(), "error", err)
	}
	return err
}

// cause is the same for every failure to connect, whose texts have port numbers in them.
func cause(err error) string { return "reason: " + string(apierrors.ReasonForError(err)) }
