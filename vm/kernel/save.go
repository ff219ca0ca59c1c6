package kernel

import (
	"context"
	"slices"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/fs"
	"dormouse/vm/image"
	"dormouse/vm/linux"
	"dormouse/vm/wasm"
)

// abiVersion is that of docs/abi.md. The rewriter holds it, since it fixes the
// meaning of saved stacks too.
const abiVersion = wasm.Version

// A Capture is the VM at one moment.
//
// Nothing pauses for it. The kernel's data is copied at once, under the lock.
// A process that has run since its last snapshot is left owing a new one, which
// it takes before the kernel does anything more for it. It may compute until
// then, but nobody can have seen that, so it is as if it had been quicker.
type Capture struct {
	Kernel *checkpoint.Kernel
	Links  blob.Links
	// Packages are the roots of this image's packages that it refers to.
	Packages []blob.Hash
	// WakeAt is what Activity said.
	WakeAt int64

	k       *Kernel
	number  uint64
	effects uint64
	debts   int
	paid    Queue

	inodes    map[*fs.Inode]uint32
	files     map[*File]uint32
	pipes     map[*Pipe]uint32
	terminals map[*Terminal]uint32
	jobs      map[*Job]uint32
	packages  map[blob.Hash]bool
}

type debt struct {
	capture *Capture
	saved   *checkpoint.Process
}

// Capture records the VM, one capture at a time. Under the same lock, extend adds
// the host's own state. With freeze, nothing happens after that moment until
// Thaw. Call it from outside the lock.
func (k *Kernel) Capture(freeze bool, extend func(*Capture)) (*Capture, error) {
	var c *Capture
	err := k.do(context.Background(), true, func(w *Waiter) error {
		if c == nil {
			c = k.capture()
			k.frozen = k.frozen || freeze
			extend(c)
		}
		if c.debts > 0 {
			return w.On(&c.paid)
		}
		return nil
	})
	return c, err
}

// Thaw lets a frozen VM go on. Call it from outside the lock.
func (k *Kernel) Thaw() {
	k.Inspect(func() {
		k.frozen = false
		k.thawed.Wake()
	})
}

func (k *Kernel) capture() *Capture {
	k.captures++
	k.dirty = false
	k.inFlight += k.Files.Unsaved()
	c := &Capture{
		k: k, number: k.captures, effects: k.allEffects(),
		inodes: map[*fs.Inode]uint32{}, files: map[*File]uint32{}, pipes: map[*Pipe]uint32{},
		terminals: map[*Terminal]uint32{}, jobs: map[*Job]uint32{}, packages: map[blob.Hash]bool{},
	}
	_, c.WakeAt = k.Activity()
	c.Kernel = &checkpoint.Kernel{
		AbiVersion: abiVersion, Time: k.Now(), BootTime: k.bootTime, Captures: k.captures,
		LastPid: k.lastPID, LastAnonymousInode: k.lastAnonymous, Filesystem: k.Files.Save(&c.Links),
	}
	for _, p := range k.sortedProcesses() {
		c.Kernel.Processes = append(c.Kernel.Processes, c.process(p))
	}
	for inode, locks := range k.locks {
		for _, l := range locks {
			c.Kernel.Locks = append(c.Kernel.Locks, &checkpoint.Lock{
				Inode: c.inode(inode), Pid: l.owner.pid, File: c.file(l.owner.file),
				Flock: l.flock, Exclusive: l.exclusive, Start: l.start, End: l.end,
			})
		}
	}
	// The store is about to stop keeping these, so nothing may start to use them.
	for hash, pkg := range k.foreign {
		if !c.packages[hash] {
			pkg.Ungraft(k.Files)
			delete(k.foreign, hash)
		}
	}
	return c
}

// position lists a shared thing once, and returns where. Nil is at zero.
func position[T, Saved any](known map[*T]uint32, list *[]Saved, thing *T, save func() Saved) uint32 {
	if thing != nil && known[thing] == 0 {
		saved := save()
		*list = append(*list, saved)
		known[thing] = uint32(len(*list))
	}
	return known[thing]
}

func (c *Capture) inode(n *fs.Inode) uint32 {
	var unlisted []*fs.Inode
	for at := n; at != nil && c.inodes[at] == 0; at = at.Parent() {
		unlisted = append(unlisted, at)
	}
	for _, at := range slices.Backward(unlisted) {
		saved := &checkpoint.InodeName{Parent: c.inodes[at.Parent()], Name: []byte(at.Name())}
		if at.Volume().Writable() {
			saved.Number = at.Number
		}
		if pkg := image.PackageOf(at); pkg != nil && pkg.Root == at {
			saved.PackageLink, c.packages[pkg.Hash] = c.Links.Add(blob.Stored(pkg.Hash)), true
			if c.k.foreign[pkg.Hash] == nil {
				c.Packages = append(c.Packages, pkg.Hash)
			}
		}
		c.Kernel.Inodes = append(c.Kernel.Inodes, saved)
		c.inodes[at] = uint32(len(c.Kernel.Inodes))
	}
	return c.inodes[n]
}

func (c *Capture) file(f *File) uint32 {
	return position(c.files, &c.Kernel.Files, f, func() *checkpoint.File {
		saved := &checkpoint.File{Inode: c.inode(f.inode), Flags: f.flags, Offset: f.offset, Preopen: f.preopen}
		f.object.save(c, saved)
		return saved
	})
}

