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
	cwd             *fs.Inode
	descriptors     []descriptor
	descriptorCount int64 // so that Usage need not walk every table
	signals         signals
	alarm           alarm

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
			child.descriptorCount++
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

// cpuTime returns how long the process has been running, not waiting.
func (p *Process) cpuTime() int64 {
	if p.wokeAt == 0 {
		return p.cpu
	}
	return p.cpu + p.k.Now() - p.wokeAt
}
