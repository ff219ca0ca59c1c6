package actors

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"dormouse/actors/store"
	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/proto/node"
	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/status"
)

// setback is how long a VM that crashed, or could not be loaded, waits before it is woken unasked.
const setback = 5 * time.Second

// activation is a VM's actor: one epoch of the VM on this node, from its claim to its release.
type activation struct {
	node  *Node
	id    string
	lease *lease
	claim func(context.Context) (*store.VM, error)

	loaded  chan struct{} // closed once machine or failure is set
	machine *vm.Machine
	failure error
	gone    chan struct{} // closed once the VM can be activated again

	record    atomic.Pointer[store.VM]  // as claimed, but for its name and settings, which are current
	wakeAt    atomic.Pointer[time.Time] // as last committed
	editing   sync.Mutex                // orders updates
	forwarded sync.Map                  // each call from another node, by its sender, and its cancel function
}

// Receive implements actor.Actor. It never blocks: a call may wait for a guest or a commit, so each gets a goroutine.
func (a *activation) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *actor.Started:
		self := ctx.Self()
		go func() {
			a.live()
			// Poison, not Stop, so that the calls in the mailbox are told to look elsewhere.
			_ = a.node.cluster.ActorSystem.Root.PoisonFuture(self).Wait()
			a.node.residents.remove(a)
			close(a.gone)
		}()
	case *node.Call:
		sender := ctx.Sender()
		call, cancel := context.WithCancel(context.Background())
		a.forwarded.Store(sender.GetId(), cancel)
		go func() {
			defer a.forwarded.Delete(sender.GetId())
			defer cancel()
			request, err := message.GetRequest().UnmarshalNew()
			var response proto.Message
			if err == nil {
				response, err = a.serve(call, request)
			}
			a.node.link.reply(sender, response, err)
		}()
	case *node.Cancel:
		if cancel, ok := a.forwarded.Load(ctx.Sender().GetId()); ok {
			cancel.(context.CancelFunc)()
		}
	}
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
	a.runUntilStopped()
	crashed := a.crashed()
	if crashed {
		n.log.Error("a VM crashed, and will return from its last checkpoint", "vm", a.id, "error", a.machine.Err())
		n.metrics.crashes.Inc()
	}
	a.release(crashed)
}

