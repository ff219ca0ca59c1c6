package actors

import (
	"context"
	"sync"

	"github.com/asynkron/protoactor-go/actor"
	"google.golang.org/protobuf/proto"

	"dormouse/proto/node"
)

// vmActor is a VM's address in the cluster, for as long as one activation lasts.
type vmActor struct {
	*activation
	calls   sync.Map // the cancel function of each call in progress, by its sender
	stopped bool
}

func vmProps(a *activation) *actor.Props {
	v := &vmActor{activation: a}
	return actor.PropsFromProducer(func() actor.Actor { return v }, actor.WithMailbox(actor.Unbounded(v)))
}

// Receive implements actor.Actor. It never blocks: a call may wait for a guest or a commit, so each gets a goroutine.
func (v *vmActor) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *actor.Started:
		self := ctx.Self()
		go func() {
			v.live()
			v.node.cluster.ActorSystem.Root.Stop(self)
		}()
	case *actor.Stopped:
		v.stopped = true
		v.node.residents.remove(v.activation)
		close(v.gone)
	case *node.Call:
		v.start(message, ctx.Sender())
	case *node.Cancel:
		if cancel, ok := v.calls.Load(ctx.Sender().GetId()); ok {
			cancel.(context.CancelFunc)()
		}
	}
}

func (v *vmActor) start(call *node.Call, sender *actor.PID) {
	ctx, cancel := context.WithCancel(context.Background())
	v.calls.Store(sender.GetId(), cancel)
	go func() {
		defer v.calls.Delete(sender.GetId())
		defer cancel()
		var response proto.Message
		request, err := call.GetRequest().UnmarshalNew()
		if err == nil {
			response, err = v.take(ctx, request)
		}
		v.node.link.reply(sender, response, err)
	}()
}

// MessageReceived implements actor.MailboxMiddleware. protoactor drops what is left in a stopped actor's mailbox
// without a word, and those callers would wait out their timeout before they looked for the VM elsewhere.
func (v *vmActor) MessageReceived(envelope any) {
	if _, message, sender := actor.UnwrapEnvelope(envelope); v.stopped {
		if _, isCall := message.(*node.Call); isCall {
			v.node.link.reply(sender, nil, errMoved)
		}
	}
}

// MailboxStarted implements actor.MailboxMiddleware.
func (*vmActor) MailboxStarted() {}

// MessagePosted implements actor.MailboxMiddleware.
func (*vmActor) MessagePosted(any) {}

// MailboxEmpty implements actor.MailboxMiddleware.
func (*vmActor) MailboxEmpty() {}
