package session

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm/status"
)

// newRun returns the first call of a command, with a request ID whether or not it came with one.
func newRun(c *api.ExecRequest, stream bool) *machine.RunCommand {
	run := &machine.RunCommand{Command: c, Stream: stream}
	if run.Transient = c.GetRequestId() == ""; run.Transient {
		run.Command = &api.ExecRequest{RequestId: rand.Text()}
		proto.Merge(run.Command, c)
	}
	return run
}

// next returns the call that carries on from a cursor. Until something has passed
// either way it still has the whole command, which a crash may have undone.
func next(first *machine.RunCommand, cursor *api.ExecCursor) *machine.RunCommand {
	run := &machine.RunCommand{Command: first.Command, Stream: first.Stream, Transient: first.Transient, Cursor: cursor}
	if run.Join = cursor.Stdout+cursor.Stderr+cursor.InputSequence > 0; run.Join {
		run.Command = &api.ExecRequest{RequestId: first.Command.RequestId}
	}
	return run
}

// abandon ends a command that must not outlive its call.
func abandon(ctx context.Context, vm Caller, run *machine.RunCommand) {
	if run.Transient {
		tidy(ctx, vm, &api.KillExecRequest{RequestId: run.Command.RequestId})
	}
}

// Exec runs a command to its end.
func Exec(ctx context.Context, vm Caller, request *api.ExecRequest) (*api.ExecResponse, error) {
	first, response := newRun(request, false), new(api.ExecResponse)
	for run, lostIn := first, uint64(0); ; {
		reply, err := Call[*machine.CommandOutput](ctx, vm, run)
		if run.Join && status.CodeOf(err) == status.DataLoss && run.Cursor.Generation != lostIn {
			// A result that a crash can take back is one that changed nothing.
			run, lostIn, response = first, run.Cursor.Generation, new(api.ExecResponse)
			continue
		} else if err != nil {
			if ctx.Err() != nil {
				abandon(ctx, vm, first)
			}
			return nil, err
		}
		response.Stdout, response.Stderr = extend(response.Stdout, reply.Next.Stdout), extend(response.Stderr, reply.Next.Stderr)
		if response.Exit, response.Truncated = reply.Next.Exit, reply.Truncated; response.Exit != nil {
			return response, nil
		}
		run = next(first, reply.Next.Cursor)
	}
}

func extend(b, more []byte) []byte {
	if b == nil {
		return more
	}
	return append(b, more...)
}

// An execStream carries one client's input to a command.
type execStream struct {
	vm       Caller
	id       string
	started  chan struct{}
	accepted atomic.Uint64 // the last input that the command has taken
}

// ExecStream runs or rejoins a command, and returns nil only after sending its exit.
func ExecStream(ctx context.Context, vm Caller, start *api.ExecStart, in Receiver[api.ExecStreamRequest], out Sender[api.ExecStreamResponse]) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	first := newRun(start.GetCommand(), true)
	first.Cursor = start.GetCursor()
	s, inputs := &execStream{vm: vm, id: first.Command.RequestId, started: make(chan struct{})}, newInbox(ctx)
	beside(cancel, func() error {
		select {
		case <-s.started:
		case <-ctx.Done():
			return nil
		}
		beside(cancel, func() error { return inputs.deliver(ctx) })
		if first.Transient {
			beside(cancel, func() error { s.keepAlive(ctx); return nil })
		}
		return s.listen(ctx, in, inputs)
	})
	err := s.pull(ctx, first, out)
	if err != nil {
		if abandon(ctx, vm, first); ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	return err
}

func (s *execStream) pull(ctx context.Context, first *machine.RunCommand, out Sender[api.ExecStreamResponse]) error {
	var pacer pacer
	for run := first; ; {
		reply, err := Call[*machine.CommandOutput](ctx, s.vm, run)
		if err != nil {
			return err
		}
		cursor := reply.Next.Cursor
		if run == first {
			s.accepted.Store(cursor.InputSequence)
			close(s.started)
		} else if cursor.Generation != run.Cursor.Generation && cursor.InputSequence < s.accepted.Load() {
			// Either input has been taken since that answer, or a crash has lost some. Asking tells which.
			run = next(first, &api.ExecCursor{
				Generation: run.Cursor.Generation, Stdout: run.Cursor.Stdout, Stderr: run.Cursor.Stderr, InputSequence: s.accepted.Load(),
			})
			continue
		}
		if err := out.Send(reply.Next); err != nil || reply.Next.Exit != nil {
			return err
		}
		pacer.pace(len(reply.Next.Stdout) + len(reply.Next.Stderr))
		run = next(first, cursor)
	}
}

// keepAlive tells the machine that the caller is still there, even while a slow
// client keeps the reader from asking for more.
func (s *execStream) keepAlive(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
			_, _ = s.vm.Call(ctx, &machine.WriteCommand{RequestId: s.id}) // the reader meets any error too
		}
	}
}

func (s *execStream) listen(ctx context.Context, in Receiver[api.ExecStreamRequest], inputs *inbox) error {
	for {
		request, err := in.Recv()
		if errors.Is(err, io.EOF) {
			return inputs.add(ctx, 0, func() error { return s.write(ctx, &api.ExecInput{Eof: true}) })
		} else if err != nil {
			return err
		}
		switch m := request.Message.(type) {
		case *api.ExecStreamRequest_Input:
			err = inputs.add(ctx, len(m.Input.GetData()), func() error { return s.write(ctx, m.Input) })
		case *api.ExecStreamRequest_Signal:
			_, err = Call[*api.KillExecResponse](ctx, s.vm, &api.KillExecRequest{RequestId: s.id, Signal: m.Signal})
		default:
			err = status.Errorf(status.InvalidArgument, "after its start, a stream takes input and signal")
		}
		if err != nil {
			return err
		}
	}
}

func (s *execStream) write(ctx context.Context, input *api.ExecInput) error {
	if input.GetSequence() == 0 && len(input.GetData()) > 0 {
		input = &api.ExecInput{Sequence: s.accepted.Load() + 1, Data: input.Data, Eof: input.Eof}
	}
	// With the number of the last input, a command that has lost some does not
	// take the end of its input for the real one.
	_, err := Call[*machine.Done](ctx, s.vm, &machine.WriteCommand{RequestId: s.id, Input: input, After: s.accepted.Load()})
	if err == nil {
		s.accepted.Store(max(s.accepted.Load(), input.GetSequence()))
	}
	return err
}
