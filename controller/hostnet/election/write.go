package election

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const concurrentWrites = 16

func (s *session) writeAll(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(concurrentWrites)
	for _, w := range s.plan() {
		group.Go(func() error {
			started := time.Now()
			stored, err := s.send(limited, w)
			s.record(w.lease.Name, started, stored, err)
			if lostRace(err) {
				s.raced.Store(true)
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		s.doubt()
		s.warn(ctx, err)
	}
}

// plan returns the writes that are due, and forgets the seats that are done with.
func (e *Election) plan() (writes []*write) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, s := range e.seats {
		if !s.wanted && s.lease == nil {
			delete(e.seats, name)
		} else if w := e.due(s); w != nil && !e.resigned {
			writes = append(writes, w)
		}
	}
	return writes
}

func (e *Election) send(ctx context.Context, w *write) (*coordinationv1.Lease, error) {
	switch {
	case w.remove:
		return nil, e.leases.Delete(ctx, w.lease.Name, *metav1.NewRVDeletionPrecondition(w.lease.ResourceVersion))
	case w.create:
		return e.leases.Create(ctx, w.lease, metav1.CreateOptions{})
	}
	return e.leases.Update(ctx, w.lease, metav1.UpdateOptions{})
}

func (e *Election) record(name string, started time.Time, stored *coordinationv1.Lease, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.seat(name)
	if err != nil {
		s.blocked = s.blocked || !lostRace(err)
		return
	}
	e.observe(name, stored)
	if before := e.standing(s); stored != nil && s.holder == e.node {
		s.renewed = started
		if before != Confirmed {
			e.changed()
		}
	}
}

func lostRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}
