package client

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// Stdio holds a command's streams. As in os/exec, nil stands for /dev/null.
type Stdio struct {
	// Stdin follows the request's own. A read of it may still be waiting when Run returns.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run runs a command to its end, streaming its input and output. It resumes after a lost connection or a restart
// with no byte lost or doubled, and returns an exit only if the command really ended. If a crash took the VM back
// to before what Run had written or sent, the error is DATA_LOSS.
//
// The command outlives Run. To end it, give the request an ID and pass that to KillExec. A Run that joins a
// command to which another has sent input leaves that input alone, and fails if it has any of its own.
func (c *Client) Run(ctx context.Context, req *api.ExecRequest, stdio Stdio) (*api.Exit, error) {
	vm, err := c.Resolve(ctx, req.GetVm())
	if err != nil {
		return nil, err
	}
	run := &command{req: withRequestID(proto.CloneOf(req)), stdio: stdio, cursor: &api.ExecCursor{}, input: newOutbox(0)}
	run.req.Vm, run.req.StdinComplete = vm, stdio.Stdin == nil

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	run.fail = cancel
	if stdio.Stdin != nil {
		go run.read(ctx)
	}
	err = c.persist(ctx, func(ctx context.Context, a *attempt) error { return run.resume(ctx, c, a) })
	return run.exit, explain(ctx, err)
}

// A localError is a failure on this side that ends a stream.
type localError struct{ error }

// explain puts a local failure in place of the cancellation that it caused.
func explain(ctx context.Context, err error) error {
	if local, ok := context.Cause(ctx).(*localError); ok && err != nil { //nolint:errorlint // never wrapped
		return local.error
	}
	return err
}

type command struct {
	req    *api.ExecRequest
	stdio  Stdio
	cursor *api.ExecCursor
	input  *outbox
	exit   *api.Exit
	fail   context.CancelCauseFunc

	sent   atomic.Uint64 // the last input that this Run has sent
	joined atomic.Bool   // the command has taken input from another
}

var errInputTaken = status.Error(codes.FailedPrecondition,
	"the command with this request ID has had input from another call: join it with no input, or use a new ID")

func (r *command) read(ctx context.Context) {
	if err := r.input.fill(ctx, r.stdio.Stdin); err != nil {
		r.fail(&localError{fmt.Errorf("reading standard input: %w", err)})
		return
	}
	r.input.add(input{eof: true})
}

func (r *command) resume(ctx context.Context, c *Client, a *attempt) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.ExecStream(ctx)
	if err != nil {
		return err
	}
	start := &api.ExecStart{Command: r.req, Cursor: r.cursor}
	if err := sendError(stream.Send(&api.ExecStreamRequest{Message: &api.ExecStreamRequest_Start{Start: start}})); err != nil {
		return err
	}

	for first := true; r.exit == nil; first = false {
		next, err := stream.Recv()
		if err != nil {
			return cut(err)
		}
		if err := write(r.stdio.Stdout, next.Stdout); err != nil {
			return err
		}
		if err := write(r.stdio.Stderr, next.Stderr); err != nil {
			return err
		}
		a.advanced = a.advanced || len(next.Stdout)+len(next.Stderr) > 0
		r.cursor, r.exit = next.Cursor, next.Exit
		if taken := next.Cursor.GetInputSequence(); taken > r.sent.Load() {
			r.joined.Store(true)
		} else {
			r.input.acknowledge(taken)
		}
		// Only the first answer says whose the input is.
		if first && r.exit == nil && r.stdio.Stdin != nil {
			defer sending(cancel, func() { r.send(ctx, stream) })()
		}
	}
	return nil
}

func (r *command) send(ctx context.Context, stream rpc.VMService_ExecStreamClient) {
	for sent := uint64(0); ; {
		if in, ok := r.input.after(sent); ok {
			if r.joined.Load() {
				if !in.eof {
					r.fail(&localError{errInputTaken})
				}
				return
			}
			sent = in.sequence
			r.sent.Store(max(sent, r.sent.Load()))
			message := &api.ExecInput{Sequence: in.sequence, Data: in.data, Eof: in.eof}
			if stream.Send(&api.ExecStreamRequest{Message: &api.ExecStreamRequest_Input{Input: message}}) != nil {
				return
			}
			continue
		}
		select {
		case <-r.input.added:
		case <-ctx.Done():
			return
		}
	}
}

func write(w io.Writer, data []byte) error {
	if w == nil || len(data) == 0 {
		return nil
	}
	_, err := w.Write(data)
	return err
}
