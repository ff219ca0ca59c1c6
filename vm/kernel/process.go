package kernel

import (
	"maps"
	"slices"

	"dormouse/vm/engine"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

const (
	// initPID is the parent of processes that have none. No such process exists:
	// the kernel reaps its children itself.
	initPID = 1
	maxPID  = 1 << 22

	// processOverhead is what the kernel holds for a process: its tables and its goroutine.
	processOverhead = 32 << 10
)

// A Process is a guest program, and one goroutine that runs it.
type Process struct {
	k        *Kernel
	pid      int32
	parent   *Process // nil for init
	children []*Process
	group    int32
	session  int32
	job      *Job
	terminal *Terminal // its controlling terminal

	inheritance
	cwd         *fs.Inode
	descriptors []descriptor
	signals     signals
	alarm       alarm

	startTime   int64
	cpu         int64
	childrenCPU int64
	wokeAt      int64

	ending      bool // it is to end with status
	status      linux.WaitStatus
	zombie      bool
	stopped     bool
	report      linux.WaitStatus // a stop or resumption that nobody has waited for
	hasExecuted bool
	childEvents Queue

	space *space // nil while a vfork child has it
	// After vfork the child has its parent's space, and the parent its own stack.
	vforkParent *Process
	parked      *engine.Stack

	execution
}

// inheritance is what a child gets by plain copying.
type inheritance struct {
	name   string
	umask  uint32
	nice   int32
	limits [linux.RLIM_NLIMITS]linux.Rlimit
}

func (k *Kernel) newProcess(pid int32) *Process {
	p := &Process{k: k, pid: pid, startTime: k.Now()}
	p.waiter = Waiter{k: k, wake: make(chan struct{}, 1)}
	p.turn = turn{share: &k.share, waiter: &p.waiter}
	k.processes[pid] = p
	return p
}

// admit checks that there is room for another process of some size.
func (k *Kernel) admit(size int64) error {
	if int64(len(k.processes)) >= k.config.Limits.Processes {
		return linux.EAGAIN
	}
	return k.afford(size + processOverhead)
}

// allocate returns a new process, for which admit has made sure of room.
func (k *Kernel) allocate() *Process {
	for k.lastPID = k.lastPID%maxPID + 1; k.lastPID == initPID || k.processes[k.lastPID] != nil; {
		k.lastPID = k.lastPID%maxPID + 1
	}
	k.adjust(processOverhead)
	return k.newProcess(k.lastPID)
}

// sortedProcesses returns the processes in order of ID.
func (k *Kernel) sortedProcesses() []*Process {
	return slices.SortedFunc(maps.Values(k.processes), func(a, b *Process) int { return int(a.pid - b.pid) })
}

func (p *Process) parentPID() int32 {
	if p.parent == nil {
		return initPID
	}
	return p.parent.pid
}

// fork makes a child with a copy of the process's memory, or with vfork the
// memory itself.
func (p *Process) fork(vfork bool) (*Process, error) {
	size := p.space.charged
	if vfork {
		size = 0
	}
	if err := p.admitChild(size); err != nil {
		return nil, err
	}
	if p.onStack {
		return nil, errUnwind
	}
	if !vfork && p.clone == nil {
		// The copy is paid for while it is made, or many could be made at once.
		var err error
		p.k.adjust(size)
		p.k.outsideLock(func() { p.clone, err = p.space.instance.Clone() })
		if p.k.adjust(-size); err != nil {
			return nil, linux.ENOMEM
		}
		return nil, errAgain
	}

	child := p.beget(p.cwd, slices.Clone(p.descriptors))
	if vfork {
		stack := p.space.instance.Stack()
		child.space, child.vforkParent, p.space, p.parked = p.space, p, nil, &stack
	} else {
		child.space, p.clone = p.space.copy(p.k, p.clone), nil
	}
	child.answer(0)
	child.start()
	return child, nil
}

func (p *Process) admitChild(size int64) error {
	if uint64(len(p.k.processes)) >= p.limits[linux.RLIMIT_NPROC].Soft {
		return linux.EAGAIN
	}
	return p.k.admit(size)
}

// beget makes a child that has no memory yet, for which admitChild has made sure of room.
func (p *Process) beget(cwd *fs.Inode, descriptors []descriptor) *Process {
	child := p.k.allocate()
	child.parent, child.group, child.session, child.terminal = p, p.group, p.session, p.terminal
	child.inheritance, child.signals = p.inheritance, p.signals.inherited()
	child.join(p.job)
	child.chdir(cwd)
	child.descriptors = descriptors
	for _, d := range child.descriptors {
		if d.file != nil {
			d.file.references++
		}
	}
	p.children = append(p.children, child)
	return child
}

func (p *Process) chdir(dir *fs.Inode) {
	if dir != nil {
		dir.Hold()
	}
	if p.cwd != nil {
		p.cwd.Release()
	}
	p.cwd = dir
}

// end makes the process exit as soon as it can. The first status stands.
func (p *Process) end(status linux.WaitStatus) {
	if !p.ending {
		p.ending, p.status = true, status
		p.waiter.poke()
	}
}

// exit turns a process whose guest has gone into a zombie.
func (p *Process) exit() {
	k := p.k
	p.zombie, p.stopped, p.report = true, false, 0
	p.alarm.cancel()
	for fd := range p.descriptors {
		_ = p.close(fd) // most are not open
	}
	p.descriptors = nil
	p.chdir(nil)
	p.leaveSpace()
	if p.terminal != nil && p.session == p.pid {
		p.terminal.disown()
	}

	// Groups that were kept from being orphans by this process alone.
	var suspects []int32
	if p.parent != nil && p.parent.anchors(p) {
		suspects = append(suspects, p.group)
	}
	for _, child := range p.children {
		if p.anchors(child) {
			suspects = append(suspects, child.group)
		}
		if child.parent, child.vforkParent = nil, nil; child.zombie {
			child.reap()
		}
	}
	p.children = nil
	for _, group := range suspects {
		if k.hasStopped(group) && k.orphaned(group) {
			k.signalGroup(group, linux.SIGHUP)
			k.signalGroup(group, linux.SIGCONT)
		}
	}

	p.tellParent(p.status)
	if p.parent == nil || p.parent.signals.discardsChildren() {
		p.reap()
	}
	p.job.leave(p)
}

// anchors reports whether p, as a parent, keeps a child's group from being orphaned.
func (p *Process) anchors(child *Process) bool {
	return p.group != child.group && p.session == child.session
}

// orphaned reports whether no shell is left that could resume a group.
func (k *Kernel) orphaned(group int32) bool {
	for _, p := range k.processes {
		if p.group == group && !p.zombie && p.parent != nil && p.parent.anchors(p) {
			return false
		}
	}
	return true
}

func (k *Kernel) hasStopped(group int32) bool {
	for _, p := range k.processes {
		if p.group == group && p.stopped {
			return true
		}
	}
	return false
}

// memberOf returns some process in a group, or nil.
func (k *Kernel) memberOf(group int32) *Process {
	if p := k.processes[group]; p != nil && p.group == group {
		return p
	}
	for _, p := range k.processes {
		if p.group == group {
			return p
		}
	}
	return nil
}

func (p *Process) tellParent(status linux.WaitStatus) {
	if p.parent == nil {
		return
	}
	if p.zombie || p.parent.signals.action(linux.SIGCHLD).Flags&linux.SA_NOCLDSTOP == 0 {
		p.parent.signal(p.childInfo(status))
	}
	p.parent.childEvents.Wake()
}

func (p *Process) childInfo(status linux.WaitStatus) linux.Siginfo {
	info := linux.Siginfo{Signal: linux.SIGCHLD, PID: p.pid, UID: userID}
	info.Code, info.Status = status.Decode()
	return info
}

// reap forgets a zombie.
func (p *Process) reap() {
	delete(p.k.processes, p.pid)
	p.k.adjust(-processOverhead)
	if p.parent != nil {
		p.parent.children = without(p.parent.children, p)
		p.parent.childrenCPU += p.cpu + p.childrenCPU
	}
}

// waitFor returns a child that matches and has news of a kind that the options
// ask for. With WNOHANG it may return none.
func (p *Process) waitFor(matches func(*Process) bool, options uint32) (*Process, linux.WaitStatus, error) {
	found := false
	for _, child := range p.children {
		if !matches(child) {
			continue
		}
		found = true
		kind, status := uint32(linux.WSTOPPED), child.report
		switch {
		case child.zombie:
			kind, status = linux.WEXITED, child.status
		case child.report == 0:
			continue
		case child.report == linux.Continued:
			kind = linux.WCONTINUED
		}
		if options&kind == 0 {
			continue
		}
		if options&linux.WNOWAIT == 0 {
			if child.report = 0; child.zombie {
				child.reap()
			}
		}
		return child, status, nil
	}
	switch {
	case !found:
		return nil, 0, linux.ECHILD
	case options&linux.WNOHANG != 0:
		return nil, 0, nil
	}
	return nil, 0, p.waiter.On(&p.childEvents)
}

// cpuTime returns how long the process has been running, not waiting.
func (p *Process) cpuTime() int64 {
	if p.wokeAt == 0 {
		return p.cpu
	}
	return p.cpu + p.k.Now() - p.wokeAt
}
