package vm

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"dormouse/proto/api"
	"dormouse/vm/blob"
	"dormouse/vm/kernel"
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
	turn chan struct{}             // held from a capture to the end of its commit
	root atomic.Pointer[blob.Hash] // nil until this activation has committed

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
		go func() {
			_ = m.inTurn(m.k.Context(), m.commitChanges) // the kernel tells those who wait, and asks again
		}()
	}
}

// durable waits until all that has happened is in the store.
func (m *Machine) durable(ctx context.Context) error {
	var mark uint64
	return m.k.Do(ctx, func(w *kernel.Waiter) error { return m.k.Sync(w, &mark) })
}

// inTurn runs f when no other capture is under way. A caller that gives up does
// not cut it short, since others may be waiting for the same commit.
func (m *Machine) inTurn(ctx context.Context, f func() error) error {
	select {
	case m.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			<-m.turn
			done <- err
		}()
		defer m.k.Contain(&err)
		err = f()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Checkpoint commits the VM as it is now, and returns the root.
func (m *Machine) Checkpoint(ctx context.Context) (blob.Hash, error) {
	if err := m.inTurn(ctx, m.commitChanges); err != nil {
		return blob.Hash{}, err
	}
	return *m.root.Load(), nil
}

func (m *Machine) commitChanges() error {
	var dirty bool
	m.k.Inspect(func() {
		if _, dirty = m.k.Changes(); !dirty {
			m.requested = false
		}
	})
	if !dirty && m.root.Load() != nil {
		return nil
	}
	return m.commit(false)
}

// Sleep commits the VM's last moment and frees it. If that fails, the VM carries on.
func (m *Machine) Sleep(ctx context.Context) error {
	return m.inTurn(ctx, func() error {
		if m.slept {
			return nil
		}
		if err := m.commit(true); err != nil {
			m.k.Thaw()
			return err
		}
		m.k.Inspect(func() { m.slept = true })
		m.Close()
		return nil
	})
}

func (m *Machine) commit(final bool) error {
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
		err = m.config.Store.Commit(m.k.Context(), &Checkpoint{batch.Root, batch.Blobs, c.Packages, timeOf(wakeAt), usage})
	}
	switch {
	case errors.Is(err, ErrFenced):
		m.k.Stop(err)
		return err
	case err == nil:
		m.root.Store(&batch.Root)
	case m.k.Context().Err() != nil:
		return ErrStopped
	}
	m.k.Committed(c, batch, err)
	return err
}

// Export writes a VM that has no store as one file.
func (m *Machine) Export(ctx context.Context, w io.Writer) (err error) {
	defer m.k.Contain(&err)
	var batch *blob.Batch
	err = m.inTurn(ctx, func() error {
		_, root, err := m.capture(false, func(*kernel.Capture) {})
		if err == nil {
			batch = blob.Seal(root)
		}
		return err
	})
	if err != nil {
		return err
	}
	fresh := new(blob.Memory)
	for _, b := range batch.Blobs {
		_ = fresh.Put(b) // it cannot fail
	}
	return blob.Export(ctx, w, blob.Sources{fresh, m.config.Blobs, m.host.image}, batch.Root)
}
