// Package tty is the line discipline, after Linux's drivers/tty/n_tty.c.
//
//	typed ──Receive──▶ input queue ──Read──▶ program
//	           │ echo                           │
//	screen ◀───┴────────────Output◀─────────────┘
//
// It knows nothing of processes and never waits.
package tty

import "dormouse/vm/linux"

// capacity is the size of the input queue, and so of the longest line.
const capacity = 4095

// A Discipline holds a terminal's settings and unread input.
type Discipline struct {
	Termios linux.Termios // change it with Configure
	Size    linux.Winsize
	// Stopped is set between Ctrl-S and Ctrl-Q, when programs may not write.
	Stopped bool

	// In canonical mode the input is some finished lines and then the one being
	// edited. A line that end-of-file finished has no delimiter and may be empty.
	input    []byte
	lines    []uint32
	finished int

	column      uint32
	lineColumn  uint32 // where the line being edited began
	literalNext bool
}

func control(letter byte) byte { return letter ^ 0x40 }

// New returns a discipline with the settings of a new pseudo-terminal.
func New(size linux.Winsize) Discipline {
	return Discipline{Size: size, Termios: linux.Termios{
		Input:   linux.ICRNL | linux.IXON | linux.IUTF8,
		Output:  linux.OPOST | linux.ONLCR,
		Control: linux.B38400 | linux.CS8 | linux.CREAD,
		Local:   linux.ISIG | linux.ICANON | linux.ECHO | linux.ECHOE | linux.ECHOK | linux.ECHOCTL | linux.ECHOKE | linux.IEXTEN,
		Chars: [19]uint8{
			linux.VINTR: control('C'), linux.VQUIT: control('\\'), linux.VERASE: control('?'), linux.VKILL: control('U'),
			linux.VEOF: control('D'), linux.VMIN: 1, linux.VSTART: control('Q'), linux.VSTOP: control('S'),
			linux.VSUSP: control('Z'), linux.VREPRINT: control('R'), linux.VDISCARD: control('O'),
			linux.VWERASE: control('W'), linux.VLNEXT: control('V'),
		},
	}}
}

func (d *Discipline) local(flags uint32) bool { return d.Termios.Local&flags == flags }
func (d *Discipline) in(flags uint32) bool    { return d.Termios.Input&flags == flags }
func (d *Discipline) out(flags uint32) bool   { return d.Termios.Output&flags == flags }

// is reports whether c is one of the special characters. Zero disables one.
func (d *Discipline) is(c byte, index int) bool { return c != 0 && c == d.Termios.Chars[index] }

// Canonical reports whether input is edited and read by the line.
func (d *Discipline) Canonical() bool { return d.local(linux.ICANON) }

// Configure changes the settings. Unread input survives a change of mode.
func (d *Discipline) Configure(t linux.Termios) {
	old := d.Termios
	d.Termios = t
	if (old.Local^t.Local)&linux.ICANON != 0 {
		d.lines, d.finished, d.literalNext = nil, 0, false
		if d.Canonical() && len(d.input) > 0 {
			d.finishLine()
		}
	}
	if old.Input&linux.IXON != 0 && !d.in(linux.IXON) {
		d.Stopped = false
	}
}

// Flush discards unread input.
func (d *Discipline) Flush() { d.input, d.lines, d.finished = d.input[:0], nil, 0 }

// Available returns how many bytes could be read.
func (d *Discipline) Available() int {
	if d.Canonical() {
		return d.finished
	}
	return len(d.input)
}

// Readable reports whether Read has something to say, if only end-of-file.
func (d *Discipline) Readable() bool { return d.Available() > 0 || len(d.lines) > 0 }

// Read passes up to limit bytes to deliver: in canonical mode, of one line.
func (d *Discipline) Read(limit int, deliver func([]byte)) {
	n := min(limit, d.Available())
	if len(d.lines) > 0 {
		n = min(n, int(d.lines[0]))
		d.finished -= n
		if d.lines[0] -= uint32(n); d.lines[0] == 0 {
			d.lines = d.lines[1:]
		}
	}
	deliver(d.input[:n])
	d.input = d.input[n:]
}
