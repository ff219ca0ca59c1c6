package kernel

import "dormouse/vm/linux"

func (m master) ioctl(p *Process, _ *File, request, arg uint32) (int64, error) {
	switch request {
	case linux.TIOCGPTN:
		return 0, p.store(arg, m.index)
	case linux.TIOCSPTLCK:
		var lock int32
		err := p.load(arg, &lock)
		if err == nil {
			m.locked = lock != 0
		}
		return 0, err
	case linux.FIONREAD:
		return 0, p.store(arg, int32(m.Output.Len()))
	case linux.TIOCGPGRP:
		return 0, p.store(arg, m.foreground)
	}
	return 0, m.control(p, request, arg)
}

func (s slave) ioctl(p *Process, _ *File, request, arg uint32) (int64, error) {
	switch {
	case s.hungUp && request == linux.TIOCSPGRP:
		return 0, linux.ENOTTY
	case s.hungUp:
		return 0, linux.EIO
	}
	switch request {
	case linux.TCSETS, linux.TCSETSW, linux.TCSETSF, linux.TCFLSH, linux.TCXONC, linux.TCSBRK, linux.TIOCSPGRP:
		if err := s.checkForeground(p, linux.SIGTTOU); err != nil {
			return 0, err
		}
	}
	return 0, s.control(p, request, arg)
}

// control serves the requests that both sides take. Output is never queued on
// the program's side, so there is none to wait for or to discard.
func (t *Terminal) control(p *Process, request, arg uint32) error {
	d := &t.discipline
	switch request {
	case linux.TCGETS:
		return p.store(arg, &d.Termios)
	case linux.TCSETS, linux.TCSETSW, linux.TCSETSF:
		var termios linux.Termios
		if err := p.load(arg, &termios); err != nil {
			return err
		}
		if request == linux.TCSETSF {
			d.Flush()
		}
		d.Configure(termios)
	case linux.TCFLSH:
		if arg > linux.TCIOFLUSH {
			return linux.EINVAL
		}
		if arg != linux.TCOFLUSH {
			d.Flush()
			t.typed.Trim(t.typed.End())
			t.Changed.Wake()
		}
	case linux.TCXONC:
		if arg > linux.TCION {
			return linux.EINVAL
		}
		if arg <= linux.TCOON {
			d.Stopped = arg == linux.TCOOFF
		} else if t.room(nil) > -echoReserve {
			t.emit([]byte{d.Termios.Chars[linux.VSTOP-(arg-linux.TCOON-1)]})
		}
	case linux.TCSBRK:
	case linux.FIONREAD:
		return p.store(arg, int32(d.Available()))
	case linux.TIOCOUTQ:
		return p.store(arg, int32(0))
	case linux.TIOCGWINSZ:
		return p.store(arg, &d.Size)
	case linux.TIOCSWINSZ:
		var size linux.Winsize
		if err := p.load(arg, &size); err != nil {
			return err
		}
		t.Resize(size)
	default:
		return t.controlSession(p, request, arg)
	}
	t.Flow()
	return nil
}

// controlSession serves the requests of job control.
func (t *Terminal) controlSession(p *Process, request, arg uint32) error {
	if request == linux.TIOCSCTTY && p.terminal != t {
		if !p.mayAdopt(t) {
			return linux.EPERM
		}
		t.adopt(p)
	}
	if p.terminal != t {
		return linux.ENOTTY
	}
	switch request {
	case linux.TIOCSCTTY:
	case linux.TIOCNOTTY:
		if p.terminal = nil; p.session == p.pid {
			t.disown()
		}
	case linux.TIOCGSID:
		return p.store(arg, t.session)
	case linux.TIOCGPGRP:
		return p.store(arg, t.foreground)
	case linux.TIOCSPGRP:
		var group int32
		if err := p.load(arg, &group); err != nil {
			return err
		}
		return t.setForeground(group)
	default:
		return linux.ENOTTY
	}
	return nil
}

func (t *Terminal) setForeground(group int32) error {
	switch member := t.k.memberOf(group); {
	case group < 0:
		return linux.EINVAL
	case member == nil:
		return linux.ESRCH
	case member.session != t.session:
		return linux.EPERM
	}
	if t.foreground = group; t.missed != 0 {
		t.signalFromKey(t.missed)
	}
	t.Changed.Wake()
	return nil
}
