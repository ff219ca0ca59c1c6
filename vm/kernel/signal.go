package kernel

import (
	"math/bits"
	"slices"
	"time"

	"dormouse/vm/linux"
)

type signals struct {
	actions [linux.NSIG]linux.Sigaction
	caught  linux.SignalSet // those with a handler
	blocked linux.SignalSet
	pending linux.SignalSet
	infos   []linux.Siginfo // one for each pending signal
	// savedMask is what sigsuspend or ppoll replaced. It comes back after the
	// handler that ends the call, or with the call if none does.
	savedMask *linux.SignalSet
}

func (s *signals) action(signal linux.Signal) linux.Sigaction { return s.actions[signal-1] }

func (s *signals) setAction(signal linux.Signal, action linux.Sigaction) {
	s.actions[signal-1] = action
	if s.caught &^= signal.Bit(); action.Handler > linux.SIG_IGN {
		s.caught |= signal.Bit()
	}
	if s.ignores(signal) {
		s.discard(signal.Bit())
	}
}

func (s *signals) ignores(signal linux.Signal) bool {
	handler := s.action(signal).Handler
	return handler == linux.SIG_IGN || handler == linux.SIG_DFL && linux.IgnoredByDefault&signal.Bit() != 0
}

// discardsChildren reports whether children leave no zombies.
func (s *signals) discardsChildren() bool {
	action := s.action(linux.SIGCHLD)
	return action.Handler == linux.SIG_IGN || action.Flags&linux.SA_NOCLDWAIT != 0
}

func (s *signals) block(set linux.SignalSet) { s.blocked = set &^ linux.Unblockable }

func (s *signals) inherited() signals {
	return signals{actions: s.actions, caught: s.caught, blocked: s.blocked}
}

func (s *signals) resetHandlers() {
	for i, action := range s.actions {
		if s.actions[i] = (linux.Sigaction{}); action.Handler == linux.SIG_IGN {
			s.actions[i].Handler = linux.SIG_IGN
		}
	}
	s.caught = 0
}

func (s *signals) add(info linux.Siginfo) {
	if bit := info.Signal.Bit(); s.pending&bit == 0 {
		s.pending, s.infos = s.pending|bit, append(s.infos, info)
	}
}

func (s *signals) discard(set linux.SignalSet) {
	s.pending &^= set
	s.infos = slices.DeleteFunc(s.infos, func(info linux.Siginfo) bool { return set&info.Signal.Bit() != 0 })
}

// take removes the lowest pending signal that is in a set.
func (s *signals) take(set linux.SignalSet) (linux.Siginfo, bool) {
	if set &= s.pending; set == 0 {
		return linux.Siginfo{}, false
	}
	signal := linux.Signal(bits.TrailingZeros64(uint64(set)) + 1)
	info := s.infos[slices.IndexFunc(s.infos, func(info linux.Siginfo) bool { return info.Signal == signal })]
	s.discard(signal.Bit())
	return info, true
}

// signal sends the process a signal.
func (p *Process) signal(info linux.Siginfo) {
	s, bit := &p.signals, info.Signal.Bit()
	switch {
	case p.zombie:
		return
	case info.Signal == linux.SIGKILL:
		p.end(linux.Killed(linux.SIGKILL))
		return
	case bit&linux.StopsByDefault != 0:
		s.discard(linux.SIGCONT.Bit())
	case info.Signal == linux.SIGCONT:
		if s.discard(linux.StopsByDefault); p.stopped {
			p.stopped, p.report = false, linux.Continued
			p.tellParent(p.report)
			p.waiter.poke()
		}
	}
	if s.blocked&bit != 0 || !s.ignores(info.Signal) {
		s.add(info)
		p.waiter.poke()
	}
}

// raise sends the process a signal from the kernel.
func (p *Process) raise(signal linux.Signal) {
	p.signal(linux.Siginfo{Signal: signal, Code: linux.SI_KERNEL})
}

// signalGroup sends a process group a signal from the kernel.
func (k *Kernel) signalGroup(group int32, signal linux.Signal) {
	for _, p := range k.processes {
		if p.group == group {
			p.raise(signal)
		}
	}
}

// interrupted reports whether a handler is due.
func (p *Process) interrupted() bool {
	return p.signals.pending&^p.signals.blocked&p.signals.caught != 0
}

// actOnSignals takes one signal that has no handler, and reports whether there was one.
func (p *Process) actOnSignals() bool {
	info, ok := p.signals.take(^p.signals.blocked &^ p.signals.caught)
	if !ok {
		return false
	}
	p.k.Touch()
	switch signal := info.Signal; {
	case p.signals.ignores(signal):
	case signal.Bit()&linux.StopsByDefault == 0:
		p.end(linux.Killed(signal))
	case signal == linux.SIGSTOP || !p.k.orphaned(p.group):
		p.stopped, p.report = true, linux.Stopped(signal)
		p.tellParent(p.report)
	}
	return true
}

// announceSignals is the last step before the guest goes on.
func (p *Process) announceSignals() {
	if p.interrupted() {
		_ = p.store(p.space.pendingWord, uint32(1)) // a guest that gave no address has its handlers run at safepoints
	}
}

// replaceMask blocks other signals for the length of a call.
func (p *Process) replaceMask(mask linux.SignalSet) {
	if s := &p.signals; s.savedMask == nil {
		s.savedMask = new(s.blocked)
		s.block(mask)
	}
}

// restoreMask undoes replaceMask, and returns the mask that results.
func (p *Process) restoreMask() linux.SignalSet {
	if s := &p.signals; s.savedMask != nil {
		s.blocked, s.savedMask = *s.savedMask, nil
	}
	return p.signals.blocked
}

// An alarm is a process's ITIMER_REAL.
type alarm struct {
	due, interval int64
	timer         *time.Timer
}

// minInterval keeps a repeating alarm from taking a processor to itself.
const minInterval = int64(time.Millisecond)

func (a *alarm) cancel() {
	if a.timer != nil {
		a.timer.Stop()
	}
	*a = alarm{}
}

func (p *Process) setAlarm(due, interval int64) {
	if p.alarm.cancel(); due == 0 {
		return
	}
	p.alarm = alarm{due, interval, p.k.At(due, func(*Waiter) error {
		if p.alarm.due != due {
			return nil
		}
		if p.alarm.cancel(); interval > 0 {
			p.setAlarm(p.k.After(max(interval, minInterval)), interval)
		}
		p.raise(linux.SIGALRM)
		p.k.Touch()
		return nil
	})}
}
