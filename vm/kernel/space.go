package kernel

import (
	"context"
	"errors"

	"dormouse/vm/blob"
	"dormouse/vm/engine"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
	"dormouse/vm/wasm"
)

// A space is a program and its memory: all that execve replaces.
type space struct {
	executable  *fs.Inode
	arguments   *startBlock
	pendingWord uint32 // where libc looks to see whether a handler is due
	pages       uint32
	stacks      int64 // the most that they have taken, since what was touched stays in memory
	charged     int64

	// Both are nil until the process needs them, after a restore. After execve
	// only the instance is.
	program  *program
	instance engine.Instance

	snapshot *snapshot // nil until it is first captured
	changed  bool      // since then
}

func (k *Kernel) newSpace(executable *fs.Inode, arguments *startBlock, prog *program) *space {
	executable.Begin(fs.Executing)
	s := &space{executable: executable, arguments: arguments, program: prog, pages: prog.Layout().Pages}
	s.charged = s.size(0)
	k.adjust(s.charged)
	return s
}

// spaceSize is what a space counts for against the VM's limit, stacks aside.
// The image's code is everyone's, and its programs can be trusted to leave their
// memory below the stack pointer untouched.
func spaceSize(prog *program, pages uint32, arguments *startBlock) int64 {
	size := int64(pages)*wasm.PageSize + int64(len(arguments.data))
	if prog.shared {
		return size - int64(prog.Layout().StackTop)
	}
	return size + prog.Size()
}

func (s *space) size(morePages uint32) int64 {
	if s.instance != nil {
		s.stacks = max(s.stacks, s.instance.Footprint())
	}
	return spaceSize(s.program, s.pages+morePages, s.arguments) + s.stacks
}

// recharge brings the VM's account up to date, with some pages to come.
func (s *space) recharge(k *Kernel, morePages uint32) error {
	size := s.size(morePages)
	if size == s.charged {
		return nil
	}
	err := k.charge(size - s.charged)
	if err == nil {
		s.charged = size
	}
	return err
}

// copy returns the space of a forked child.
func (s *space) copy(k *Kernel, instance engine.Instance) *space {
	s.executable.Begin(fs.Executing)
	k.host.programs.acquire(s.program.hash)
	k.adjust(s.charged)
	c := *s
	c.instance, c.snapshot, c.changed = instance, nil, true
	return &c
}

// leaveSpace gives the space back to a vfork parent, or up for good. The guest
// must be off the stack.
func (p *Process) leaveSpace() {
	s, parent := p.space, p.vforkParent
	p.space, p.vforkParent = nil, nil
	switch {
	case s == nil:
	case parent != nil:
		parent.space = s
		parent.unpark()
		parent.waiter.poke()
	default:
		s.executable.End(fs.Executing)
		p.k.adjust(-s.charged)
		p.spent = append(p.spent, s)
	}
}

func (p *Process) unpark() {
	if s := p.space; p.parked != nil && s != nil && s.instance != nil {
		s.instance.SetStack(*p.parked)
		p.parked, s.changed = nil, true
	}
}

// free runs outside the lock, since scrubbing memory takes time.
func (s *space) free(host *Host) {
	if s.instance != nil {
		s.instance.Release()
	}
	if s.program != nil {
		host.programs.release(s.program)
	}
}

// loadSpace gives a space its instance: a fresh one after execve, or the one
// that a checkpoint describes. It is too late to fail, so a failure is fatal.
func (p *Process) loadSpace() error {
	err := p.waiter.load(p.instantiate())
	if isWaiting(err) {
		return err
	}
	p.waiter.finish()
	if err != nil {
		p.complain("cannot be loaded: " + err.Error())
		p.end(linux.Killed(linux.SIGSEGV))
	}
	return errAgain
}

func (p *Process) instantiate() (err error) {
	k, s := p.k, p.space
	if s.program == nil {
		if s.program, err = k.program(&p.waiter, s.executable); err != nil {
			return err
		}
	}
	layout := s.program.Layout()
	if s.pages < layout.Pages || s.pages > layout.MaxPages {
		return errors.New("its saved memory has the wrong size")
	}
	size := s.size(0)
	if k.memory+size-s.charged > k.restorable() {
		return errors.New("it does not fit in the limit memory_bytes")
	}
	k.adjust(size - s.charged)
	s.charged = size

	var instance engine.Instance
	var restored *snapshot
	k.outsideLock(func() {
		// The old program's instance may be the very one that is wanted next.
		p.freeSpent()
		if instance, err = s.program.Instantiate(); err != nil {
			return
		}
		if restored, err = s.fill(k.ctx, k, instance); err != nil {
			instance.Release()
		}
	})
	if err != nil {
		return err
	}
	s.instance, s.snapshot, s.pages = instance, restored, instance.Pages()
	p.unpark()
	return nil
}

// restorable is the most memory that a checkpoint can bring back. What a VM held
// it gets again, even if its limit has since been lowered, but a forged
// checkpoint does not get whatever it asks for.
func (k *Kernel) restorable() int64 { return max(k.config.Limits.MemoryBytes, 1<<30) * 5 / 4 }

func (s *space) fill(ctx context.Context, k *Kernel, instance engine.Instance) (*snapshot, error) {
	if s.snapshot != nil {
		if !instance.Grow(s.pages - instance.Pages()) {
			return nil, linux.ENOMEM
		}
		return s.snapshot.restore(instance, func(ref *blob.Ref) (*blob.Body, error) { return k.fetchOnce(ctx, ref) })
	}
	for _, segment := range s.program.Layout().Data {
		if !instance.Write(segment.Addr, segment.Data) {
			return nil, errors.New("its data lies outside its memory")
		}
	}
	return nil, nil
}
