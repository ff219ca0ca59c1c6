package vm

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"dormouse/proto/api"
	"dormouse/proto/checkpoint"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

const maxTerminalSide = 10_000

// A shell is a job on a terminal, and what its clients have seen and typed.
type shell struct {
	m         *Machine
	id        string
	requestID string
	argv      []string
	created   int64
	job       *kernel.Job
	terminal  *kernel.Terminal

	clients   []*client // least recently used first
	delivered uint64    // to a terminal that could answer the queries in it
	rollbacks rollbacks
}

func winsize(size *api.TerminalSize) (linux.Winsize, error) {
	cols, rows := size.GetCols(), size.GetRows()
	if min(cols, rows) < 1 || max(cols, rows) > maxTerminalSide {
		return linux.Winsize{}, status.Errorf(status.InvalidArgument, "a terminal's size must be 1 to %d each way, not %d columns by %d rows", maxTerminalSide, cols, rows)
	}
	return linux.Winsize{Cols: uint16(cols), Rows: uint16(rows)}, nil
}

func (m *Machine) openShell(ctx context.Context, r *api.OpenShellRequest) (opened *api.Shell, err error) {
	size, argv := linux.Winsize{Cols: 80, Rows: 24}, r.Argv
	if r.Size != nil {
		if size, err = winsize(r.Size); err != nil {
			return nil, err
		}
	}
	if len(argv) == 0 {
		argv = []string{"bash"}
	}
	command, err := describe(r, argv)
	if err == nil {
		err = checkID("client_id", r.ClientId)
	}
	if err != nil {
		return nil, err
	}
	// The ID is random so that one that a crash took back is never reused.
	s := &shell{m: m, id: strings.ToLower(rand.Text()[:8]), requestID: r.RequestId, argv: argv}
	command.Connect = func() kernel.Stdio {
		s.terminal = m.k.NewTerminal(size)
		return kernel.Stdio{Terminal: s.terminal}
	}
	err = m.k.Do(ctx, func(w *kernel.Waiter) (err error) {
		if i := slices.IndexFunc(m.shells, func(s *shell) bool { return s.requestID == r.RequestId }); i >= 0 && r.RequestId != "" {
			opened = m.shells[i].describe()
			return nil
		}
		if err := m.makeRoomForShell(); err != nil {
			return err
		}
		if s.job, err = m.k.Start(w, command); err != nil {
			return err
		}
		s.created = m.k.Now()
		if s.connect(); r.ClientId != "" {
			s.hold(s.client(r.ClientId), 0)
		}
		opened = s.describe()
		return nil
	})
	return opened, err
}

func (m *Machine) makeRoomForShell() error {
	for limit := m.k.Limits().Shells; int64(len(m.shells)) >= limit; {
		ended := slices.IndexFunc(m.shells, func(s *shell) bool { return s.exit() != nil })
		if ended < 0 {
			return kernel.Exhausted("shells", limit)
		}
		m.shells = slices.Delete(m.shells, ended, ended+1)
	}
	return nil
}

// connect sets up what is not saved.
func (s *shell) connect() {
	s.m.shells = append(s.m.shells, s)
	s.terminal.Limit, s.job.Ended = s.limit, s.terminal.HangUp
}

func (s *shell) exit() *api.Exit {
	if ws, ended := s.job.Status(); ended {
		return exitOf(ws)
	}
	return nil
}

func (s *shell) size() *api.TerminalSize {
	size := s.terminal.Size()
	return &api.TerminalSize{Cols: uint32(size.Cols), Rows: uint32(size.Rows)}
}

func (s *shell) program() string { return strings.ToValidUTF8(s.terminal.Program(), "\uFFFD") }

func (s *shell) describe() *api.Shell {
	return &api.Shell{
		Id: s.id, Argv: s.argv, Size: s.size(), Program: s.program(), Cwd: api.EscapePath(s.terminal.Folder()),
		CreateTime: timestamppb.New(time.Unix(0, s.created)), Exit: s.exit(),
	}
}

func (m *Machine) shell(id string) (*shell, error) {
	if i := slices.IndexFunc(m.shells, func(s *shell) bool { return s.id == id }); i >= 0 {
		return m.shells[i], nil
	}
	return nil, status.Errorf(status.NotFound, "the VM has no shell %q", id)
}

