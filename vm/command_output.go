package vm

import (
	"bytes"
	"context"

	"dormouse/proto/api"
	"dormouse/proto/checkpoint"
	"dormouse/proto/machine"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

// maxOutput bounds each stream's share of one answer.
const maxOutput = 1 << 20

var errRolledBack = status.Errorf(status.DataLoss, "a crash took the command back to before what this stream has seen or sent")

// An execution is one RunCommand call.
type execution struct {
	*machine.RunCommand
	m       *Machine
	fresh   *command // what to start if the ID is unknown; nil when only joining
	launch  kernel.Command
	due     int64
	mark    uint64
	offsets [2]uint64
	data    [2][]byte
	reply   *machine.CommandOutput
}

// runCommand starts a command if it is new, and waits until there is something
// to tell its reader. One that is not streamed has nothing until it has finished.
func (m *Machine) runCommand(ctx context.Context, r *machine.RunCommand) (_ *machine.CommandOutput, err error) {
	e := &execution{RunCommand: r, m: m, due: m.k.Now() + int64(Heartbeat)}
	e.offsets = [2]uint64{r.Cursor.GetStdout(), r.Cursor.GetStderr()}
	if !r.Join {
		if e.fresh, e.launch, err = m.newCommand(r); err != nil {
			return nil, err
		}
	}
	err = m.k.Do(ctx, e.attempt)
	return e.reply, err
}

func (e *execution) attempt(w *kernel.Waiter) error {
	id := e.Command.GetRequestId()
	if c := e.m.commands[id]; c != nil {
		return e.follow(w, c)
	}
	r, err := e.m.results.find(id)
	switch {
	case err != nil:
		return err
	case r != nil:
		return e.conclude(w, r)
	case e.Cursor.GetGeneration() >= e.m.unbrokenSince, e.fresh != nil && e.fresh.job != nil:
		return status.Errorf(status.OutOfRange, "the command finished, but so many others have since that its result is gone")
	case e.fresh == nil || e.begun():
		return errRolledBack
	}
	if err := e.fresh.start(w, e.launch, e.Command); err != nil {
		return err
	}
	return e.follow(w, e.fresh)
}

// begun reports whether the reader has seen or sent anything.
func (e *execution) begun() bool { return e.offsets != [2]uint64{} || e.Cursor.GetInputSequence() > 0 }

// check makes sure that the reader's place is one in this very command.
func (e *execution) check(fingerprint []byte, h history) error {
	generation := e.Cursor.GetGeneration()
	switch {
	case e.fresh != nil && !bytes.Equal(fingerprint, e.fresh.fingerprint):
		return status.Errorf(status.InvalidArgument, "request ID %q was used for another command, or through the other of Exec and ExecStream", e.Command.RequestId)
	case generation != 0 && generation < h.epoch && e.begun(), e.Cursor.GetInputSequence() > h.sequence,
		h.rollbacks[0].undid(generation, e.offsets[0]), h.rollbacks[1].undid(generation, e.offsets[1]):
		return errRolledBack
	}
	return nil
}

func outOfRange(offset uint64) error {
	return status.Errorf(status.OutOfRange, "the command's output at offset %d is not kept", offset)
}

func (e *execution) follow(w *kernel.Waiter, c *command) error {
	if err := e.check(c.fingerprint, c.history); err != nil {
		return err
	}
	c.lastSeen = e.m.k.Running()
	news := e.m.k.Now() >= e.due
	if c.stream {
		for i, pipe := range c.outputs {
			if e.offsets[i] < pipe.Log.Start() || e.offsets[i] > pipe.Log.End() {
				return outOfRange(e.offsets[i])
			}
			c.acknowledge(i, e.offsets[i])
			e.data[i] = pipe.Log.Copy(e.offsets[i], maxOutput)
		}
		news = news || e.data[0] != nil || e.data[1] != nil ||
			e.Cursor.GetGeneration() != e.m.config.Epoch || e.Cursor.GetInputSequence() != c.history.sequence
	}
	if news {
		e.answer(c.history)
		return nil
	}
	if w.Until(e.due); c.stream {
		return w.On(&c.changed, &c.outputs[0].Changed, &c.outputs[1].Changed)
	}
	return w.On(&c.changed)
}

func (e *execution) conclude(w *kernel.Waiter, r *result) error {
	h := restoreHistory(r.saved.History)
	if err := e.check(r.saved.Fingerprint, h); err != nil {
		return err
	}
	if r.needsCommit {
		if err := e.m.k.Sync(w, &e.mark); err != nil {
			return err
		}
		r.needsCommit = false
	}
	complete := true
	for i, saved := range []*checkpoint.Log{r.saved.Stdout, r.saved.Stderr} {
		log := kernel.SavedLog{Saved: saved, Links: r.links}
		if e.offsets[i] < log.Start() {
			return outOfRange(e.offsets[i])
		}
		for {
			view, err := log.View(e.offsets[i] + uint64(len(e.data[i])))
			if err != nil {
				return err
			}
			if len(view) == 0 || len(e.data[i]) >= maxOutput {
				complete = complete && len(view) == 0
				break
			}
			e.data[i] = append(e.data[i], view...)
		}
	}
	if e.answer(h); complete {
		e.reply.Next.Exit, e.reply.Truncated = exitOf(linux.WaitStatus(r.saved.End)), r.saved.Truncated
		e.reply.Next.Exit.TimedOut = r.saved.TimedOut
	}
	return nil
}

func (e *execution) answer(h history) {
	e.reply = &machine.CommandOutput{Next: &api.ExecStreamResponse{Stdout: e.data[0], Stderr: e.data[1], Cursor: &api.ExecCursor{
		Generation: e.m.config.Epoch, InputSequence: h.sequence,
		Stdout: e.offsets[0] + uint64(len(e.data[0])), Stderr: e.offsets[1] + uint64(len(e.data[1])),
	}}}
}
