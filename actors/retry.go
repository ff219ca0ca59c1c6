package actors

import (
	"context"
	"time"

	"dormouse/vm/status"
)

// retry repeats an attempt while it fails with Unavailable, for long enough to see a dead node's VMs move.
// A node that has lost its own lease gives up soon, so that the client hears why and can try another.
func retry[T any](ctx context.Context, n *Node, attempt func() (T, error)) (T, error) {
	var first time.Time
	for failures := 0; ; failures++ {
		result, err := attempt()
		if err == nil || codeOf(err) != status.Unavailable || isFinal(err) {
			return result, err
		}
		n.metrics.retries.Inc()
		patience := max(10*time.Second, 3*n.config.Lease)
		if n.Ready() != nil {
			patience = time.Second
		}
		if failures == 0 {
			first = time.Now()
			continue
		}
		// An attempt may be a long poll, so time alone does not show that the call is stuck.
		if failures >= 3 && time.Since(first) > patience {
			return result, err
		}
		if !pause(ctx, time.Millisecond<<min(failures, 7)) {
			return result, status.Errorf(status.CodeOf(ctx.Err()), "%v: %v", ctx.Err(), err)
		}
	}
}

// persist is retry for an attempt with no result.
func persist(ctx context.Context, n *Node, attempt func() error) error {
	_, err := retry(ctx, n, func() (struct{}, error) { return struct{}{}, attempt() })
	return err
}
