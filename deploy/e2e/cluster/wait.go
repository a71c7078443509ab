package cluster

import (
	"context"
	"fmt"
	"time"
)

// Patience only bounds a failure. It covers an informer's longest back-off,
// which is a minute.
const Patience = 2 * time.Minute

// Await repeats check until it passes. After [Patience] it gives the last failure.
func Await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, Patience, fmt.Errorf("after %v", Patience))
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// inOrder stops at the first step that fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
