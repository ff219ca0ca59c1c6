package vm

import (
	"context"
	"errors"
	"slices"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

// maxFrame bounds the data in one answer to a reader.
const maxFrame = 256 << 10

// A reading is one ReadShell call.
type reading struct {
	*machine.ReadShell
	shell  *shell
	client *client // nil for a viewer
	frames []*api.ShellFrame
}

// readShell waits until there is something to tell a reader.
func (m *Machine) readShell(ctx context.Context, request *machine.ReadShell) (*machine.ShellFrames, error) {
	r, due := &reading{ReadShell: request}, m.k.Now()+int64(Heartbeat)
	err := m.k.Do(ctx, func(w *kernel.Waiter) error {
		if r.shell == nil {
			// A reader that was between two calls is told what one that was waiting is.
			if r.Status != nil && slices.Contains(m.hungUp, r.Place.GetShellId()) {
				r.exit(hungUp())
				return nil
			}
			if err := r.begin(m); err != nil {
				return err
			}
		}
		if err := r.collect(m.k.Now() >= due); err != nil || len(r.frames) > 0 {
			r.end()
			return err
		}
		w.Until(due)
		return w.On(&r.shell.terminal.Changed)
	})
	if err == nil {
		return &machine.ShellFrames{Frames: r.frames}, nil
	}
	asleep := false
	m.k.Inspect(func() {
		r.end()
		// A reader that has it all need not wake the VM to be told so.
		if s, _ := m.shell(r.Place.GetShellId()); s != nil && m.slept && errors.Is(err, ErrStopped) {
			asleep = r.Status.GetGeneration() == m.config.Epoch && r.Place.Offset == s.terminal.Output.End() && s.exit() == nil
		}
	})
	if asleep {
		return &machine.ShellFrames{Asleep: true}, nil
	}
	return nil, err
}

func (r *reading) begin(m *Machine) (err error) {
	if err := checkID("client_id", r.Place.GetClientId()); err != nil {
		return err
	}
	if r.shell, err = m.shell(r.Place.GetShellId()); err != nil {
		return err
	}
	if t := r.shell.terminal; r.Place.Stderr && t.Errors == nil {
		t.Errors = new(kernel.Log)
	}
	if !r.Place.ReadOnly {
		r.client = r.shell.client(r.Place.ClientId)
		r.shell.hold(r.client, min(r.Acked, r.Place.Offset))
		r.client.polls++
	}
	return nil
}

func (r *reading) end() {
	if c := r.client; c != nil {
		c.polls--
		c.until, r.client = r.shell.m.k.Now()+int64(holdTime), nil
	}
}

func (r *reading) sequence() uint64 {
	if r.client == nil {
		return 0
	}
	return r.client.sequence
}

// collect gathers the frames that the reader lacks. With heartbeat there is always one.
func (r *reading) collect(heartbeat bool) error {
	s, log := r.shell, &r.shell.terminal.Output
	offset := r.Place.Offset
	switch {
	case r.rolledBack():
		offset = r.reset(api.ResetReason_RESET_REASON_ROLLED_BACK)
	case offset < log.Start():
		offset = r.reset(api.ResetReason_RESET_REASON_TRIMMED)
	case offset > log.End():
		return status.Errorf(status.OutOfRange, "offset %d is beyond the end of the shell's output (%d)", offset, log.End())
	}

	last, size, program := r.Status, s.terminal.Size(), s.program()
	unacked := last.GetInputSequence() != r.sequence() && offset == log.End()
	if heartbeat || unacked || len(r.frames) > 0 || last.GetGeneration() != s.m.config.Epoch ||
		last.GetProgram() != program || last.GetSize().GetCols() != uint32(size.Cols) || last.GetSize().GetRows() != uint32(size.Rows) {
		r.frames = append(r.frames, &api.ShellFrame{Frame: &api.ShellFrame_ShellStatus{ShellStatus: &api.ShellStatus{
			Generation: s.m.config.Epoch, InputSequence: r.sequence(), Size: s.size(), Program: program,
		}}})
	}

	offset = r.data(offset)
	if errs := s.terminal.Errors; r.Place.Stderr {
		from := errs.Start()
		if last.GetGeneration() == s.m.config.Epoch {
			from = max(from, r.StderrOffset)
		}
		if data := errs.Copy(from, maxFrame); data != nil {
			r.frames = append(r.frames, &api.ShellFrame{Frame: &api.ShellFrame_ShellStderr{ShellStderr: &api.ShellData{ShellId: s.id, Offset: from, Data: data}}})
		}
	}
	exit := s.exit()
	if exit == nil && !slices.Contains(s.m.shells, s) {
		exit = hungUp()
	}
	if exit != nil && offset == log.End() {
		r.exit(exit)
	}
	if r.client != nil && len(r.frames) > 0 {
		r.client.unacked = 0
	}
	return nil
}

// hungUp is the exit of a shell that has been closed, whether or not its program minds.
func hungUp() *api.Exit { return exitOf(linux.Killed(linux.SIGHUP)) }

func (r *reading) exit(exit *api.Exit) {
	r.frames = append(r.frames, &api.ShellFrame{Frame: &api.ShellFrame_ShellExit{ShellExit: exit}})
}

func (r *reading) rolledBack() bool {
	s, place := r.shell, r.Place
	if place.Generation == 0 || place.Generation == s.m.config.Epoch {
		// Nothing was lost, so a client that knows more of its own input has been forgotten.
		if r.client != nil {
			r.client.sequence = max(r.client.sequence, place.InputSequence)
		}
		return false
	}
	return place.Generation > s.m.config.Epoch || s.rollbacks.undid(place.Generation, place.Offset) ||
		r.client != nil && place.InputSequence > r.client.sequence
}

// reset sends the reader to the start of the log, and returns that offset.
func (r *reading) reset(reason api.ResetReason) uint64 {
	t := r.shell.terminal
	r.frames = append(r.frames, &api.ShellFrame{Frame: &api.ShellFrame_ShellReset{ShellReset: &api.ShellReset{
		Reason: reason, Offset: t.Output.Start(), Preamble: t.Modes.Preamble(), InputSequence: r.sequence(),
	}}})
	if r.client != nil {
		r.shell.hold(r.client, t.Output.Start())
		// The last full drawing of the screen may be in what was trimmed.
		if t.Output.Start() > 0 {
			t.Redraw()
		}
	}
	return t.Output.Start()
}

// data adds output from an offset on, and returns the offset after it.
func (r *reading) data(offset uint64) uint64 {
	s, limit := r.shell, int64(min(r.Credit, maxFrame))
	replay := offset < s.delivered
	if replay {
		limit = min(limit, int64(s.delivered-offset))
	}
	data := s.terminal.Output.Copy(offset, limit)
	if data == nil {
		return offset
	}
	r.frames = append(r.frames, &api.ShellFrame{Frame: &api.ShellFrame_ShellData{ShellData: &api.ShellData{
		ShellId: s.id, Offset: offset, Data: data, Replay: replay, InputSequence: r.sequence(),
	}}})
	if offset += uint64(len(data)); r.Answers && r.client != nil {
		s.delivered = max(s.delivered, offset)
	}
	return offset
}