// onShell is doOnce for a call on one shell.
func (m *Machine) onShell(ctx context.Context, shellID string, id once, f func(*kernel.Waiter, *shell) error) error {
	return m.doOnce(ctx, id, func(w *kernel.Waiter) error {
		s, err := m.shell(shellID)
		if err != nil {
			return err
		}
		return f(w, s)
	})
}

func (m *Machine) listShells(ctx context.Context) (*api.ListShellsResponse, error) {
	list := new(api.ListShellsResponse)
	return list, m.k.Do(ctx, func(*kernel.Waiter) error {
		for _, s := range m.shells {
			list.Shells = append(list.Shells, s.describe())
		}
		return nil
	})
}

func (m *Machine) writeShell(ctx context.Context, r *api.WriteShellRequest, id once) error {
	input, due := r.GetInput(), m.k.Now()+int64(Heartbeat)
	if generation := input.GetGeneration(); generation != 0 && generation < m.unbrokenSince {
		return status.Errorf(status.Aborted, "the input was meant for generation %d, which may have been rolled back", generation)
	}
	if err := checkID("client_id", r.ClientId); err != nil {
		return err
	}
	return m.onShell(ctx, r.ShellId, id, func(w *kernel.Waiter, s *shell) error {
		c := new(client)
		if input.GetSequence() != 0 {
			c = s.client(r.ClientId)
		}
		if fresh, err := checkInput(input.GetSequence(), c.sequence, input.GetData()); !fresh {
			return err
		}
		if s.terminal.Backlog() >= maxInput {
			return m.awaitRoom(w, &s.terminal.Changed, due)
		}
		s.terminal.Type(input.GetData())
		c.accept(s, len(input.GetData()))
		return nil
	})
}

func (m *Machine) resizeShell(ctx context.Context, r *api.ResizeShellRequest) error {
	size, err := winsize(r.Size)
	if err != nil {
		return err
	}
	return m.onShell(ctx, r.ShellId, 0, func(_ *kernel.Waiter, s *shell) error {
		s.terminal.Resize(size)
		return nil
	})
}

func (m *Machine) closeShell(ctx context.Context, r *api.CloseShellRequest, id once) error {
	err := m.onShell(ctx, r.ShellId, id, func(_ *kernel.Waiter, s *shell) error {
		m.shells = slices.DeleteFunc(m.shells, func(other *shell) bool { return other == s })
		if s.exit() == nil {
			const remembered = 64
			m.hungUp = append(m.hungUp[max(len(m.hungUp)+1-remembered, 0):], s.id)
		}
		s.terminal.HangUp()
		s.terminal.Changed.Wake()
		m.k.Affect()
		return nil
	})
	if err != nil {
		return err
	}
	return m.durable(ctx)
}

func (s *shell) save(c *kernel.Capture) *checkpoint.Shell {
	saved := &checkpoint.Shell{
		Id: s.id, RequestId: s.requestID, Argv: s.argv, CreateTime: s.created,
		Job: c.Job(s.job), Terminal: c.Terminal(s.terminal), Delivered: s.delivered, Rollbacks: s.rollbacks,
	}
	for _, client := range s.clients {
		record := &checkpoint.Client{Id: client.id, InputSequence: client.sequence}
		if client.holds(s.m.k.Now()) {
			record.Place = new(client.place)
		}
		saved.Clients = append(saved.Clients, record)
	}
	return saved
}

func (m *Machine) restoreShell(r *kernel.Restored, saved *checkpoint.Shell, copied bool) {
	s := &shell{
		m: m, id: saved.Id, argv: saved.Argv, created: saved.CreateTime,
		job: r.Job(saved.Job), terminal: r.Terminal(saved.Terminal), delivered: saved.Delivered,
	}
	if r.Err() != nil {
		return
	}
	if s.connect(); copied {
		return
	}
	end := s.terminal.Output.End()
	s.requestID, s.rollbacks = saved.RequestId, rollbacks(saved.Rollbacks).add(m.config.Epoch, end)
	if m.unbrokenSince == m.config.Epoch {
		s.delivered = end // it may have been sent, and answered, after the checkpoint's moment
	}
	for _, record := range saved.Clients {
		// A reader keeps its place across a move, or the guest would outrun it.
		c := s.client(record.Id)
		if c.sequence = record.InputSequence; record.Place != nil {
			s.hold(c, *record.Place)
		}
	}
}