func (a *activation) load(ctx context.Context) error {
	n := a.node
	record, err := a.claim(ctx)
	if err != nil {
		return err
	}
	a.wakeAt.Store(&record.WakeAt)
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
func (a *activation) runUntilStopped() {
	defer a.machine.Close()
	idleTime := a.node.config.IdleTime
	var check <-chan time.Time
	for wait := idleTime; ; {
		if idleTime > 0 {
			check = time.After(wait)
		}
		select {
		case <-a.machine.Done():
			return
		case <-a.lease.ended.Done():
			return
		case <-check:
		}
		wait = idleTime
		if since := a.machine.Status().IdleSince; since.IsZero() {
			continue
		} else if idle := time.Since(since); idle < idleTime {
			wait -= idle
		} else if err := a.sleep(a.lease.ended, "idle"); err != nil {
			wait = max(wait, time.Second)
		}
	}
}

// sleep commits and stops the machine. The activation ends soon after.
func (a *activation) sleep(ctx context.Context, reason string) error {
	err := a.machine.Sleep(ctx)
	if err == nil {
		a.node.metrics.sleeps.WithLabelValues(reason).Inc()
	}
	return err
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

func (a *activation) releaseOnce(ctx context.Context, failed bool) error {
	n := a.node
	if a.wakeAt.Load() == nil {
		record, err := n.store.Find(ctx, a.id)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		a.wakeAt.Store(&record.WakeAt)
	}
	wakeAt := *a.wakeAt.Load()
	if !failed {
		wakeAt = a.machine.Status().WakeAt
	} else if soonest := time.Now().Add(setback); !wakeAt.IsZero() && wakeAt.Before(soonest) {
		wakeAt = soonest
	}
	err := n.store.Release(ctx, a.id, a.lease.id, wakeAt)
	if err == nil && !wakeAt.IsZero() {
		nudge(n.alarmsChanged)
	}
	return err
}

// serve answers a request from any node. Nothing is acknowledged unless the lease held both before and after.
func (a *activation) serve(ctx context.Context, request proto.Message) (proto.Message, error) {
	if err := a.ready(ctx); err != nil {
		switch request.(type) {
		case *api.DeleteVMRequest, *api.UpdateVMRequest, *api.SleepVMRequest:
			if errors.Is(err, a.failure) { // these need no machine, once the VM is released
				err = errMoved
			}
		}
		return nil, err
	}
	response, err := a.dispatch(ctx, request)
	if lapse := a.lease.check(); lapse != nil {
		return nil, lapse
	}
	if !errors.Is(err, vm.ErrStopped) && !errors.Is(err, vm.ErrFenced) {
		return response, err
	}
	pauseUntil(ctx, time.Second, a.gone)
	// A shell's reader carries on from the checkpoint. Any other call may be what caused the crash.
	if _, reading := request.(*machine.ReadShell); a.crashed() && !reading {
		cause, _, _ := strings.Cut(a.machine.Err().Error(), "\n") // the log has the stack
		return nil, status.Errorf(status.Internal, "the VM crashed, and is back at its last checkpoint: %s", cause)
	}
	return nil, errMoved
}

// ready waits until the VM is loaded, and returns an error unless it may be served.
func (a *activation) ready(ctx context.Context) error {
	if err := await(ctx, a.loaded); err != nil {
		return err
	}
	if err := a.lease.check(); err != nil {
		return err
	}
	return a.failure
}

func (a *activation) dispatch(ctx context.Context, request proto.Message) (proto.Message, error) {
	switch request := request.(type) {
	case *api.GetVMRequest:
		return a.describe(), nil
	case *api.UpdateVMRequest:
		return a.edit(ctx, func() (proto.Message, error) { return a.update(request) })
	case *api.DeleteVMRequest:
		return a.edit(ctx, a.delete)
	case *api.SleepVMRequest:
		if err := a.sleep(ctx, "asked"); err != nil {
			return nil, err
		}
		pauseUntil(ctx, readTimeout, a.gone)
		description := a.describe()
		description.State, description.Node = api.VMState_VM_STATE_ASLEEP, ""
		return description, nil
	case *node.Checkpoint:
		_, err := a.machine.Checkpoint(ctx)
		return request, err
	case *machine.ReadFiles, *machine.WriteFiles: // a transfer lives in one activation's memory
		response, err := a.machine.Call(ctx, request)
		if err != nil {
			return nil, final{err}
		}
		return response, nil
	default:
		return a.machine.Call(ctx, request)
	}
}

// describe is Node.describe with the machine's present usage.
func (a *activation) describe() *api.VM {
	description := a.node.describe(a.record.Load())
	description.Usage = a.machine.Status().Usage
	return description
}

// edit changes the VM's record. The activation must learn the outcome even if the caller does not, so the change
// is repeated in the background until the store has answered one way or the other.
func (a *activation) edit(ctx context.Context, change func() (proto.Message, error)) (proto.Message, error) {
	var (
		response proto.Message
		err      error
		done     = make(chan struct{})
	)
	go func() {
		defer close(done)
		a.editing.Lock()
		defer a.editing.Unlock()
		for {
			response, err = change()
			if status.CodeOf(err) != status.Unavailable || !pause(a.lease.ended, a.node.config.Lease/beatsPerLease) {
				return
			}
		}
	}()
	select {
	case <-done:
		return response, err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(readTimeout):
		return nil, status.Errorf(status.Unavailable, "the store does not answer")
	}
}

func (a *activation) delete() (proto.Message, error) {
	err := a.node.remove(a.lease.ended, a.id, a.lease.id)
	if err == nil || errors.Is(err, store.ErrMoved) { // either way it is ours no longer
		a.machine.Close()
		<-a.gone
	}
	return &api.DeleteVMResponse{}, err
}

func (a *activation) update(request *api.UpdateVMRequest) (*api.VM, error) {
	n := a.node
	n.residents.setName(a, "") // until the outcome is known, only the store can say what it is called
	record, err := n.update(a.lease.ended, a.id, a.lease.id, request)
	if err == nil {
		a.record.Store(record)
		a.machine.SetLimits(n.limitsOf(record))
		a.machine.SetAllowedHosts(record.Settings.GetAllowedHosts())
	}
	if codeOf(err) != status.Unavailable {
		n.residents.setName(a, a.record.Load().Name)
	}
	return a.describe(), err
}
