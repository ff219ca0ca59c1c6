package vm

import (
	"context"
	"errors"
	"io"
	"time"

	"dormouse/proto/api"
	"dormouse/vm/blob"
	"dormouse/vm/kernel"
	"dormouse/vm/status"
)

// A VM is committed once a whole tick has passed with no change, which is within
// a second of going quiet, or else after maxAge, which leaves the commit itself
// more than a second of the five that are promised.
const (
	commitTick = 400 * time.Millisecond
	maxAge     = 3500 * time.Millisecond
)

// ErrFenced is what a Store says to an activation that has been superseded.
var ErrFenced = errors.New("a later activation holds this VM")

// A Store keeps one VM's checkpoints.
type Store interface {
	blob.Source
	// Commit stores the blobs and makes the root the VM's, all or nothing. After
	// a failure the machine tries again, unless the error wraps ErrFenced.
	Commit(context.Context, *Checkpoint) error
}

// A Checkpoint is what one commit adds to a store.
type Checkpoint struct {
	Root blob.Hash
	// Blobs are new since the last commit, children first, though the store may
	// have some already. All else that they refer to is reachable from the VM's
	// previous root or from Packages.
	Blobs []blob.Blob
	// Packages are in the image, from which the store copies any that it lacks.
	Packages []blob.Hash
	// WakeAt is when to activate the VM unasked: zero for never, and in the past
	// if it is computing.
	WakeAt time.Time
	Usage  *api.Usage
}

type committer struct {
	turn chan struct{} // held from a capture to the end of its commit
	root *blob.Hash    // guarded by turn; nil until this activation has committed

	requested bool
	slept     bool
	wakeAt    int64 // as of the latest capture
}

// scheduleCommit is called at the first change after a capture.
func (m *Machine) scheduleCommit() {
	seen, _ := m.k.Changes()
	due, captures := time.Now().Add(maxAge), m.k.Captures()
	var tick func()
	tick = func() {
		m.k.Inspect(func() {
			switch count, _ := m.k.Changes(); {
			case m.k.Captures() != captures || m.k.Context().Err() != nil:
			case count == seen || time.Now().After(due):
				m.commitSoon()
			default:
				seen = count
				time.AfterFunc(commitTick, tick)
			}
		})
	}
	time.AfterFunc(commitTick, tick)
}

// commitSoon starts a commit. All who ask before it captures the VM share it.
func (m *Machine) commitSoon() {
	if !m.requested {
		m.requested = true
		go m.Checkpoint(m.k.Context()) //nolint:errcheck // the kernel tells those who wait, and asks again
	}
}

// durable waits until all that has happened is in the store.
func (m *Machine) durable(ctx context.Context) error {
	var mark uint64
	return m.k.Do(ctx, func(w *kernel.Waiter) error { return m.k.Sync(w, &mark) })
}

func (m *Machine) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case m.turn <- struct{}{}:
		return func() { <-m.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Checkpoint commits the VM as it is now, and returns the root.
func (m *Machine) Checkpoint(ctx context.Context) (blob.Hash, error) {
	release, err := m.takeTurn(ctx)
	if err != nil {
		return blob.Hash{}, err
	}
	defer release()
	var dirty bool
	m.k.Inspect(func() {
		if _, dirty = m.k.Changes(); !dirty {
			m.requested = false
		}
	})
	if dirty || m.root == nil {
		if err := m.commit(ctx, false); err != nil {
			return blob.Hash{}, err
		}
	}
	return *m.root, nil
}

// Sleep commits the VM's last moment and frees it. If it fails, the VM carries on.
func (m *Machine) Sleep(ctx context.Context) error {
	release, err := m.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	if m.slept {
		return nil
	}
	if err := m.commit(ctx, true); err != nil {
		m.k.Thaw()
		return err
	}
	m.k.Inspect(func() { m.slept = true })
	m.Close()
	return nil
}

func (m *Machine) commit(ctx context.Context, final bool) error {
	var usage *api.Usage
	var wakeAt int64
	c, root, err := m.capture(final, func(c *kernel.Capture) {
		m.requested, m.wakeAt = false, c.WakeAt
		usage, wakeAt = m.usage(), m.withDeadlines(c.WakeAt)
	})
	if c == nil {
		return err
	}
	var batch *blob.Batch
	if err == nil {
		batch = blob.Seal(root)
		err = m.config.Store.Commit(ctx, &Checkpoint{batch.Root, batch.Blobs, c.Packages, timeOf(wakeAt), usage})
	}
	switch {
	case errors.Is(err, ErrFenced):
		m.k.Stop(err)
		return err
	case err != nil && ctx.Err() != nil:
		// Others who waited for this commit have not given up.
		m.k.Committed(c, batch, status.Errorf(status.Unavailable, "the commit was interrupted: %v", err))
		return err
	case err == nil:
		m.root = &batch.Root
	}
	m.k.Committed(c, batch, err)
	return err
}

// Export writes a VM that has no store as one file.
func (m *Machine) Export(ctx context.Context, w io.Writer) error {
	release, err := m.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	_, root, err := m.capture(false, func(*kernel.Capture) {})
	if err != nil {
		return err
	}
	batch, fresh := blob.Seal(root), new(blob.Memory)
	for _, b := range batch.Blobs {
		_ = fresh.Put(b) // it cannot fail
	}
	return blob.Export(ctx, w, blob.Sources{fresh, m.config.Blobs, m.host.image}, batch.Root)
}
