package kernel

import (
	"sync"

	"dormouse/proto/checkpoint"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// slave is the side of a terminal that programs use.
type slave struct {
	defaults
	*Terminal
}

func (t *Terminal) open(flags uint32) *File {
	t.slaves++
	t.opened = true
	return t.k.newFile(t.inode, slave{Terminal: t}, flags)
}

func (s slave) close(*Kernel, *File) {
	s.slaves--
	s.Changed.Wake()
}

func (s slave) save(c *Capture, saved *checkpoint.File) {
	saved.Object = &checkpoint.File_Terminal{Terminal: c.Terminal(s.Terminal)}
}

func (s slave) read(p *Process, _ *File, dst *span) error {
	if s.hungUp || dst.left == 0 {
		return nil
	}
	if err := s.checkForeground(p, linux.SIGTTIN); err != nil {
		return err
	}
	d, got := &s.discipline, false
	if !d.Readable() {
		s.room(&p.waiter) // input may be held up by its echo
		s.receive()
	}
	for d.Readable() && dst.left > 0 && (!got || !d.Canonical()) {
		d.Read(int(dst.left), func(b []byte) { dst.give(b) })
		s.receive()
		got = true
	}
	if d.Canonical() && got {
		return nil
	}
	if !d.Canonical() && s.rawReadIsOver(p, dst, got) {
		return nil
	}
	return p.waiter.On(&s.ready)
}

// rawReadIsOver applies VMIN and VTIME.
func (s slave) rawReadIsOver(p *Process, dst *span, got bool) bool {
	chars := s.discipline.Termios.Chars
	least, patience := int64(chars[linux.VMIN]), int64(chars[linux.VTIME])*1e8
	if dst.left == 0 || dst.done >= max(least, 1) || least == 0 && patience == 0 {
		return true
	}
	// With a minimum the timer runs between bytes, and otherwise from the call.
	if patience > 0 && (got || least == 0 && p.deadline == 0) {
		p.deadline = p.k.After(patience)
	}
	return p.expired()
}

// A program's bytes pass through two buffers on their way to the log.
type outputBuffers struct {
	written [16 << 10]byte
	cooked  []byte
}

var outputPool = sync.Pool{New: func() any { return new(outputBuffers) }}

func (s slave) write(p *Process, _ *File, src *span) error {
	if s.hungUp {
		return linux.EIO
	}
	if s.discipline.Termios.Local&linux.TOSTOP != 0 {
		if err := s.checkForeground(p, linux.SIGTTOU); err != nil {
			return err
		}
	}
	buffers := outputPool.Get().(*outputBuffers)
	defer outputPool.Put(buffers)
	for stop := src.done + maxStride; src.left > 0; {
		if s.discipline.Stopped || s.room(&p.waiter) <= 0 {
			return p.waiter.On(&s.ready)
		}
		if src.done >= stop {
			return errAgain
		}
		written := buffers.written[:src.take(buffers.written[:])]
		if s.Errors != nil && src.fd == 2 {
			s.Errors.Append(written)
			s.Errors.Trim(s.Errors.End() - uint64(min(s.Errors.Len(), masterCapacity)))
		}
		buffers.cooked = s.discipline.Output(buffers.cooked[:0], written)
		s.emit(buffers.cooked)
	}
	return nil
}

func (s slave) poll(w *Waiter, _ *File) (events uint16) {
	if s.hungUp {
		return linux.POLLIN | linux.POLLOUT | linux.POLLERR | linux.POLLHUP
	}
	d, least := &s.discipline, 1
	if !d.Readable() {
		s.receive()
	}
	w.watch(&s.ready)
	if chars := d.Termios.Chars; chars[linux.VTIME] == 0 {
		least = max(least, int(chars[linux.VMIN]))
	}
	if d.Canonical() && d.Readable() || !d.Canonical() && d.Available() >= least {
		events |= linux.POLLIN
	}
	if s.room(w) > 0 && !d.Stopped {
		events |= linux.POLLOUT
	}
	return events
}

// master is the side of a terminal that a guest gets from /dev/ptmx.
type master struct {
	defaults
	*Terminal
}

func (k *Kernel) openMaster(inode *fs.Inode, flags uint32) (*File, error) {
	if k.afford(new(Terminal).overhead()) != nil {
		return nil, linux.ENOMEM
	}
	t := k.addTerminal(linux.Winsize{}, false)
	t.locked = true
	return k.newFile(inode, master{Terminal: t}, flags), nil
}

func (m master) close(*Kernel, *File) {
	m.Output.Trim(m.Output.End())
	m.HangUp()
}

func (m master) save(c *Capture, saved *checkpoint.File) {
	saved.Object = &checkpoint.File_TerminalMaster{TerminalMaster: c.Terminal(m.Terminal)}
}

func (m master) abandoned() bool { return m.opened && m.slaves == 0 }

func (m master) read(p *Process, _ *File, dst *span) error {
	switch {
	case m.Output.Len() > 0 || dst.left == 0:
		m.Output.drain(dst)
		m.Flow()
		return nil
	case m.abandoned():
		return linux.EIO
	}
	return p.waiter.On(&m.Changed)
}

func (m master) write(p *Process, _ *File, src *span) error {
	for src.left > 0 {
		if m.typed.Len() >= masterCapacity {
			return p.waiter.On(&m.Changed)
		}
		m.typed.fill(src, masterCapacity-m.typed.Len())
		m.Flow()
	}
	return nil
}

func (m master) poll(w *Waiter, _ *File) (events uint16) {
	w.watch(&m.Changed)
	if m.Output.Len() > 0 {
		events |= linux.POLLIN
	}
	if m.typed.Len() < masterCapacity {
		events |= linux.POLLOUT
	}
	if m.abandoned() {
		events |= linux.POLLHUP
	}
	return events
}
