package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// ErrDetached is what a Terminal's input returns to leave its shell running, and what Attach then returns.
var ErrDetached = errors.New("detached from the shell")

// A Terminal is what a shell is attached to. Any field may be nil. Its functions and Output are called one at a time.
type Terminal struct {
	// Input is typed at the shell. Its end leaves the shell attached. A read of it may still be waiting
	// when Attach returns.
	Input io.Reader
	// Output takes each byte of the shell's once, in order.
	Output io.Writer
	// Replay, if set, takes the place of Output for bytes that some terminal has been sent before.
	// The queries in them have been answered.
	Replay io.Writer
	// Sizes carries the terminal's size whenever it changes.
	Sizes <-chan *api.TerminalSize
	// OnReset reports that output is gone, and after a rollback input too. The preamble is written next.
	OnReset func(api.ResetReason)
	// OnLink reports that the connection is lost, and with nil that it is back.
	OnLink func(error)
}

const (
	// ackEvery keeps the server's window of 512 KiB open.
	ackEvery = 128 << 10
	// detachWait is how long a detach waits for what was typed before it to arrive.
	detachWait = time.Second
)

// Attach connects a terminal to a shell until the shell ends. It resumes after a lost connection or a restart with
// no byte lost or doubled, or else calls OnReset. Of start, only the VM and the shell are needed.
func (c *Client) Attach(ctx context.Context, start *api.WatchShellRequest, terminal Terminal) (*api.Exit, error) {
	vm, err := c.Resolve(ctx, start.GetVm())
	if err != nil {
		return nil, err
	}
	s := &attachment{
		Terminal: terminal,
		place:    proto.CloneOf(start),
		input:    newOutbox(start.GetInputSequence()),
		rendered: make(chan struct{}, 1),
		detach:   make(chan struct{}),
	}
	s.place.Vm, s.place.ClientId = vm, cmp.Or(s.place.ClientId, rand.Text())
	s.Replay = cmp.Or(s.Replay, s.Output)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if s.Input != nil {
		go s.read(ctx, cancel)
	}
	err = c.persist(ctx, func(ctx context.Context, a *attempt) error {
		err := s.resume(ctx, c, a)
		if status.Code(err) == codes.Aborted {
			// Input met a rollback on its way. The next stream opens with the reset.
			err = status.Error(codes.Unavailable, status.Convert(err).Message())
		}
		if status.Code(err) == codes.Unavailable {
			s.link(err)
		}
		return err
	})
	return s.exit, explain(ctx, err)
}

type attachment struct {
	Terminal
	input  *outbox
	detach chan struct{} // closed when it is time to leave

	// The receiver's own.
	place *api.WatchShellRequest
	lost  bool
	exit  *api.Exit

	// What the receiver tells the sender.
	generation, ack atomic.Uint64
	rendered        chan struct{}

	// The sender's own.
	size *api.TerminalSize
}

func (s *attachment) read(ctx context.Context, cancel context.CancelCauseFunc) {
	err := s.input.fill(ctx, s.Input)
	if errors.Is(err, ErrDetached) {
		wait, stop := context.WithTimeout(ctx, detachWait)
		defer stop()
		if s.input.await(wait, 0, 0) == nil {
			close(s.detach)
			<-wait.Done()
		}
	}
	if err != nil {
		cancel(&localError{err})
	}
}

func (s *attachment) link(err error) {
	if lost := err != nil; lost != s.lost && s.OnLink != nil {
		s.lost = lost
		s.OnLink(err)
	}
}

func (s *attachment) resume(ctx context.Context, c *Client, a *attempt) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.AttachShell(ctx)
	if err != nil {
		return err
	}
	start := &api.AttachShellRequest_Start{Start: proto.CloneOf(s.place)}
	if err := sendError(stream.Send(&api.AttachShellRequest{Message: start})); err != nil {
		return err
	}
	s.ack.Store(s.place.Offset)

	stop := func() {}
	defer func() { stop() }()
	for live := false; s.exit == nil; {
		frame, err := stream.Recv()
		if err != nil {
			return s.ended(err)
		}
		a.advanced = true
		if reset := frame.GetShellReset(); live && reset.GetReason() == api.ResetReason_RESET_REASON_ROLLED_BACK {
			// Numbering starts again, and the sender may be holding a dropped input. Ask afresh, with none running.
			return status.Error(codes.Unavailable, "the VM was taken back to its last checkpoint")
		}
		if err := s.show(frame); err != nil {
			return err
		}
		if !live && frame.GetShellStatus() != nil {
			live = true
			s.link(nil)
			stop = sending(cancel, func() { s.send(ctx, stream) })
		}
	}
	return nil
}

func (s *attachment) ended(err error) error {
	select {
	case <-s.detach:
		return ErrDetached
	default:
		return cut(err)
	}
}

func (s *attachment) show(frame *api.ShellFrame) error {
	switch frame := frame.Frame.(type) {
	case *api.ShellFrame_ShellData:
		data, screen := frame.ShellData, s.Output
		if data.Replay {
			screen = s.Replay
		}
		s.accepted(data.InputSequence)
		if err := write(screen, data.Data); err != nil {
			return err
		}
		s.place.Offset = data.Offset + uint64(len(data.Data))
		if s.place.Offset-s.ack.Load() >= ackEvery {
			s.ack.Store(s.place.Offset)
			signal(s.rendered)
		}
	case *api.ShellFrame_ShellStatus:
		s.place.Generation = frame.ShellStatus.Generation
		s.generation.Store(s.place.Generation)
		s.accepted(frame.ShellStatus.InputSequence)
	case *api.ShellFrame_ShellReset:
		reset := frame.ShellReset
		if reset.Reason == api.ResetReason_RESET_REASON_ROLLED_BACK {
			s.input.restart(reset.InputSequence)
			s.place.InputSequence = reset.InputSequence
		}
		s.place.Offset = reset.Offset
		s.ack.Store(reset.Offset)
		signal(s.rendered)
		if s.OnReset != nil {
			s.OnReset(reset.Reason)
		}
		return write(s.Replay, reset.Preamble)
	case *api.ShellFrame_ShellExit:
		s.exit = frame.ShellExit
	}
	return nil
}

func (s *attachment) accepted(sequence uint64) {
	s.place.InputSequence = max(s.place.InputSequence, sequence)
	s.input.acknowledge(sequence)
}

func (s *attachment) send(ctx context.Context, stream rpc.VMService_AttachShellClient) {
	var err error
	resize := func() {
		if s.size != nil {
			err = stream.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Resize{Resize: s.size}})
		}
	}
	// The last size may have been lost with the last stream.
	resize()
	signal(s.input.added)
	for sent := uint64(0); err == nil; {
		select {
		case <-s.input.added:
			if in, ok := s.input.after(sent); ok {
				sent = in.sequence
				typed := &api.ShellInput{Sequence: in.sequence, Generation: s.generation.Load(), Data: in.data}
				err = stream.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Input{Input: typed}})
				signal(s.input.added)
			}
		case <-s.rendered:
			err = stream.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Ack{Ack: s.ack.Load()}})
		case size, open := <-s.Sizes:
			if !open {
				s.Sizes = nil
				continue
			}
			s.size = size
			resize()
		case <-s.detach:
			_ = stream.CloseSend() // It never fails.
			return
		case <-ctx.Done():
			return
		}
	}
}
