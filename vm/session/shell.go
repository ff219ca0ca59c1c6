package session

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm/status"
)

const (
	// window is how much an attached client may be sent beyond what it has rendered.
	window = 512 << 10
	// heartbeat is how often a client that has no credit hears that the stream is alive.
	heartbeat = 10 * time.Second
)

var errDetached = errors.New("the client has detached")

// A shellStream pulls frames for one client.
type shellStream struct {
	vm       Caller
	out      Sender[api.ShellFrame]
	attached bool
	credited chan struct{}

	// The rest is shared with the goroutines that carry the client's messages.
	mu           sync.Mutex
	place        *api.WatchShellRequest
	status       *api.ShellStatus
	acked        uint64
	stderrOffset uint64
	asleep       bool
	rolledBackIn uint64        // the generation of the latest rollback
	news         chan struct{} // closed when the generation changes
}

func newShellStream(vm Caller, start *api.WatchShellRequest, out Sender[api.ShellFrame]) *shellStream {
	s := &shellStream{vm: vm, out: out, place: proto.CloneOf(start), acked: start.Offset, news: make(chan struct{})}
	if s.place.ClientId == "" {
		s.place.ClientId = rand.Text()
	}
	return s
}

// WatchShell streams a shell's frames until it exits.
func WatchShell(ctx context.Context, vm Caller, start *api.WatchShellRequest, out Sender[api.ShellFrame]) error {
	s := newShellStream(vm, start, out)
	err := s.pull(ctx)
	if err != nil && start.ClientId == "" {
		s.detach(ctx)
	}
	return err
}

// AttachShell is WatchShell with a credit window and input. It returns nil when
// the shell exits or the client closes its side.
func AttachShell(ctx context.Context, vm Caller, start *api.WatchShellRequest, in Receiver[api.AttachShellRequest], out Sender[api.ShellFrame]) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s, inputs := newShellStream(vm, start, out), newInbox(ctx)
	s.attached, s.credited = true, make(chan struct{}, 1)
	beside(cancel, func() error {
		if err := inputs.deliver(ctx); status.CodeOf(err) != status.NotFound {
			return err
		}
		return nil // the reader will say how it ended
	})
	beside(cancel, func() error { return s.listen(ctx, in, inputs) })
	err := s.pull(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, errDetached) || err != nil && start.ClientId == "" {
		s.detach(ctx)
	}
	if errors.Is(err, errDetached) {
		return nil
	}
	return err
}

// detach gives up the client's place, if it has one that is worth waking the VM for.
func (s *shellStream) detach(ctx context.Context) {
	if s.status != nil && !s.place.ReadOnly && !s.asleep {
		tidy(ctx, s.vm, &machine.DetachShell{ShellId: s.place.ShellId, ClientId: s.place.ClientId})
	}
}

func (s *shellStream) pull(ctx context.Context) error {
	var pacer pacer
	for {
		read := s.nextRead()
		if read.Credit == 0 {
			if err := s.awaitCredit(ctx, read.Status); err != nil {
				return err
			}
			continue
		}
		reply, err := Call[*machine.ShellFrames](ctx, s.vm, read)
		if err != nil {
			return err
		}
		size := 0
		for _, frame := range s.note(reply) {
			if err := s.out.Send(frame); err != nil || frame.GetShellExit() != nil {
				return err
			}
			size += len(frame.GetShellData().GetData())
		}
		pacer.pace(size)
	}
}

func (s *shellStream) nextRead() *machine.ReadShell {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.attached {
		s.acked = s.place.Offset
	}
	p := s.place
	return &machine.ReadShell{
		Place: &api.WatchShellRequest{
			ShellId: p.ShellId, ClientId: p.ClientId, Generation: p.Generation, Offset: p.Offset,
			InputSequence: p.InputSequence, ReadOnly: p.ReadOnly, Stderr: p.Stderr,
		},
		Acked: s.acked, Credit: uint32(window - min(p.Offset-s.acked, window)), StderrOffset: s.stderrOffset,
		Status: s.status, Asleep: s.asleep, Answers: s.attached,
	}
}

func (s *shellStream) awaitCredit(ctx context.Context, last *api.ShellStatus) error {
	select {
	case <-s.credited:
		return nil
	case <-time.After(heartbeat):
		return s.out.Send(statusFrame(last))
	case <-ctx.Done():
		return ctx.Err()
	}
}

func statusFrame(s *api.ShellStatus) *api.ShellFrame {
	return &api.ShellFrame{Frame: &api.ShellFrame_ShellStatus{ShellStatus: s}}
}