// Pipe records a pipe, and returns what Restored knows it by.
func (c *Capture) Pipe(pipe *Pipe) uint32 {
	return position(c.pipes, &c.Kernel.Pipes, pipe, func() *checkpoint.Pipe {
		saved := &checkpoint.Pipe{
			Contents: pipe.Log.Save(&c.Links), Number: pipe.inode.Number, ReaderOpens: pipe.readerOpens,
			WriterOpens: pipe.writerOpens, Drained: pipe.drained, Fed: pipe.fed, Dropped: pipe.Dropped,
		}
		if pipe.fifo {
			saved.Fifo = c.inode(pipe.inode)
		}
		return saved
	})
}

// Terminal records a terminal, and returns what Restored knows it by.
func (c *Capture) Terminal(t *Terminal) uint32 {
	return position(c.terminals, &c.Kernel.Terminals, t, func() *checkpoint.Terminal {
		return &checkpoint.Terminal{
			Index: t.index, Discipline: t.discipline.Save(), Modes: t.Modes.Save(),
			Output: t.Output.Save(&c.Links), Typed: t.typed.Save(&c.Links),
			Session: t.session, Foreground: t.foreground, MissedSignal: int32(t.missed),
			Hosted: t.hosted, HungUp: t.hungUp, Locked: t.locked, Opened: t.opened,
		}
	})
}

// Job records a job, and returns what Restored knows it by.
func (c *Capture) Job(j *Job) uint32 {
	return position(c.jobs, &c.Kernel.Jobs, j, func() *checkpoint.Job {
		return &checkpoint.Job{Leader: j.leader, End: (*int32)(j.status)}
	})
}

func (c *Capture) process(p *Process) *checkpoint.Process {
	saved := &checkpoint.Process{
		Pid: p.pid, Parent: p.parentPID(), Group: p.group, Session: p.session,
		Job: c.Job(p.job), Terminal: c.Terminal(p.terminal), Cwd: c.inode(p.cwd),
		Umask: p.umask, Nice: p.nice, Name: []byte(p.name), Signals: p.signals.save(),
		StartTime: p.startTime, CpuTime: p.cpuTime(), ChildrenCpuTime: p.childrenCPU,
		AlarmTime: p.alarm.due, AlarmInterval: p.alarm.interval,
		Stopped: p.stopped, Zombie: p.zombie, HasExecuted: p.hasExecuted, Report: int32(p.report),
		Parked: saveStack(p.parked), Call: new(checkpoint.Call),
	}
	if p.ending {
		saved.Call.End = new(int32(p.status))
	}
	if p.vforkParent != nil {
		saved.VforkParent = p.vforkParent.pid
	}
	for _, limit := range p.limits {
		saved.Limits = append(saved.Limits, limit.Soft, limit.Hard)
	}
	for fd, d := range p.descriptors {
		if d.file != nil {
			saved.Descriptors = append(saved.Descriptors, &checkpoint.Descriptor{Number: uint32(fd), File: c.file(d.file), CloseOnExec: d.closeOnExec})
		}
	}
	if s := p.space; s != nil {
		if s.arguments.ref == nil {
			s.arguments.ref = blob.Draft(s.arguments.data, nil)
		}
		saved.Space = &checkpoint.Space{
			Executable: c.inode(s.executable), ArgumentsLink: c.Links.Add(s.arguments.ref), PendingWord: s.pendingWord, Pages: s.pages,
		}
		if s.changed {
			p.owed = &debt{c, saved}
			c.debts++
			p.waiter.poke()
			return saved
		}
	}
	c.finish(p, saved)
	return saved
}

// finish records what a process alone can change.
func (c *Capture) finish(p *Process, saved *checkpoint.Process) {
	call := saved.Call
	call.Import, call.Args, call.Answered, call.Result = p.call.Import, slices.Clone(p.call.Args[:]), p.phase == answered, p.result
	call.Done, call.Deadline, call.Mark = p.done, p.deadline, p.mark
	if p.space != nil && p.space.snapshot != nil {
		saved.Space.MemoryLink = c.Links.Add(p.space.snapshot.ref)
	}
}

func (p *Process) payDebt() error {
	if p.onStack {
		return errUnwind
	}
	s, c := p.space, p.owed.capture
	var taken *snapshot
	p.k.outsideLock(func() { taken = takeSnapshot(s.instance, s.snapshot) })
	s.snapshot, s.changed = taken, false
	c.finish(p, p.owed.saved)
	p.owed = nil
	c.debts--
	c.paid.Wake()
	return errAgain
}

func (s *signals) save() *checkpoint.Signals {
	saved := &checkpoint.Signals{Blocked: uint64(s.blocked), SavedMask: (*uint64)(s.savedMask)}
	for i, action := range s.actions {
		if action != (linux.Sigaction{}) {
			saved.Actions = append(saved.Actions, &checkpoint.SignalAction{
				Signal: int32(i + 1), Handler: action.Handler, Flags: action.Flags, Mask: uint64(action.Mask),
			})
		}
	}
	for _, info := range s.infos {
		saved.Pending = append(saved.Pending, &checkpoint.PendingSignal{Signal: int32(info.Signal), Code: info.Code, Pid: info.PID, Status: info.Status})
	}
	return saved
}
