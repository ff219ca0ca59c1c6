package actors

import (
	"context"
	"sync"
	"time"
)

// tasks are background loops that stop together.
type tasks struct {
	node   *Node
	ctx    context.Context
	cancel context.CancelFunc
	group  sync.WaitGroup
}

func newTasks(n *Node) *tasks {
	t := &tasks{node: n}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

// start runs a loop, which returns only when its context ends. After a panic it is started again.
func (t *tasks) start(loop func(context.Context)) {
	run := func() {
		defer t.node.survive()
		loop(t.ctx)
	}
	t.group.Go(func() {
		for run(); pause(t.ctx, time.Second); {
			run()
		}
	})
}

func (t *tasks) stop() {
	t.cancel()
	t.group.Wait()
}

// pause waits for a time, and reports whether the context is still alive.
func pause(ctx context.Context, d time.Duration) bool { return pauseUntil(ctx, d, nil) }

// pauseUntil is a pause that an event cuts short.
func pauseUntil(ctx context.Context, d time.Duration, event <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-event:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// nudge leaves one event on a channel with room for one.
func nudge(event chan<- struct{}) {
	select {
	case event <- struct{}{}:
	default:
	}
}

// await waits for a channel to close, or fails when the context ends.
func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
