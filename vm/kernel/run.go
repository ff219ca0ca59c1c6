package kernel

import (
	"errors"
	"fmt"

	"dormouse/vm/engine"
	"dormouse/vm/linux"
	"dormouse/vm/status"
	"dormouse/vm/wasm"
)

// restartSys is the result of a call that a handler interrupted and that libc
// may make again.
const restartSys = -512

// A phase is where a process stands with its current call.
type phase uint8

const (
	computing phase = iota // it has no call; its goroutine is in the guest
	calling
	answered
)

// progress is what a call has achieved, and all that it remembers between attempts.
type progress struct {
	done     int64  // bytes moved, unless the call says otherwise
	deadline int64  // on the VM's clock
	mark     uint64 // which event it is waiting for
}

// execution is the state of a process's conversation with its guest.
type execution struct {
	call   engine.Call
	phase  phase
	result int64
	progress

	// None of this is saved.
	waiter  Waiter
	turn    turn
	onStack bool            // the guest's frames are on this goroutine's stack
	resting bool            // it is waiting for an event
	owed    *debt           // a capture is waiting for its memory
	clone   engine.Instance // made for a fork that has yet to happen
	spent   []*space        // to be freed outside the lock
	span    span
	scratch [256]byte
}

// A handler serves one of a program's imports.
type handler func(*Process, args) (int64, error)

// args are a call's arguments.
type args []uint64

func (a args) int(i int) int    { return int(int32(a[i])) }
func (a args) u32(i int) uint32 { return uint32(a[i]) }
func (a args) i64(i int) int64  { return int64(a[i]) }

func (p *Process) start() {
	p.k.awake++
	p.wokeAt = p.k.Now()
	p.k.goroutines.Go(p.run)
}

// run is the process's goroutine. An engine may have calls served on top of the
// guest's stack, or unwind for each; a checkpoint or a fork makes it unwind.
func (p *Process) run() {
	defer p.cleanUp()
	defer p.k.Contain(nil)
	onStack := func() int64 { return p.serve(true, nil) }
	var fault error
	for {
		result := p.serve(false, fault)
		if result == engine.Abandon {
			return
		}
		p.freeSpent()
		fault = p.space.instance.Run(result, &p.call, onStack)
	}
}

func (p *Process) cleanUp() {
	k := p.k
	defer k.Contain(nil)
	k.host.scheduler.leave(&p.turn)
	if p.clone != nil {
		p.clone.Release()
	}
	k.Inspect(func() {
		if p.waiter.finish(); p.space != nil {
			p.spent, p.space = append(p.spent, p.space), nil
		}
	})
	p.freeSpent()
}

func (p *Process) freeSpent() {
	for _, s := range p.spent {
		s.free(p.k.host)
	}
	p.spent = nil
}

// serve returns when the guest may go on, with the result of its call. If the
// guest is on the stack it may return Suspend instead, to be called again once
// it is not. Abandon means that the guest has no future.
//
//nolint:errorlint // see wait
func (p *Process) serve(onStack bool, fault error) (result int64) {
	k := p.k
	k.mu.Lock()
	defer k.mu.Unlock()
	defer k.contain(func() { result = engine.Abandon })
	p.onStack = onStack
	if p.phase == computing {
		p.phase, p.progress = calling, progress{}
		k.Touch()
	}
	if fault != nil {
		p.crash(fault)
	}
	for !k.stopped {
		switch err := p.step(); {
		case err == nil && (p.ending || p.zombie):
			return engine.Abandon
		case err == nil:
			p.phase, p.space.changed = computing, true
			return p.result
		case err == errUnwind:
			p.waiter.leave()
			return engine.Suspend
		case err != errAgain:
			p.sleep(err == errBlocked)
		}
	}
	return engine.Abandon
}

// step does the most urgent thing that the process has to do. It returns nil
// only when there is nothing left but to go back to the guest, or to leave it.
func (p *Process) step() error {
	k := p.k
	switch {
	case p.owed != nil:
		return p.payDebt()
	case k.frozen:
		p.waiter.watch(&k.thawed)
		return errBusy
	case p.ending && p.onStack:
		return nil
	case p.ending:
		p.exit()
		p.pause(true)
		k.Touch()
		return nil
	case p.stopped:
		return errBlocked
	case p.actOnSignals():
		return errAgain
	case p.space == nil:
		return errBlocked // until its vfork child is done with it
	case p.space.instance == nil:
		return p.loadSpace()
	case p.phase == calling:
		return p.attempt()
	}
	p.announceSignals()
	return nil
}

