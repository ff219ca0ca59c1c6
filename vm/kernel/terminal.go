package kernel

import (
	"strconv"

	"dormouse/vm/fs"
	"dormouse/vm/linux"
	"dormouse/vm/tty"
)

const (
	// Scrollback is how much output a terminal that the host holds keeps.
	Scrollback = 2 << 20
	// masterCapacity is how much waits for a guest that holds the master side.
	masterCapacity = 64 << 10
	// echoReserve lets echo, and so Ctrl-C, go on when programs may not write.
	echoReserve = 64 << 10
	// keystrokes is the most input that is echoed however far behind the host is.
	keystrokes = 64
	// terminalOverhead is what a terminal counts for, scrollback aside.
	terminalOverhead = 16 << 10
)

// A Terminal is a pseudo-terminal. Its master side is the host, or a guest that
// opened /dev/ptmx.
//
//	master ─▶ typed ─▶ discipline ─▶ slave's read
//	master ◀─ Output ◀─ discipline ◀─ slave's write, and echo
type Terminal struct {
	Output Log
	// Modes are those in force where Output starts.
	Modes tty.Modes
	// Changed is woken when the master may have something new to see or to do.
	Changed Queue
	// Limit, if the host sets it, says up to which offset programs may write, and
	// when that will move without being woken. It is not saved.
	Limit func() (offset uint64, until int64)
	// Errors, if the host sets it, gets a copy of what is written to descriptor 2.
	// It is not saved.
	Errors *Log

	k          *Kernel
	index      uint32
	inode      *fs.Inode
	discipline tty.Discipline
	typed      Log
	ready      Queue // the slave may be able to read or write

	session, foreground int32
	missed              linux.Signal // see signalFromKey

	hosted bool
	hungUp bool // the master has gone
	locked bool
	opened bool // the slave has been, at some time
	slaves int
}

func (k *Kernel) newTerminal(index uint32, discipline tty.Discipline) *Terminal {
	t := &Terminal{k: k, index: index, discipline: discipline}
	t.inode = k.dev.ptsVolume.Child(k.dev.pts, strconv.Itoa(int(index)), linux.S_IFCHR|0o620)
	t.inode.Device, t.inode.Object = linux.Mkdev(ptsMajor, index), t
	return t
}

func (k *Kernel) addTerminal(size linux.Winsize, hosted bool) *Terminal {
	var index uint32
	for k.terminals[index] != nil {
		index++
	}
	t := k.newTerminal(index, tty.New(size))
	t.hosted = hosted
	t.register()
	return t
}

func (t *Terminal) register() {
	t.k.terminals[t.index] = t
	t.k.adjust(t.overhead())
}

func (t *Terminal) overhead() int64 {
	if t.hosted {
		return terminalOverhead
	}
	return terminalOverhead + 2*masterCapacity + echoReserve
}

// NewTerminal returns a terminal whose master is the host, until HangUp.
func (k *Kernel) NewTerminal(size linux.Winsize) *Terminal { return k.addTerminal(size, true) }

// Size returns the window's size.
func (t *Terminal) Size() linux.Winsize { return t.discipline.Size }

// Resize sets the window's size.
func (t *Terminal) Resize(size linux.Winsize) {
	if t.discipline.Size != size {
		t.discipline.Size = size
		t.Redraw()
		t.Changed.Wake()
	}
}

// Redraw sends SIGWINCH, on which full-screen programs draw themselves again.
func (t *Terminal) Redraw() {
	t.signal(linux.SIGWINCH)
	t.k.Touch()
}

// Program returns the name of the program in the foreground, if any.
func (t *Terminal) Program() string {
	if p := t.k.memberOf(t.foreground); p != nil {
		return p.name
	}
	return ""
}

// Folder returns where the program in the foreground works, or "" if there is no such place.
func (t *Terminal) Folder() string {
	// The first program of a pipeline may have ended, and the session's leader then stands in for it.
	for _, p := range []*Process{t.k.memberOf(t.foreground), t.k.processes[t.session]} {
		if p != nil && p.cwd != nil && p.cwd.Names > 0 {
			return p.cwd.Path()
		}
	}
	return ""
}

// Backlog returns how much has been typed that the line discipline has no room for yet.
func (t *Terminal) Backlog() int64 { return t.typed.Len() }

// Type takes input from the master, however much.
func (t *Terminal) Type(b []byte) {
	if t.hungUp {
		return
	}
	// Ctrl-C would discard a paste that nobody reads, so it need not wait behind one.
	if len(b) == 1 && t.discipline.SignalFor(b[0]) != 0 && t.discipline.Termios.Local&linux.NOFLSH == 0 {
		t.typed.Trim(t.typed.End())
	}
	t.typed.Append(b)
	t.Flow()
	t.k.Touch()
}

