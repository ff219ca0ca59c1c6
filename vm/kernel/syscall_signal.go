package kernel

import "dormouse/vm/linux"

const sizeofSignalSet = 8

func (p *Process) loadSignalSet(addr, size uint32) (linux.SignalSet, error) {
	if size != sizeofSignalSet {
		return 0, linux.EINVAL
	}
	b := p.buffer(sizeofSignalSet)
	err := p.copyIn(addr, b)
	return linux.SignalSet(le.Uint64(b)), err
}

func (p *Process) storeSignalSet(addr uint32, set linux.SignalSet) error {
	if addr == 0 {
		return nil
	}
	return p.copyOut(addr, le.AppendUint64(p.scratch[:0], uint64(set)))
}

// A shell makes dozens of these two calls for each command, so they are coded by hand.

func sysSigaction(p *Process, a args) (int64, error) {
	signal := linux.Signal(a[0])
	if !signal.Valid() || a.u32(3) != sizeofSignalSet || a.u32(1) != 0 && signal.Bit()&linux.Unblockable != 0 {
		return 0, linux.EINVAL
	}
	old, b := p.signals.action(signal), p.buffer(16)
	if a.u32(1) != 0 {
		if err := p.copyIn(a.u32(1), b); err != nil {
			return 0, err
		}
		p.signals.setAction(signal, linux.Sigaction{Handler: le.Uint32(b), Flags: le.Uint32(b[4:]), Mask: linux.SignalSet(le.Uint64(b[8:]))})
	}
	if a.u32(2) == 0 {
		return 0, nil
	}
	return 0, p.copyOut(a.u32(2), le.AppendUint64(le.AppendUint32(le.AppendUint32(b[:0], old.Handler), old.Flags), uint64(old.Mask)))
}

func sysSigprocmask(p *Process, a args) (int64, error) {
	old := p.signals.blocked
	if a.u32(1) != 0 {
		set, err := p.loadSignalSet(a.u32(1), a.u32(3))
		switch how := a.int(0); {
		case err != nil:
			return 0, err
		case how == linux.SIG_BLOCK:
			p.signals.block(old | set)
		case how == linux.SIG_UNBLOCK:
			p.signals.block(old &^ set)
		case how == linux.SIG_SETMASK:
			p.signals.block(set)
		default:
			return 0, linux.EINVAL
		}
	}
	return 0, p.storeSignalSet(a.u32(2), old)
}

func sysSigpending(p *Process, a args) (int64, error) {
	return 0, p.storeSignalSet(a.u32(0), p.signals.pending&p.signals.blocked)
}

func sysSigsuspend(p *Process, a args) (int64, error) {
	if p.signals.savedMask == nil {
		mask, err := p.loadSignalSet(a.u32(0), a.u32(1))
		if err != nil {
			return 0, err
		}
		p.replaceMask(mask)
		return 0, errAgain // the new mask may let in a signal that has no handler
	}
	return 0, p.awaitHandler()
}

// awaitHandler blocks a call that no handler restarts.
func (p *Process) awaitHandler() error {
	if p.interrupted() {
		return linux.EINTR
	}
	return errBlocked
}

func sysSigtimedwait(p *Process, a args) (int64, error) {
	set, err := p.loadSignalSet(a.u32(0), a.u32(3))
	if err != nil {
		return 0, err
	}
	if err := p.setTimeout(a.u32(2)); err != nil {
		return 0, err
	}
	if info, ok := p.signals.take(set &^ linux.Unblockable); ok {
		return int64(info.Signal), p.storeIf(a.u32(1), &info)
	}
	if p.expired() {
		return 0, linux.EAGAIN
	}
	return 0, p.awaitHandler()
}

func sysSigtake(p *Process, a args) (int64, error) {
	s := &p.signals
	info, ok := s.take(s.caught &^ s.blocked)
	if !ok {
		p.restoreMask()
		return 0, nil
	}
	action, during := s.action(info.Signal), s.blocked
	frame := struct {
		Action linux.Sigaction // with the mask to go back to
		Info   linux.Siginfo
		_      [linux.SiginfoSize - 24]byte
	}{Action: linux.Sigaction{Handler: action.Handler, Flags: action.Flags, Mask: p.restoreMask()}, Info: info}
	if during |= action.Mask; action.Flags&linux.SA_NODEFER == 0 {
		during |= info.Signal.Bit()
	}
	if s.block(during); action.Flags&linux.SA_RESETHAND != 0 {
		s.setAction(info.Signal, linux.Sigaction{})
	}
	return int64(info.Signal), p.store(a.u32(0), &frame)
}

// send signals the processes that a test selects. Signal zero only looks for one.
func (p *Process) send(selected func(*Process) bool, signal linux.Signal, code int32) error {
	if signal != 0 && !signal.Valid() {
		return linux.EINVAL
	}
	var err error = linux.ESRCH
	for _, target := range p.k.processes {
		if !selected(target) {
			continue
		}
		if err = nil; signal != 0 {
			target.signal(linux.Siginfo{Signal: signal, Code: code, PID: p.pid, UID: userID})
			if target.job != p.job {
				p.k.Affect()
			}
		}
	}
	return err
}

func sysKill(p *Process, a args) (int64, error) {
	pid := int32(a[0])
	if pid == initPID {
		return 0, linux.EPERM
	}
	selected := p.selection(pid)
	return 0, p.send(func(target *Process) bool { return selected(target) && (pid != -1 || target != p) }, linux.Signal(a[1]), linux.SI_USER)
}

func sysTkill(p *Process, a args) (int64, error) {
	if a.int(0) <= 0 {
		return 0, linux.EINVAL
	}
	return 0, p.send(p.selection(int32(a[0])), linux.Signal(a[1]), linux.SI_TKILL)
}

func sysTgkill(p *Process, a args) (int64, error) {
	if a.int(0) != a.int(1) {
		return 0, linux.ESRCH
	}
	return sysTkill(p, a[1:])
}
