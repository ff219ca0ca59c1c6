package vm

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm/blob"
	"dormouse/vm/kernel"
	"dormouse/vm/status"
)

// ErrStopped is the error of a call into a machine that has gone to sleep or
// been closed. The call can be made again on the next activation.
var ErrStopped = kernel.ErrStopped

// Heartbeat is the longest that a call which waits for news goes unanswered.
const Heartbeat = 10 * time.Second

// Config describes one activation of a VM.
type Config struct {
	// ID never changes. A root that was written under another is a fork or an
	// import, and loses its request records.
	ID string
	// Name is the host name.
	Name string
	// Epoch counts activations from 1, with no gaps.
	Epoch uint64
	// Limits may leave fields zero, for the defaults.
	Limits *api.Limits
	// AllowedHosts are where it may send HTTP requests, as network.ParseHost spells them.
	AllowedHosts []string
	// Store is nil for a VM that lives in memory alone.
	Store Store
	// Blobs is where a root is read from. It defaults to Store.
	Blobs blob.Source
	// Evictable promises that the VM is put to sleep if it is Dormant when the
	// host's memory is short. Others may then count on its memory.
	Evictable bool
}

// A Machine is a VM that is awake. It is safe for concurrent use.
type Machine struct {
	host   *Host
	config Config
	k      *kernel.Kernel

	calls    atomic.Int64 // in progress, not counting readers of shells
	lastCall atomic.Int64

	// unbrokenSince is the first epoch from which nothing has been rolled back.
	unbrokenSince uint64
	shells        []*shell
	hungUp        []string // the latest shells that were closed while they ran; not saved
	commands      map[string]*command
	leftovers     map[string]*kernel.Job
	results       results
	transfers     map[string]*transfer
	doneOnce      []uint64

	committer
}

func (h *Host) newMachine(config Config) (*Machine, kernel.Config) {
	if config.Blobs == nil {
		if config.Blobs = config.Store; config.Store == nil {
			config.Blobs = blob.Sources{}
		}
	}
	m := &Machine{
		host: h, config: config, unbrokenSince: config.Epoch,
		commands: map[string]*command{}, leftovers: map[string]*kernel.Job{}, transfers: map[string]*transfer{},
	}
	m.turn = make(chan struct{}, 1)
	kc := kernel.Config{Hostname: config.Name, Limits: withDefaults(config.Limits), Blobs: config.Blobs, Changed: func() {}}
	kc.Network, kc.AllowedHosts = h.network, config.AllowedHosts
	kc.Evictable = config.Evictable
	if config.Store != nil {
		kc.Changed, kc.Commit = m.scheduleCommit, m.commitSoon
	}
	return m, kc
}

// Boot returns a new, empty machine. It commits nothing until something changes.
func (h *Host) Boot(config Config) (*Machine, error) {
	m, kc := h.newMachine(config)
	var err error
	if m.k, err = kernel.Boot(h.kernels, kc); err != nil {
		return nil, err
	}
	m.releaseWhenStopped()
	return m, nil
}

// releaseWhenStopped stops the timers that would keep the machine in memory.
func (m *Machine) releaseWhenStopped() {
	context.AfterFunc(m.k.Context(), func() {
		m.k.Inspect(func() {
			for _, c := range m.commands {
				c.stopTimers()
			}
			for _, t := range m.transfers {
				t.expiry.Stop()
			}
		})
	})
}

// Call makes a call of the API that works inside a VM, or one of package machine.
// It may wait: for a commit if it acknowledges a change, and up to Heartbeat if
// it asks for news or for room.
func (m *Machine) Call(ctx context.Context, request proto.Message) (reply proto.Message, err error) {
	defer m.k.Contain(&err)
	reply, err = m.dispatch(ctx, request)
	if errors.Is(err, errPending) {
		return new(machine.Pending), nil
	} else if err != nil {
		return nil, explainDamage(err, status.DataLoss)
	}
	return reply, nil
}

func (m *Machine) dispatch(ctx context.Context, request proto.Message) (proto.Message, error) {
	if read, ok := request.(*machine.ReadShell); ok {
		return m.readShell(ctx, read)
	}
	m.calls.Add(1)
	defer func() {
		m.lastCall.Store(m.k.Now())
		m.calls.Add(-1)
	}()
	var id once
	if wrapped, ok := request.(*machine.Once); ok {
		r := wrapped.ProtoReflect()
		if field := r.WhichOneof(r.Descriptor().Oneofs().Get(0)); field != nil {
			id, request = once(wrapped.Id), r.Get(field).Message().Interface()
		}
	}
	switch r := request.(type) {
	case *api.OpenShellRequest:
		return m.openShell(ctx, r)
	case *api.WriteShellRequest:
		return new(api.WriteShellResponse), m.writeShell(ctx, r, id)
	case *api.ResizeShellRequest:
		return new(api.ResizeShellResponse), m.resizeShell(ctx, r)
	case *api.CloseShellRequest:
		return new(api.CloseShellResponse), m.closeShell(ctx, r, id)
	case *api.ListShellsRequest:
		return m.listShells(ctx)
	case *machine.DetachShell:
		return new(machine.Done), m.detachShell(ctx, r)
	case *machine.RunCommand:
		return m.runCommand(ctx, r)
	case *machine.WriteCommand:
		return new(machine.Done), m.writeCommand(ctx, r)
	case *api.KillExecRequest:
		return new(api.KillExecResponse), m.killCommand(ctx, r, id)
	case *machine.ReadFiles:
		return m.readFiles(ctx, r)
	case *machine.WriteFiles:
		return new(machine.Done), m.writeFiles(ctx, r)
	case *machine.EndTransfer:
		return new(machine.Done), m.endTransfer(ctx, r.TransferId)
	case *api.ListFilesRequest:
		return m.listFiles(ctx, r)
	case *api.RemoveFileRequest:
		return new(api.RemoveFileResponse), m.removeFile(ctx, r, id)
	}
	return nil, status.Errorf(status.Unimplemented, "a VM does not take %s", proto.MessageName(request))
}

