package kernel

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"dormouse/vm/blob"
	"dormouse/vm/linux"
)

// A wait is the error of an operation that must be run again. Waits, errnos and
// *blob.Missing are on every call's path, so they are compared and never unwrapped.
type wait struct{ why string }

func (w *wait) Error() string { return w.why }

var (
	// errBlocked waits for an event, or for a signal's handler to cut it short.
	errBlocked error = &wait{"blocked"}
	// errBusy waits for the host, which guests must not be able to tell.
	errBusy error = &wait{"waiting for the host"}
	// errCompiling is an errBusy that may last for seconds.
	errCompiling error = &wait{"waiting for the compiler"}
	// errAgain has let go of the lock, or ought to, and waits for nothing.
	errAgain error = &wait{"to be continued"}
	// errUnwind needs the guest off the host's stack first.
	errUnwind error = &wait{"to be continued once unwound"}
)

func isWaiting(err error) bool {
	_, ok := err.(*wait) //nolint:errorlint // see wait
	return ok
}

// isErrno tells an answer for the guest from a wait or a missing blob.
func isErrno(err error) bool {
	_, ok := err.(linux.Errno) //nolint:errorlint // see wait
	return ok
}

// A Queue is an event that can be waited for. Its zero value is ready.
type Queue struct{ waiters []*Waiter }

// Wake makes every waiter run its operation again.
func (q *Queue) Wake() {
	for _, w := range q.waiters {
		w.poke()
	}
}

// A Waiter is a process, or a caller of Do, seen as something that can sleep.
// It holds nothing that a checkpoint needs: running the operation again
// rebuilds it.
type Waiter struct {
	k      *Kernel
	wake   chan struct{}
	queues []*Queue
	until  int64
	timer  *time.Timer
	task   *task
}

// On asks to be woken by some queues, and returns the error that says so.
func (w *Waiter) On(queues ...*Queue) error {
	for _, q := range queues {
		w.watch(q)
	}
	return errBlocked
}

// Until asks to be woken at a time on the VM's clock, at the latest.
func (w *Waiter) Until(when int64) { w.until = Earliest(w.until, when) }

// Yield returns the error that lets others have the lock before going on.
func (w *Waiter) Yield() error { return errAgain }

func (w *Waiter) watch(q *Queue) {
	if w.wake == nil {
		w.wake = make(chan struct{}, 1)
	}
	if !slices.Contains(q.waiters, w) {
		q.waiters, w.queues = append(q.waiters, w), append(w.queues, q)
	}
}

func (w *Waiter) poke() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// sleep lets go of the lock until something that the waiter asked for happens,
// or it is poked, or the kernel stops.
func (w *Waiter) sleep(canceled <-chan struct{}) {
	var due <-chan time.Time
	if w.until != 0 {
		if delay := time.Duration(w.until - w.k.Now()); w.timer == nil {
			w.timer = time.NewTimer(delay)
		} else {
			w.timer.Reset(delay)
		}
		due = w.timer.C
	}
	w.k.mu.Unlock()
	select {
	case <-w.wake:
	case <-due:
	case <-canceled:
	case <-w.k.ctx.Done():
	}
	w.k.mu.Lock()
	w.leave()
}

// leave withdraws what the last attempt asked for.
func (w *Waiter) leave() {
	for _, q := range w.queues {
		i := slices.Index(q.waiters, w)
		q.waiters = slices.Delete(q.waiters, i, i+1)
	}
	clear(w.queues)
	w.queues, w.until = w.queues[:0], 0
}

// finish ends an operation.
func (w *Waiter) finish() {
	w.leave()
	if w.task != nil {
		w.task.cancel()
		w.task = nil
	}
}

// A task is slow work that is done outside the lock on a waiter's behalf.
type task struct {
	cancel   context.CancelFunc
	done     bool
	err      error
	finished Queue
}

// background starts work that the operation cannot go on without, and returns
// errBusy. The work must leave its result where the next attempt will find it;
// if it fails, the next call of background returns its error.
func (w *Waiter) background(work func(context.Context) error) error {
	if t := w.task; t != nil && !t.done {
		w.watch(&t.finished)
		return errBusy
	} else if w.task = nil; t != nil && t.err != nil {
		return t.err
	}
	ctx, cancel := context.WithCancel(w.k.ctx)
	t := &task{cancel: cancel}
	w.task = t
	w.watch(&t.finished)
	go func() {
		defer cancel()
		defer w.k.Contain(nil)
		err := work(ctx)
		w.k.Inspect(func() {
			t.done, t.err = true, err
			t.finished.Wake()
			w.k.account()
		})
	}()
	return errBusy
}

// load turns an error that asks for a blob into a wait for it.
func (w *Waiter) load(err error) error {
	missing, ok := err.(*blob.Missing) //nolint:errorlint // see wait
	if !ok {
		return err
	}
	return w.background(func(ctx context.Context) error {
		iter.Iterator[*blob.Ref]{MaxGoroutines: 4}.ForEach(missing.Ahead, func(ref **blob.Ref) {
			_, _ = w.k.blobs.Load(ctx, *ref) // what fails now will fail again when it is needed
		})
		_, err := w.k.fetch(ctx, missing.Ref)
		return err
	})
}

// fetch loads a blob into a cache, outside the lock.
func (k *Kernel) fetch(ctx context.Context, ref *blob.Ref) (*blob.Body, error) {
	if body, err := ref.Body(); err == nil {
		return body, nil
	}
	cache := k.blobs
	if k.host.image.Owns(ref) {
		cache = k.host.blobs
	}
	return persist(ctx, ref, cache.Load)
}

// fetchOnce is fetch for a blob that will not be wanted again.
func (k *Kernel) fetchOnce(ctx context.Context, ref *blob.Ref) (*blob.Body, error) {
	return persist(ctx, ref, k.blobs.Read)
}

// persist outlasts a store that is down, since a guest could do nothing with the error.
func persist(ctx context.Context, ref *blob.Ref, load func(context.Context, *blob.Ref) (*blob.Body, error)) (*blob.Body, error) {
	for {
		body, err := load(ctx, ref)
		if err == nil || errors.Is(err, blob.ErrCorrupt) || errors.Is(err, blob.ErrNotFound) {
			return body, err
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), err)
		case <-time.After(250 * time.Millisecond):
		}
	}
}
