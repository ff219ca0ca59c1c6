package vm

import (
	"context"
	"crypto/rand"
	"maps"
	"time"

	"dormouse/proto/api"
	"dormouse/proto/checkpoint"
	"dormouse/proto/machine"
	"dormouse/vm/blob"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

const (
	// defaultGrace is how long a command's output may stay open after its program has exited.
	defaultGrace = time.Second
	// lease is how long a command with no request ID outlives a caller that has
	// vanished without saying so.
	lease = 3 * Heartbeat

	maxStdin = 2 << 20
	// streamWindow is how far a streamed command may get ahead of its reader.
	streamWindow = 1 << 20
)

// A command is an Exec that has not finished. Once it has, it is a result.
type command struct {
	m           *Machine
	id          string
	fingerprint []byte
	stream      bool
	transient   bool
	deadline    int64
	timedOut    bool

	job     *kernel.Job
	stdin   *kernel.Pipe // nil if it has none
	outputs [2]*kernel.Pipe
	history history

	// None of this is saved.
	acked    [2]uint64
	lastSeen time.Duration
	captured bool
	timers   []*time.Timer
	changed  kernel.Queue // it has finished, or has input to acknowledge
}

// fingerprintOf tells a repeat from another request with the same ID. It leaves out
// StdinComplete, so that a caller with no input can join a command that another feeds.
func fingerprintOf(r *machine.RunCommand) []byte {
	c := r.Command
	sum := blob.Sum(nil, blob.Marshal(&machine.RunCommand{
		Stream:  r.Stream,
		Command: &api.ExecRequest{Argv: c.Argv, Cwd: c.Cwd, Env: c.Env, Stdin: c.Stdin, Timeout: c.Timeout},
	}))
	return sum[:16]
}

// newCommand checks a request, outside the lock.
func (m *Machine) newCommand(r *machine.RunCommand) (*command, kernel.Command, error) {
	request := r.GetCommand()
	launch, err := describe(request, request.GetArgv())
	switch {
	case err != nil:
	case len(request.Stdin) > maxStdin:
		err = status.Errorf(status.ResourceExhausted, "stdin may hold %d bytes, not %d: stream the rest with ExecStream", maxStdin, len(request.Stdin))
	case request.Timeout != nil && request.Timeout.AsDuration() <= 0:
		err = status.Errorf(status.InvalidArgument, "timeout must be positive, not %v", request.Timeout.AsDuration())
	}
	if err != nil {
		return nil, launch, err
	}
	c := &command{m: m, id: request.RequestId, fingerprint: fingerprintOf(r), stream: r.Stream, transient: r.Transient}
	c.history.epoch = m.config.Epoch
	launch.Connect = func() kernel.Stdio {
		c.outputs = [2]*kernel.Pipe{m.k.NewOutput(), m.k.NewOutput()}
		if c.stream && !request.StdinComplete || len(request.Stdin) > 0 {
			c.stdin = m.k.NewInput()
		}
		return kernel.Stdio{Input: c.stdin, Output: c.outputs[0], Errors: c.outputs[1]}
	}
	return c, launch, nil
}

func (c *command) start(w *kernel.Waiter, launch kernel.Command, request *api.ExecRequest) (err error) {
	if c.job, err = c.m.k.Start(w, launch); err != nil {
		return err
	}
	if c.stdin != nil {
		if c.stdin.Feed(request.Stdin); !c.stream || request.StdinComplete {
			c.stdin.Close()
		}
	}
	if request.Timeout != nil {
		c.deadline = c.m.k.After(int64(request.Timeout.AsDuration()))
	}
	c.m.commands[c.id] = c
	c.watch()
	return nil
}

// watch sets up what is not saved.
func (c *command) watch() {
	for i, pipe := range c.outputs {
		pipe.Room = func() (int64, bool) { return c.room(i) }
	}
	if c.deadline != 0 {
		c.at(c.deadline, func(*kernel.Waiter) error {
			_, ended := c.job.Status()
			c.timedOut, c.deadline = !ended, 0
			c.job.Kill()
			return nil
		})
	}
	if c.lastSeen = c.m.k.Running(); c.transient {
		c.at(c.m.k.After(int64(lease)), c.enforceLease)
	}
	c.job.Ended = c.ended
	if _, ended := c.job.Status(); ended {
		c.ended()
	}
}

// at runs f at a time, unless the command has finished by then.
func (c *command) at(when int64, f func(*kernel.Waiter) error) {
	c.timers = append(c.timers, c.m.k.At(when, func(w *kernel.Waiter) error {
		if c.m.commands[c.id] != c {
			return nil
		}
		return f(w)
	}))
}

func (c *command) stopTimers() {
	for _, t := range c.timers {
		t.Stop()
	}
}

func (c *command) enforceLease(w *kernel.Waiter) error {
	if left := c.lastSeen + lease - c.m.k.Running(); left > 0 {
		w.Until(c.m.k.After(int64(left)))
		return w.On(&c.changed)
	}
	c.job.Kill()
	return nil
}

// room is the Room of one of its outputs.
func (c *command) room(i int) (bytes int64, drop bool) {
	k := c.m.k
	if c.stream {
		return int64(c.acked[i] + streamWindow - c.outputs[i].Log.End()), false
	}
	room := k.Limits().OutputBytes - c.outputs[0].Log.Len() - c.outputs[1].Log.Len()
	if k.Overdrawn() {
		room = min(room, 64<<10-c.outputs[i].Log.Len()) // enough to say why it failed
	}
	return room, true
}

// acknowledge lets a streamed command go on, and keeps what a reader that is
// cut off might ask for again.
func (c *command) acknowledge(i int, offset uint64) {
	if !c.stream || offset <= c.acked[i] {
		return
	}
	keep := uint64(c.m.k.Limits().OutputBytes)
	if c.acked[i] = offset; c.m.k.Overdrawn() {
		keep = 0
	}
	c.outputs[i].Trim(offset - min(keep, offset))
}

// ended is called when the command's program has exited.
func (c *command) ended() {
	open := func() bool { return c.outputs[0].Open() || c.outputs[1].Open() }
	if !open() && c.finish() == nil {
		return
	}
	now, grace := c.m.k.Now(), c.m.host.grace
	due := now + int64(grace)
	c.at(now, func(w *kernel.Waiter) error {
		if !open() || c.m.k.Now() >= due && !c.heldBack() {
			return c.finish()
		}
		// Time that writers spend waiting for the reader is not their fault.
		if c.heldBack() {
			due = c.m.k.Now() + int64(grace)
		}
		w.Until(due)
		return w.On(&c.outputs[0].Changed, &c.outputs[1].Changed)
	})
}

func (c *command) heldBack() bool {
	stdout, _ := c.room(0)
	stderr, _ := c.room(1)
	return c.stream && min(stdout, stderr) < linux.PIPE_BUF
}

// finish turns the command into a result. It may find a blob missing.
func (c *command) finish() error {
	m := c.m
	if err := m.results.makeRoom(c.id, m.k.Now(), m.resultBudget()); err != nil {
		return err
	}
	ws, _ := c.job.Status()
	r := &result{saved: &checkpoint.Result{
		Fingerprint: c.fingerprint, Time: m.k.Now(), End: int32(ws), TimedOut: c.timedOut, History: c.history.save(),
		Truncated: c.outputs[0].Dropped || c.outputs[1].Dropped, Size: c.outputs[0].Log.Len() + c.outputs[1].Log.Len(),
	}}
	r.saved.Stdout, r.saved.Stderr = c.outputs[0].Log.Save(&r.links), c.outputs[1].Log.Save(&r.links)
	// Running it again would do no harm unless it has changed something, has left
	// something behind, or would be found half done.
	r.needsCommit = m.k.Affected() || c.job.Alive() || c.captured
	m.results.add(c.id, r)

	delete(m.commands, c.id)
	if c.job.Alive() {
		m.forgetLeftovers()
		m.leftovers[c.id] = c.job
	}
	for _, pipe := range []*kernel.Pipe{c.stdin, c.outputs[0], c.outputs[1]} {
		if pipe != nil {
			pipe.Close()
		}
	}
	c.stopTimers()
	c.changed.Wake()
	return nil
}

func (m *Machine) forgetLeftovers() {
	maps.DeleteFunc(m.leftovers, func(_ string, job *kernel.Job) bool { return !job.Alive() })
}

// command returns a running command. It returns neither that nor an error for
// one that has finished.
func (m *Machine) command(id string) (*command, error) {
	if c := m.commands[id]; c != nil {
		c.lastSeen = m.k.Running()
		return c, nil
	}
	r, err := m.results.find(id)
	if r == nil && err == nil {
		err = status.Errorf(status.NotFound, "the VM has no command with request ID %q", id)
	}
	return nil, err
}

func (m *Machine) writeCommand(ctx context.Context, r *machine.WriteCommand) error {
	input, due := r.GetInput(), m.k.Now()+int64(Heartbeat)
	return m.k.Do(ctx, func(w *kernel.Waiter) error {
		c, err := m.command(r.RequestId)
		if status.CodeOf(err) == status.NotFound {
			return errRolledBack
		}
		if c == nil || !c.stream || input == nil {
			return err
		}
		if c.stdin == nil {
			if len(input.Data) > 0 {
				return status.Errorf(status.FailedPrecondition, "the command was started with stdin_complete, and takes no input")
			}
			return nil
		}
		if r.After > c.history.sequence {
			return errRolledBack
		}
		if fresh, err := checkInput(input.Sequence, c.history.sequence, input.Data); !fresh {
			return err
		}
		if c.stdin.Full() && len(input.Data) > 0 {
			return m.awaitRoom(w, &c.stdin.Changed, due)
		}
		if c.stdin.Feed(input.Data); input.Eof {
			c.stdin.Close()
		}
		c.history.sequence = max(c.history.sequence, input.Sequence)
		c.changed.Wake()
		return nil
	})
}

func (m *Machine) killCommand(ctx context.Context, r *api.KillExecRequest, id once) error {
	signal := linux.Signal(r.Signal)
	if signal != 0 && !signal.Valid() {
		return status.Errorf(status.InvalidArgument, "there is no signal %d", signal)
	}
	err := m.doOnce(ctx, id, func(*kernel.Waiter) error {
		c, err := m.command(r.RequestId)
		job := m.leftovers[r.RequestId]
		if c != nil {
			job = c.job
		}
		switch {
		case job == nil:
			return err
		case signal == 0:
			job.Kill()
		default:
			job.Signal(signal)
		}
		return nil
	})
	if err != nil || signal != 0 {
		return err
	}
	return m.durable(ctx)
}

func (c *command) save(capture *kernel.Capture) *checkpoint.Command {
	c.captured = true
	return &checkpoint.Command{
		Id: c.id, Fingerprint: c.fingerprint, Stream: c.stream, Transient: c.transient, Deadline: c.deadline, TimedOut: c.timedOut,
		Job: capture.Job(c.job), Stdin: capture.Pipe(c.stdin), Stdout: capture.Pipe(c.outputs[0]), Stderr: capture.Pipe(c.outputs[1]),
		History: c.history.save(),
	}
}

func (m *Machine) restoreCommand(r *kernel.Restored, saved *checkpoint.Command, copied bool) {
	c := &command{
		m: m, id: saved.Id, fingerprint: saved.Fingerprint, stream: saved.Stream, transient: saved.Transient,
		deadline: saved.Deadline, timedOut: saved.TimedOut, history: restoreHistory(saved.History), captured: true,
		job: r.Job(saved.Job), outputs: [2]*kernel.Pipe{r.Pipe(saved.Stdout), r.Pipe(saved.Stderr)},
	}
	if saved.Stdin != 0 {
		c.stdin = r.Pipe(saved.Stdin)
	}
	if r.Err() != nil {
		return
	}
	for i, pipe := range c.outputs {
		end := pipe.Log.End()
		c.acked[i], c.history.rollbacks[i] = end-min(end, streamWindow), c.history.rollbacks[i].add(m.config.Epoch, end)
	}
	if copied {
		// Its caller belongs to the original. Here it runs on, with nobody listening.
		c.id, c.stream, c.transient = rand.Text(), false, false
		if c.stdin != nil {
			c.stdin.Close()
		}
	}
	m.commands[c.id] = c
}