var errPending = errors.New("there is no room for the input yet")

// awaitRoom waits for a guest to read its input, which may be never. A caller on
// another node could not tell that from a lost reply, so it is told at some time.
func (m *Machine) awaitRoom(w *kernel.Waiter, changed *kernel.Queue, due int64) error {
	if m.k.Now() >= due {
		return errPending
	}
	w.Until(due)
	return w.On(changed)
}

// A once names a call that must not take effect twice. Zero names none.
type once uint64

// doOnce is Do for such a call.
func (m *Machine) doOnce(ctx context.Context, id once, f func(*kernel.Waiter) error) error {
	const remembered = 256
	return m.k.Do(ctx, func(w *kernel.Waiter) error {
		if id != 0 && slices.Contains(m.doneOnce, uint64(id)) {
			return nil
		}
		err := f(w)
		if err == nil && id != 0 {
			m.doneOnce = append(m.doneOnce[max(len(m.doneOnce)+1-remembered, 0):], uint64(id))
		}
		return err
	})
}

// Passive reports whether a request only waits for news of a VM that went to
// sleep in some epoch. Such a request need not wake it: answer with Asleep.
func Passive(request proto.Message) (epoch uint64, ok bool) {
	read, ok := request.(*machine.ReadShell)
	return read.GetStatus().GetGeneration(), ok && read.Asleep
}

// Asleep returns the answer to a Passive request while the VM still sleeps.
func Asleep() proto.Message { return &machine.ShellFrames{Asleep: true} }

// Status is a machine's state at some moment.
type Status struct {
	Usage  *api.Usage
	Limits *api.Limits
	// IdleSince is zero while it has work to do.
	IdleSince time.Time
	// WakeAt is when it will have work without being asked, or zero for never.
	WakeAt time.Time
	// Dormant says that it is idle, and has no timer about to fire.
	Dormant bool
}

// Status returns the machine's state, or after Sleep that of its last checkpoint.
func (m *Machine) Status() (s Status) {
	m.k.Inspect(func() {
		idleSince, wakeAt := m.k.Activity()
		if m.slept {
			wakeAt = m.wakeAt
		}
		s = Status{Usage: m.usage(), Limits: m.k.Limits(), WakeAt: timeOf(m.withDeadlines(wakeAt))}
		if idleSince != 0 && m.calls.Load() == 0 && len(m.transfers) == 0 { // a sleep would cut a transfer short
			s.IdleSince = timeOf(max(idleSince, m.lastCall.Load()))
			s.Dormant = kernel.Dormant(idleSince, wakeAt, m.k.Now())
		}
	})
	return s
}

func (m *Machine) usage() *api.Usage {
	usage := m.k.Usage()
	if usage.Shells = int64(len(m.shells)); usage.Shells > 0 {
		usage.NewestShellId = m.shells[usage.Shells-1].id
	}
	return usage
}

// withDeadlines brings a time forward to when a command must be ended, if one must.
func (m *Machine) withDeadlines(wakeAt int64) int64 {
	for _, c := range m.commands {
		wakeAt = kernel.Earliest(wakeAt, c.deadline)
	}
	return wakeAt
}

func timeOf(ns int64) time.Time {
	if ns == 0 {
		return time.Time{}
	}
	return time.Unix(0, ns)
}

// SetLimits replaces the machine's limits.
func (m *Machine) SetLimits(limits *api.Limits) {
	m.k.Inspect(func() { m.k.SetLimits(withDefaults(limits)) })
}

// SetAllowedHosts replaces the machine's allow-list.
func (m *Machine) SetAllowedHosts(hosts []string) {
	m.k.Inspect(func() { m.k.SetAllowedHosts(hosts) })
}

// Close ends the machine without committing, and returns once its memory is free.
func (m *Machine) Close() { m.k.Stop(ErrStopped) }

// Done is closed when the machine has stopped.
func (m *Machine) Done() <-chan struct{} { return m.k.Context().Done() }

// Err returns why the machine stopped by itself: a panic, or ErrFenced.
func (m *Machine) Err() error {
	if err := context.Cause(m.k.Context()); !errors.Is(err, ErrStopped) {
		return err
	}
	return nil
}
