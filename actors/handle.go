package actors

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"dormouse/actors/store"
	"dormouse/proto/node"
	"dormouse/vm"
)

// readTimeout bounds a read of the store, whose connection can die without a word.
const readTimeout = 5 * time.Second

// handle is a session.Caller for one VM. It goes by the ID, so a stream never passes to a VM that took the name.
type handle struct {
	node *Node
	id   string
	pid  atomic.Pointer[actor.PID] // where the VM last was
}

// open resolves a name or an ID. That takes no SQL if the VM is awake here.
func (n *Node) open(ctx context.Context, ref string) (*handle, error) {
	if a := n.residents.lookup(ref); a != nil && a.lease.check() == nil {
		return &handle{node: n, id: a.id}, nil
	}
	record, err := n.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	h := &handle{node: n, id: record.ID}
	if record.Holder.ID != "" {
		h.pid.Store(holderOf(record))
	}
	return h, nil
}

func (n *Node) find(ctx context.Context, ref string) (*store.VM, error) {
	return retry(ctx, n, func() (*store.VM, error) { return n.directory.find(ctx, ref) })
}

// Call implements session.Caller. Every call into a machine is safe to repeat, which is all that a lossy link needs.
func (h *handle) Call(ctx context.Context, request proto.Message) (proto.Message, error) {
	return retry(ctx, h.node, func() (proto.Message, error) {
		pid := h.pid.Load()
		if pid == nil && h.node.residents.lookup(h.id) == nil {
			var err error
			if pid, err = h.locate(ctx, request); err != nil {
				return nil, err
			} else if pid == nil {
				return vm.Asleep(), nil
			}
		}
		response, err := h.send(ctx, pid, request)
		if err != nil {
			pid = nil
		}
		h.pid.Store(pid)
		return response, err
	})
}

// locate finds or wakes the VM. It returns no PID if the request only waits for news, and the VM has slept on.
func (h *handle) locate(ctx context.Context, request proto.Message) (*actor.PID, error) {
	epoch, passive := vm.Passive(request)
	stirred, forget := h.node.stirs.expect(h.id) // before reading the record, so that no wake falls between
	defer forget()
	for waited := false; ; waited = true {
		record, err := h.node.directory.find(ctx, h.id)
		switch {
		case err != nil:
			return nil, err
		case !passive || record.Epoch != epoch:
			return h.node.directory.wake(ctx, record)
		case waited:
			return nil, nil
		case !pauseUntil(ctx, vm.Heartbeat, stirred):
			return nil, ctx.Err()
		}
	}
}

// send passes a request to the VM's activation. One on this node is called on the caller's goroutine: a machine
// takes concurrent calls, so a trip through the mailbox would only add two switches to every keystroke.
func (h *handle) send(ctx context.Context, pid *actor.PID, request proto.Message) (proto.Message, error) {
	if pid == nil || h.node.isHere(pid.Address) {
		if a := h.node.residents.lookup(h.id); a != nil {
			return a.take(ctx, request)
		}
		return nil, errMoved
	}
	packed, err := pack(request)
	if err != nil {
		return nil, err
	}
	return h.node.link.request(ctx, pid, &node.Call{Request: packed})
}

// manage has a request served by the VM's activation, or by asleep if there is none. It does not wake the VM.
func (h *handle) manage(ctx context.Context, request proto.Message, asleep func(*store.VM) (proto.Message, error)) (proto.Message, error) {
	var missed uint64 // the epoch of an activation that did not answer
	return retry(ctx, h.node, func() (proto.Message, error) {
		record, err := h.node.directory.find(ctx, h.id)
		if err != nil {
			return nil, err
		}
		if record.Holder.ID == "" {
			return asleep(record)
		}
		if record.Epoch == missed { // its holder may never have learnt that its claim went through
			_, _ = h.node.directory.wake(ctx, record) // the request will meet the same error
		}
		missed = record.Epoch
		return h.send(ctx, holderOf(record), request)
	})
}
