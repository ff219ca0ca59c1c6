package kernel

import (
	"dormouse/proto/checkpoint"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
	"dormouse/vm/wasm"
)

// addProcess restores what refers to nothing else.
func (r *Restored) addProcess(saved *checkpoint.Process) {
	if !r.check(saved.Pid > initPID && saved.Pid <= maxPID && r.processes[saved.Pid] == nil && saved.Call != nil &&
		len(saved.Limits) == 2*linux.RLIM_NLIMITS && len(saved.Name) <= maxName, "a process is malformed") {
		return
	}
	p := r.newProcess(saved.Pid)
	p.group, p.session, p.name, p.umask, p.nice = saved.Group, saved.Session, string(saved.Name), saved.Umask, saved.Nice
	p.startTime, p.cpu, p.childrenCPU = saved.StartTime, saved.CpuTime, saved.ChildrenCpuTime
	p.turn.counted = p.cpu
	p.alarm = alarm{due: saved.AlarmTime, interval: saved.AlarmInterval}
	p.stopped, p.zombie, p.hasExecuted, p.report = saved.Stopped, saved.Zombie, saved.HasExecuted, linux.WaitStatus(saved.Report)
	for i := range p.limits {
		p.limits[i] = linux.Rlimit{Soft: saved.Limits[2*i], Hard: saved.Limits[2*i+1]}
	}
	if saved.Parked != nil {
		p.parked = restoreStack(saved.Parked)
	}

	call := saved.Call
	p.call.Import, p.phase, p.progress = call.Import, calling, progress{call.Done, call.Deadline, call.Mark}
	copy(p.call.Args[:], call.Args)
	if call.Answered {
		p.answer(call.Result)
	}
	p.ending, p.status = call.End != nil, linux.WaitStatus(call.GetEnd())

	r.restoreSignals(&p.signals, saved.Signals)
	r.adjust(processOverhead)
	r.checkMemory()
}

func (r *Restored) restoreSignals(s *signals, saved *checkpoint.Signals) {
	s.block(linux.SignalSet(saved.GetBlocked()))
	if saved != nil && saved.SavedMask != nil {
		s.savedMask = new(linux.SignalSet(*saved.SavedMask) &^ linux.Unblockable)
	}
	for _, action := range saved.GetActions() {
		if signal := linux.Signal(action.Signal); r.check(signal.Valid() && signal.Bit()&linux.Unblockable == 0, "a signal is unknown") {
			s.setAction(signal, linux.Sigaction{Handler: action.Handler, Flags: action.Flags, Mask: linux.SignalSet(action.Mask)})
		}
	}
	for _, pending := range saved.GetPending() {
		if signal := linux.Signal(pending.Signal); r.check(signal.Valid(), "a signal is unknown") {
			s.add(linux.Siginfo{Signal: signal, Code: pending.Code, PID: pending.Pid, UID: userID, Status: pending.Status})
		}
	}
}

// connect restores what a process refers to.
func (r *Restored) connect(saved *checkpoint.Process) {
	p := r.processes[saved.Pid]
	if p.parent = r.processes[saved.Parent]; p.parent != nil {
		p.parent.children = append(p.parent.children, p)
	}
	if saved.Terminal != 0 {
		p.terminal = r.Terminal(saved.Terminal)
	}
	if p.job = r.Job(saved.Job); p.zombie || r.err != nil {
		return
	}
	p.join(p.job)
	p.chdir(r.inode(saved.Cwd, linux.S_IFDIR))
	for _, d := range saved.Descriptors {
		if f := at(r, r.files, d.File); r.check(int64(d.Number) < max(r.config.Limits.Descriptors, 1024), "a descriptor is beyond the limit") {
			p.install(int(d.Number), f, d.CloseOnExec)
		}
	}
	if saved.VforkParent != 0 && r.check(p.parent != nil && p.parent.parked != nil && !r.lenders[p.parent], "a vfork parent is missing") {
		p.vforkParent, r.lenders[p.parent] = p.parent, true
	}
	if saved.Space != nil {
		r.restoreSpace(p, saved.Space)
	}
}

func (r *Restored) restoreSpace(p *Process, saved *checkpoint.Space) {
	s := &space{executable: r.inode(saved.Executable, linux.S_IFDIR), pendingWord: saved.PendingWord, pages: saved.Pages}
	if s.arguments = r.arguments[saved.ArgumentsLink]; s.arguments == nil {
		ref, data, err := r.read(saved.ArgumentsLink)
		if r.Fail(err); err == nil {
			s.arguments, err = restoreStartBlock(data, ref)
			r.Fail(err)
		}
		r.arguments[saved.ArgumentsLink] = s.arguments
	}
	if saved.MemoryLink != 0 {
		ref, err := r.links.At(saved.MemoryLink)
		r.Fail(err)
		s.snapshot = &snapshot{ref: ref}
	}
	if r.check(s.executable.IsRegular() && s.pages <= 1<<32/wasm.PageSize, "a program is malformed") {
		s.executable.Begin(fs.Executing)
		// Its memory is counted when it is loaded.
		p.space, s.charged = s, int64(len(s.arguments.data))
		r.adjust(s.charged)
		r.checkMemory()
	}
}

// descendFromInit reports whether the processes form a tree, in which only
// those that have no space are waiting for one.
func (r *Restored) descendFromInit() bool {
	var level []*Process
	for _, p := range r.processes {
		if r.lenders[p] && p.space != nil {
			return false
		}
		if p.parent == nil {
			level = append(level, p)
		}
	}
	for i := 0; i < len(level); i++ {
		level = append(level, level[i].children...)
	}
	return len(level) == len(r.processes)
}