// attempt makes the current call.
//
//nolint:errorlint // see wait
func (p *Process) attempt() error {
	if err := p.shareProcessor(p.call.Import == engine.Safepoint); err != nil {
		return err
	}
	p.k.caller = p
	before := p.progress
	result, err := p.dispatch()
	if p.progress != before {
		p.k.Touch()
	}
	if err != nil {
		switch err = p.waiter.load(err); {
		case !isWaiting(err):
			result = -int64(errnoOf(err))
		case err == errBlocked && p.interrupted():
			result = restartSys
		case err == errAgain:
			p.k.outsideLock(func() {})
			return err
		default:
			return err
		}
	}
	p.waiter.finish()
	if p.clone != nil {
		p.clone.Release()
		p.clone = nil
	}
	p.answer(result)
	p.k.Touch()
	return errAgain
}

func (p *Process) answer(result int64) { p.phase, p.result = answered, result }

func errnoOf(err error) linux.Errno {
	if errno, ok := errors.AsType[linux.Errno](err); ok {
		return errno
	}
	if status.CodeOf(err) == status.ResourceExhausted {
		return linux.ENOSPC // the store is full
	}
	return linux.EIO // a blob is corrupt or lost, or a commit failed
}

func (p *Process) dispatch() (int64, error) {
	imports := p.space.program.imports
	switch index := p.call.Import; {
	case index >= 0 && int(index) < len(imports):
		return imports[index](p, p.call.Args[:])
	case index == engine.Safepoint:
		return p.safepoint()
	case index == engine.Grow:
		return p.grow(uint32(p.call.Args[0])), nil
	}
	p.end(linux.Exited(0))
	return 0, nil
}

// safepoint is where a guest that computes is made to listen.
func (p *Process) safepoint() (int64, error) {
	// Its stacks have grown without asking, so all that is left is to end it.
	if p.space.recharge(p.k, 0) != nil {
		p.complain("out of memory: its stack does not fit in the limit memory_bytes")
		p.end(linux.Killed(linux.SIGKILL))
	}
	if limit := &p.limits[linux.RLIMIT_CPU]; limit.Soft != linux.RLIM_INFINITY {
		if used := uint64(p.cpuTime() / 1e9); used >= limit.Hard {
			p.raise(linux.SIGKILL)
		} else if used >= limit.Soft {
			limit.Soft++
			p.raise(linux.SIGXCPU)
		}
	}
	if p.interrupted() {
		return 1, nil
	}
	return 0, nil
}

// grow answers memory.grow.
func (p *Process) grow(pages uint32) int64 {
	s := p.space
	old, layout := s.instance.Pages(), s.program.Layout()
	total := uint64(old) + uint64(pages)
	allowed := min(p.limits[linux.RLIMIT_AS].Soft, p.limits[linux.RLIMIT_DATA].Soft) / wasm.PageSize
	if total > min(uint64(layout.MaxPages), allowed) || s.recharge(p.k, pages) != nil {
		return -1
	}
	if !s.instance.Grow(pages) {
		_ = s.recharge(p.k, 0) // giving memory back cannot fail
		return -1
	}
	s.pages, s.changed = uint32(total), true
	return int64(old)
}

// sleep waits for whatever the last step asked for. A process that rests is
// waiting for an event; one that does not still counts as work for the VM.
func (p *Process) sleep(rest bool) {
	if p.pause(rest); !p.turn.queued || rest || p.k.frozen {
		p.k.host.scheduler.leave(&p.turn)
	}
	p.waiter.sleep(nil)
	if p.wokeAt = p.k.Now(); p.resting {
		p.resting = false
		p.k.awake++
	}
}

// pause stops the process's clock.
func (p *Process) pause(rest bool) {
	now := p.k.Now()
	p.cpu, p.wokeAt = p.cpu+now-p.wokeAt, 0
	p.turn.count(p.cpu)
	if p.resting = rest; rest {
		p.k.awake--
		p.k.idleSince = now
	}
}

// crash ends a process whose guest has trapped, as Linux would for the same fault.
func (p *Process) crash(fault error) {
	signal := linux.SIGSEGV
	if trap, ok := errors.AsType[*engine.Trap](fault); ok && trap.Kind == engine.BadInstruction {
		signal = linux.SIGILL
	} else if ok && trap.Kind == engine.BadArithmetic {
		signal = linux.SIGFPE
	}
	p.complain(fault.Error())
	p.end(linux.Killed(signal))
	if p.owed != nil {
		// The capture saw it alive, but the trap has taken its stack.
		p.owed.saved.Call.End = new(int32(p.status))
	}
}

// complain tells the user, through the process's standard error, what a signal
// or an errno alone cannot. It never waits.
func (p *Process) complain(why string) {
	if f, err := p.file(2); err == nil && f.writable() {
		message := fmt.Appendf(nil, "dormouse: %s: %s\n", p.name, why)
		_ = f.object.write(p, f, localSpan(message, &f.offset)) // it is only a courtesy
	}
}
