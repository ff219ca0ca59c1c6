// Package session builds the API's calls and streams out of a machine's small,
// repeatable ones. Readers pull, so nothing queues but what a client has credit
// for, and a stream survives its VM sleeping or moving to another node.
//
// The server and the tab both serve their clients with it.
package session

import (
	"context"
	"crypto/rand"
	"log"
	mathrand "math/rand/v2"
	"runtime/debug"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm/status"
)

// A Caller reaches one VM: a *vm.Machine, or something that finds one. It may
// make a call more than once.
type Caller interface {
	Call(context.Context, proto.Message) (proto.Message, error)
}

// A Receiver is a client's side of a stream. It ends with io.EOF.
type Receiver[T any] interface{ Recv() (*T, error) }

// A Sender is the server's side of a stream.
type Sender[T any] interface{ Send(*T) error }

// Call makes a call that has one reply, having made it safe to repeat.
func Call[Response proto.Message](ctx context.Context, vm Caller, request proto.Message) (Response, error) {
	request = repeatable(request)
	reply, err := vm.Call(ctx, request)
	for _, pending := reply.(*machine.Pending); pending; _, pending = reply.(*machine.Pending) {
		reply, err = vm.Call(ctx, request)
	}
	response, ok := reply.(Response)
	if err == nil && !ok {
		err = status.Errorf(status.Internal, "%s was answered with %T", proto.MessageName(request), reply)
	}
	if err != nil {
		var none Response
		return none, err
	}
	return response, nil
}

func repeatable(request proto.Message) proto.Message {
	once := func() *machine.Once { return &machine.Once{Id: mathrand.Uint64() | 1} } //nolint:gosec // it need only be unique
	var wrapped *machine.Once
	switch r := request.(type) {
	case *api.OpenShellRequest:
		if r.RequestId == "" {
			r = proto.CloneOf(r)
			r.RequestId = rand.Text()
		}
		return r
	case *api.WriteShellRequest:
		if r.Input.GetSequence() != 0 {
			return r
		}
		wrapped = once()
		wrapped.Request = &machine.Once_WriteShell{WriteShell: r}
	case *api.CloseShellRequest:
		wrapped = once()
		wrapped.Request = &machine.Once_CloseShell{CloseShell: r}
	case *api.KillExecRequest:
		wrapped = once()
		wrapped.Request = &machine.Once_KillExec{KillExec: r}
	case *api.RemoveFileRequest:
		wrapped = once()
		wrapped.Request = &machine.Once_RemoveFile{RemoveFile: r}
	default:
		return request
	}
	return wrapped
}

// beside runs a part of a stream on a goroutine of its own. If that fails, or meets a bug, the stream ends.
func beside(cancel context.CancelCauseFunc, part func() error) {
	go func() {
		defer func() {
			if bug := recover(); bug != nil {
				log.Printf("a stream panicked: %v\n%s", bug, debug.Stack())
				cancel(status.Errorf(status.Internal, "the stream hit a bug: the log has the details"))
			}
		}()
		if err := part(); err != nil {
			cancel(err)
		}
	}()
}

// tidy makes a call on the way out, when the stream's own context may have
// ended. If it fails, the machine tidies up by itself a little later.
func tidy(ctx context.Context, vm Caller, request proto.Message) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, _ = vm.Call(ctx, request)
}

// A pacer turns a run of small, quick answers into fewer, larger ones. A lone
// answer, such as a keystroke's echo, is never held up.
type pacer struct {
	last time.Time
	run  int
}

func (p *pacer) pace(size int) {
	const small, quick, patience = 32 << 10, 300 * time.Microsecond, 4
	if p.run++; size >= small || time.Since(p.last) > quick {
		p.run = 0
	}
	if p.run >= patience {
		time.Sleep(time.Millisecond)
	}
	p.last = time.Now()
}