// note moves the client's place past a reply, and returns the frames to send it.
func (s *shellStream) note(reply *machine.ShellFrames) []*api.ShellFrame {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asleep = reply.Asleep; s.asleep {
		return []*api.ShellFrame{statusFrame(s.status)}
	}
	rolledBack := false
	for _, frame := range reply.Frames {
		switch f := frame.Frame.(type) {
		case *api.ShellFrame_ShellReset:
			s.place.Offset, s.acked = f.ShellReset.Offset, f.ShellReset.Offset
			if rolledBack = f.ShellReset.Reason == api.ResetReason_RESET_REASON_ROLLED_BACK; rolledBack {
				s.place.InputSequence = f.ShellReset.InputSequence
			}
		case *api.ShellFrame_ShellStatus:
			if !s.noteStatus(f.ShellStatus, rolledBack) {
				return nil
			}
		case *api.ShellFrame_ShellData:
			s.place.Offset = f.ShellData.Offset + uint64(len(f.ShellData.Data))
			if last := s.status; last.InputSequence != f.ShellData.InputSequence {
				s.status = &api.ShellStatus{Generation: last.Generation, InputSequence: f.ShellData.InputSequence, Size: last.Size, Program: last.Program}
			}
		case *api.ShellFrame_ShellStderr:
			s.stderrOffset = f.ShellStderr.Offset + uint64(len(f.ShellStderr.Data))
		}
	}
	return reply.Frames
}

// noteStatus reports false if the VM has lost input that it accepted after the
// read was made. The next read will say so, and be answered with a reset.
func (s *shellStream) noteStatus(latest *api.ShellStatus, rolledBack bool) bool {
	if s.status == nil || latest.Generation != s.place.Generation {
		if s.status != nil && latest.InputSequence < s.place.InputSequence {
			return false
		}
		close(s.news)
		s.news, s.stderrOffset = make(chan struct{}), 0
	}
	if rolledBack {
		s.rolledBackIn = latest.Generation
	}
	s.status, s.place.Generation = latest, latest.Generation
	s.place.InputSequence = max(s.place.InputSequence, latest.InputSequence)
	return true
}

// listen takes the client's messages.
func (s *shellStream) listen(ctx context.Context, in Receiver[api.AttachShellRequest], inputs *inbox) error {
	shellID, readOnly := s.place.ShellId, s.place.ReadOnly
	for {
		request, err := in.Recv()
		if errors.Is(err, io.EOF) {
			return inputs.add(ctx, 0, func() error { return errDetached })
		} else if err != nil {
			return err
		}
		if _, isAck := request.Message.(*api.AttachShellRequest_Ack); readOnly && !isAck {
			return status.Errorf(status.PermissionDenied, "a read-only viewer cannot type or resize")
		}
		switch m := request.Message.(type) {
		case *api.AttachShellRequest_Ack:
			s.acknowledge(m.Ack)
		case *api.AttachShellRequest_Input:
			err = inputs.add(ctx, len(m.Input.GetData()), func() error { return s.write(ctx, m.Input) })
		case *api.AttachShellRequest_Resize:
			err = inputs.add(ctx, 0, func() error {
				_, err := s.vm.Call(ctx, &api.ResizeShellRequest{ShellId: shellID, Size: m.Resize})
				return err
			})
		default:
			err = status.Errorf(status.InvalidArgument, "after its start, a stream takes input, ack and resize")
		}
		if err != nil {
			return err
		}
	}
}

func (s *shellStream) acknowledge(offset uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// One from before a rollback may lie beyond all that has been sent since.
	if offset > s.acked && offset <= s.place.Offset {
		s.acked = offset
	}
	select {
	case s.credited <- struct{}{}:
	default:
	}
}

// write types an input. One that is meant for an earlier generation waits until
// the reader has found out whether this client lost anything.
func (s *shellStream) write(ctx context.Context, input *api.ShellInput) error {
	meantFor, refused := input.GetGeneration(), uint64(0)
	for {
		s.mu.Lock()
		ready, stale, news := s.status != nil && s.place.Generation > refused, meantFor != 0 && meantFor < s.rolledBackIn, s.news
		stamped := &api.ShellInput{Sequence: input.GetSequence(), Generation: s.place.Generation, Data: input.GetData()}
		if stamped.Sequence == 0 {
			stamped.Sequence = s.place.InputSequence + 1
		}
		s.mu.Unlock()
		if stale {
			return nil
		}
		if !ready {
			select {
			case <-news:
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		_, err := Call[*api.WriteShellResponse](ctx, s.vm, &api.WriteShellRequest{ShellId: s.place.ShellId, ClientId: s.place.ClientId, Input: stamped})
		if status.CodeOf(err) == status.Aborted {
			refused = stamped.Generation
			continue
		}
		s.mu.Lock()
		if err == nil && s.rolledBackIn <= stamped.Generation {
			s.place.InputSequence = max(s.place.InputSequence, stamped.Sequence)
		}
		s.mu.Unlock()
		return err
	}
}
