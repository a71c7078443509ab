package election

import (
	"context"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	stepEvery      = 100 * time.Millisecond
	listEvery      = time.Second // at most
	requestTimeout = 2 * time.Second
)

// session follows the Leases. It is not an informer, which can be half a minute
// behind after an outage and does not say so: here a Lease that seems overdue is
// listed each second, which shows both that it is and that its holder could renew.
type session struct {
	*Election
	events    <-chan watch.Event // nil if our view is in doubt
	stopWatch func()
	listed    time.Time
	raced     atomic.Bool // a write met a change that the watch may never bring
	away      bool        // the last list failed
	warned    time.Time   // of a failure
}

// Run takes part in the election until ctx ends. Call Want first.
func (e *Election) Run(ctx context.Context) {
	s := &session{Election: e}
	defer s.doubt()
	ticker := time.NewTicker(stepEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case event := <-s.events:
			s.receive(event)
		case <-ticker.C:
			s.step(ctx)
		}
	}
}

func (s *session) step(ctx context.Context) {
	if time.Since(s.listed) >= listEvery && (s.raced.Swap(false) || s.events == nil || s.anyOverdue()) {
		s.doubt()
		s.listed = time.Now()
		err := s.listAndWatch(ctx)
		s.away = err != nil
		s.warn(ctx, err)
	}
	if s.events != nil {
		s.writeAll(ctx)
	}
}

// doubt stops all writing until the Leases have been listed again.
func (s *session) doubt() {
	if s.events != nil {
		s.stopWatch()
		s.events = nil
	}
}

func (s *session) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && time.Since(s.warned) >= time.Minute {
		s.warned = time.Now()
		s.log.Warn("cannot keep the Leases of on-link addresses", "error", err)
	}
}

func (e *Election) anyOverdue() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.seats {
		if s.holder != "" && time.Since(s.since) >= overdueAfter {
			return true
		}
	}
	return false
}

func (s *session) listAndWatch(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	// Not a deadline, which would also end the watch.
	defer time.AfterFunc(requestTimeout, func() { cancel(context.DeadlineExceeded) }).Stop()
	options := metav1.ListOptions{LabelSelector: managedLabel + "=" + ourValue}
	list, err := s.leases.List(ctx, options)
	if err != nil {
		cancel(nil)
		return err
	}
	s.replace(list.Items)
	options.ResourceVersion = list.ResourceVersion
	watcher, err := s.leases.Watch(ctx, options)
	if err != nil {
		cancel(nil)
		return err
	}
	s.events, s.stopWatch = watcher.ResultChan(), func() { watcher.Stop(); cancel(nil) }
	return nil
}

func (s *session) replace(leases []coordinationv1.Lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	exists := map[string]bool{}
	for _, lease := range leases {
		exists[lease.Name] = true
		s.observe(lease.Name, &lease)
	}
	for name, seat := range s.seats {
		if !exists[name] {
			s.observe(name, nil)
		}
		if s.away {
			seat.since = time.Now() // the time in which nobody could renew does not count
		}
	}
}

func (s *session) receive(event watch.Event) {
	lease, ok := event.Object.(*coordinationv1.Lease)
	if !ok { // the watch has ended or failed
		s.doubt()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if event.Type == watch.Deleted {
		s.observe(lease.Name, nil)
	} else {
		s.observe(lease.Name, lease)
	}
}
