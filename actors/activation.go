package actors

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/actors/store"
	"dormouse/proto/api"
	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/status"
)

// setback is how long a VM that crashed, or could not be loaded, waits before it is woken unasked.
const setback = 5 * time.Second

// activation is one epoch of the VM on this node, from its claim to its release.
type activation struct {
	node  *Node
	id    string
	lease *lease
	claim func(context.Context) (*store.VM, error)

	loaded  chan struct{} // closed once machine or failure is set
	machine *vm.Machine
	failure error
	bug     chan error    // has room for the first panic
	gone    chan struct{} // closed once the VM can be activated again

	record  atomic.Pointer[store.VM] // as claimed, but for its name and settings, which are current
	saved   atomic.Pointer[saved]
	editing sync.Mutex   // orders updates
	dozing  sync.RWMutex // read-locked by each batch of a transfer: see doze
}

// saved is what the store knows of the VM's last checkpoint.
type saved struct {
	usage  *api.Usage
	wakeAt time.Time
}

// live is the activation's whole life.
func (a *activation) live() {
	n, start := a.node, time.Now()
	a.failure = a.load(a.lease.ended)
	close(a.loaded)
	if a.failure != nil {
		if a.record.Load() != nil || codeOf(a.failure) == status.Unavailable && !errors.Is(a.failure, store.ErrMoved) {
			a.release(true) // a claim whose answer was lost may have gone through
		}
		return
	}
	n.metrics.activations.Observe(time.Since(start).Seconds())
	if a.record.Load().Epoch > 1 {
		n.stirred(a.id)
	}
	crash := a.runUntilStopped()
	if crash != nil {
		n.log.Error("a VM crashed, and will return from its last checkpoint", "vm", a.id, "error", crash)
		n.metrics.crashes.Inc()
	}
	a.release(crash != nil)
}

func (a *activation) load(ctx context.Context) (err error) {
	defer a.contain(&err)
	n := a.node
	record, err := a.claim(ctx)
	if err != nil {
		return err
	}
	a.saved.Store(&saved{record.Usage, record.WakeAt})
	a.record.Store(record)
	config := vm.Config{
		ID: a.id, Name: record.Name, Epoch: record.Epoch, Store: (*checkpoints)(a), Evictable: true,
		Limits: n.limitsOf(record), AllowedHosts: record.Settings.GetAllowedHosts(),
	}
	if record.Root == (blob.Hash{}) {
		a.machine, err = n.config.Host.Boot(config)
	} else if a.machine, err = n.config.Host.Restore(ctx, config, record.Root); err != nil {
		err = fmt.Errorf("loading VM %q: %w", record.Name, err)
	}
	switch {
	case err == nil:
		n.residents.setName(a, record.Name)
	case ctx.Err() != nil:
		return errMoved
	}
	return err
}

// runUntilStopped puts the VM to sleep once it has been idle for long enough, and discards it if the lease ends.
// It returns an error only if the VM crashed.
func (a *activation) runUntilStopped() (crash error) {
	defer a.contain(&crash)
	defer a.machine.Close()
	idleTime := a.node.config.IdleTime
	var check <-chan time.Time
	for wait := idleTime; ; {
		if idleTime > 0 {
			check = time.After(wait)
		}
		select {
		case <-a.machine.Done():
			if a.crashed() {
				return a.machine.Err()
			}
			return nil
		case err := <-a.bug:
			return err
		case <-a.lease.ended.Done():
			return nil
		case <-check:
		}
		wait = idleTime
		if since := a.machine.Status().IdleSince; since.IsZero() {
			continue
		} else if idle := time.Since(since); idle < idleTime {
			wait -= idle
		} else if err := a.doze(a.lease.ended, "idle"); err != nil {
			wait = max(wait, time.Second)
		}
	}
}

// take is serve, for a request that nothing else guards against a panic.
func (a *activation) take(ctx context.Context, request proto.Message) (_ proto.Message, err error) {
	defer a.contain(&err)
	return a.serve(ctx, request)
}

// sleep commits and stops the machine. The activation ends soon after.
func (a *activation) sleep(ctx context.Context, reason string) error {
	err := a.machine.Sleep(ctx)
	if err == nil {
		a.node.metrics.sleeps.WithLabelValues(reason).Inc()
	}
	return err
}

// doze is sleep, unless the VM has found work. A transfer that began meanwhile would be cut short, so it is made to wait.
func (a *activation) doze(ctx context.Context, reason string) error {
	if !a.dozing.TryLock() {
		return nil
	}
	defer a.dozing.Unlock()
	if a.machine.Status().IdleSince.IsZero() {
		return nil
	}
	return a.sleep(ctx, reason)
}

func (a *activation) crashed() bool {
	err := a.machine.Err()
	return err != nil && !errors.Is(err, vm.ErrFenced)
}

// release gives the VM up. Until the store has heard, no other node can run it, so it tries for as long as it takes.
func (a *activation) release(failed bool) {
	n, ctx := a.node, a.lease.ended
	for ctx.Err() == nil {
		err := a.releaseOnce(ctx, failed)
		if err == nil {
			return
		}
		pause(ctx, n.config.Lease/beatsPerLease)
	}
}

func (a *activation) releaseOnce(ctx context.Context, failed bool) (err error) {
	defer a.contain(&err)
	n := a.node
	if a.saved.Load() == nil {
		record, err := n.store.Find(ctx, a.id)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		a.saved.Store(&saved{record.Usage, record.WakeAt})
	}
	wakeAt := a.saved.Load().wakeAt
	if soonest := time.Now().Add(setback); failed && !wakeAt.IsZero() && wakeAt.Before(soonest) {
		wakeAt = soonest
	}
	err = n.store.Release(ctx, a.id, a.lease.id, wakeAt)
	if err == nil && !wakeAt.IsZero() {
		nudge(n.alarmsChanged)
	}
	return err
}
