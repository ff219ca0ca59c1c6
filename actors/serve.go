package actors

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/actors/store"
	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/proto/node"
	"dormouse/vm"
	"dormouse/vm/status"
)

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
		return nil, errCrashed(a.machine.Err())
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
		record := *a.record.Load()
		record.Holder, record.Usage = store.Member{}, a.saved.Load().usage
		return a.node.describe(&record), nil
	case *node.Checkpoint:
		_, err := a.machine.Checkpoint(ctx)
		return request, err
	case *machine.ReadFiles, *machine.WriteFiles: // a transfer lives in one activation's memory
		a.dozing.RLock()
		defer a.dozing.RUnlock()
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
