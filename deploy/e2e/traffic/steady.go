package traffic

import (
	"context"
	"fmt"
	"time"
)

// Steady repeats request in the background, about a hundred times a second,
// until ctx ends or stop is called. stop counts the failures, and gives the first.
func Steady(ctx context.Context, request func() error) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	result := make(chan error, 1)
	go func() { result <- repeat(ctx, request) }()
	return func() error {
		cancel()
		return <-result
	}
}

func repeat(ctx context.Context, request func() error) error {
	var sent, failed int
	var first error
	for ; sent == 0 || ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		sent++
		if err := request(); err != nil {
			if failed++; first == nil {
				first = err
			}
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d requests failed, first with: %w", failed, sent, first)
	}
	return nil
}
