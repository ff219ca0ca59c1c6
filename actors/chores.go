package actors

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"dormouse/actors/store"
)

// ringAlarms wakes the sleeping VMs whose timers are due, and those that were computing when their node stopped.
func (n *Node) ringAlarms(ctx context.Context) {
	// A lone node hears of every alarm that is set. It looks anyway, since the wall clock can jump.
	longest := 30 * time.Second
	if n.clustered() {
		longest = n.config.Lease / beatsPerLease
	}
	for wait := time.Duration(0); pauseUntil(ctx, wait, n.alarmsChanged); {
		wait = min(n.ringDue(ctx), longest)
	}
}

// ringDue wakes some of the VMs that are due, and returns how long to wait before looking again.
func (n *Node) ringDue(ctx context.Context) time.Duration {
	const afterFailure = time.Second
	read, cancel := context.WithTimeout(ctx, readTimeout)
	alarms, err := n.store.Alarms(read, 64)
	cancel()
	if err != nil {
		return afterFailure
	}
	var (
		group     errgroup.Group
		due, woke atomic.Bool
	)
	group.SetLimit(8)
	wait := time.Hour
	for _, record := range alarms {
		if until := time.Until(record.WakeAt); until > 0 {
			wait = until
			break
		}
		due.Store(true)
		group.Go(func() error {
			defer n.survive()
			if n.cluster.Get(record.ID, vmKind) != nil {
				woke.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	switch {
	case woke.Load():
		return 0
	case due.Load():
		return min(wait, afterFailure)
	default:
		return wait
	}
}

var collection = store.Collection{Spacing: 30 * time.Second, Grace: 15 * time.Second}

// collect deletes unreferenced blobs from time to time, but not while nothing changes.
func (n *Node) collect(ctx context.Context) {
	for plan := collection; pause(ctx, plan.Spacing); {
		if !n.garbage.Swap(false) {
			continue
		}
		start := time.Now()
		done, err := n.store.Collect(ctx, plan)
		n.metrics.collected.Add(float64(done.Deleted))
		if err == nil {
			plan.Spacing = spacingAfter(done, time.Since(start)-plan.Grace)
			continue
		}
		n.garbage.Store(true)
		if !errors.Is(err, store.ErrTooSoon) && ctx.Err() == nil {
			n.log.Warn("could not collect unreferenced blobs", "error", err)
		}
	}
}

// spacingAfter keeps the work on live blobs to a twentieth of the time. Deleting does not count, since waiting makes
// no less of it: under steady churn, each collection would put off the next for longer while the disk filled.
func spacingAfter(done store.Collected, took time.Duration) time.Duration {
	live := float64(done.Kept) / float64(max(done.Kept+done.Deleted, 1))
	return max(collection.Spacing, time.Duration(20*live*float64(took)))
}
