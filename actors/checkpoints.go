package actors

import (
	"context"
	"errors"
	"time"

	"dormouse/actors/store"
	"dormouse/vm"
	"dormouse/vm/blob"
)

// checkpoints is an activation as its machine sees it: a vm.Store.
type checkpoints activation

// Get implements vm.Store.
func (c *checkpoints) Get(ctx context.Context, hash blob.Hash) (_ []byte, err error) {
	defer (*activation)(c).contain(&err)
	return c.node.store.Get(ctx, hash)
}

// Commit implements vm.Store.
func (c *checkpoints) Commit(ctx context.Context, checkpoint *vm.Checkpoint) error {
	n, start := c.node, time.Now()
	err := c.commit(ctx, checkpoint)
	n.garbage.Store(true) // one that fails may have stored some blobs
	switch {
	case errors.Is(err, store.ErrMoved):
		return vm.ErrFenced
	case err != nil:
		n.metrics.commitFailures.Inc()
		n.complain("a commit failed", c.id, err)
		return err
	}
	c.saved.Store(&saved{checkpoint.Usage, checkpoint.WakeAt})
	n.metrics.commits.Observe(time.Since(start).Seconds())
	for _, b := range checkpoint.Blobs {
		n.metrics.committedBytes.Add(float64(len(b.Data)))
	}
	return nil
}

func (c *checkpoints) commit(ctx context.Context, checkpoint *vm.Checkpoint) (err error) {
	defer (*activation)(c).contain(&err)
	if err := c.lease.check(); err != nil {
		return err
	}
	for _, root := range checkpoint.Packages {
		if err := c.node.store.KeepPackage(ctx, root, c.node.config.Image); err != nil {
			return err
		}
	}
	return c.node.store.Commit(ctx, &store.Commit{
		VM: c.id, Holder: c.lease.id, Epoch: c.record.Load().Epoch,
		Root: checkpoint.Root, Blobs: checkpoint.Blobs, Usage: checkpoint.Usage, WakeAt: checkpoint.WakeAt,
	})
}