// Flow moves what can be moved. The host calls it when Limit has risen.
func (t *Terminal) Flow() {
	t.receive()
	t.ready.Wake()
}

// receive passes what has been typed to the line discipline, as far as it has
// room, and the echo has.
func (t *Terminal) receive() {
	if t.typed.Len() == 0 {
		return
	}
	d, room, backlog := &t.discipline, t.room(nil)+echoReserve, t.typed.Len()
	if t.hosted && backlog <= keystrokes {
		room = echoReserve
	}
	var echo []byte
	for stalled := false; !stalled && t.typed.Len() > 0; {
		view, used := t.typed.view(t.typed.Start()), 0
		for _, c := range view {
			if stalled = d.Full() && d.SignalFor(c) == 0 || int64(len(echo)) >= room; stalled {
				break
			}
			var signal linux.Signal
			if echo, signal = d.Receive(echo, c); signal != 0 {
				t.signalFromKey(signal)
			}
			used++
		}
		t.typed.Trim(t.typed.Start() + uint64(used))
	}
	if t.typed.Len() == backlog {
		return
	}
	t.ready.Wake()
	// The master has news only if there was an echo, or it was waiting to type more.
	if len(echo) > 0 || backlog >= masterCapacity {
		t.emit(echo)
	}
}

// room returns how much programs may write, and has a waiter woken when it grows.
func (t *Terminal) room(w *Waiter) int64 {
	switch {
	case !t.hosted:
		return masterCapacity - t.Output.Len()
	case t.Limit == nil:
		return Scrollback
	}
	limit, until := t.Limit()
	room := int64(limit - t.Output.End())
	if w != nil && room <= 0 {
		w.Until(until)
	}
	return room
}

func (t *Terminal) emit(b []byte) {
	t.Output.Append(b)
	// The start moves in strides, each to the end of an escape sequence.
	for t.hosted && t.Output.Len() > Scrollback+logChunk+tty.Lookahead {
		head := t.Output.Copy(t.Output.Start(), logChunk+tty.Lookahead)
		t.Output.Trim(t.Output.Start() + uint64(t.Modes.Skip(head, logChunk)))
	}
	t.Changed.Wake()
}

func (t *Terminal) signal(signal linux.Signal) {
	if t.foreground != 0 {
		t.k.signalGroup(t.foreground, signal)
	}
}

// signalFromKey keeps a signal that finds the foreground job already gone for the
// next one, as if the key had been pressed a moment later. Otherwise Ctrl-C would
// now and then fail to end a loop of short commands.
func (t *Terminal) signalFromKey(signal linux.Signal) {
	t.missed = signal
	for _, p := range t.k.processes {
		if p.group == t.foreground && !p.ending {
			p.raise(signal)
			t.missed = 0
		}
	}
}

// HangUp closes the master side.
func (t *Terminal) HangUp() {
	if t.hungUp {
		return
	}
	t.hungUp = true
	if leader := t.k.processes[t.session]; leader != nil {
		leader.raise(linux.SIGHUP)
		leader.raise(linux.SIGCONT)
	}
	t.typed.Trim(t.typed.End())
	delete(t.k.terminals, t.index)
	t.k.adjust(-t.overhead())
	t.ready.Wake()
	t.Changed.Wake()
	t.k.Touch()
}

func (p *Process) mayAdopt(t *Terminal) bool {
	return p.session == p.pid && p.terminal == nil && t.session == 0
}

// adopt makes it the controlling terminal of a session's leader.
func (t *Terminal) adopt(p *Process) {
	p.terminal, t.session, t.foreground, t.missed = t, p.session, p.group, 0
}

// disown takes it from its session, whose leader is leaving.
func (t *Terminal) disown() {
	t.signal(linux.SIGHUP)
	t.signal(linux.SIGCONT)
	for _, p := range t.k.processes {
		if p.terminal == t {
			p.terminal = nil
		}
	}
	t.session, t.foreground = 0, 0
}

// checkForeground stops a process in the background that touches its terminal.
// The call is made again when the process is resumed.
func (t *Terminal) checkForeground(p *Process, signal linux.Signal) error {
	if p.terminal != t || t.foreground == 0 || p.group == t.foreground {
		return nil
	}
	immune := p.signals.action(signal).Handler == linux.SIG_IGN || p.signals.blocked&signal.Bit() != 0
	switch {
	case immune && signal == linux.SIGTTOU:
		return nil
	case immune, t.k.orphaned(p.group):
		return linux.EIO
	}
	t.k.signalGroup(p.group, signal)
	if p.interrupted() {
		return errBlocked
	}
	return errAgain
}
