package tty

import (
	"unicode/utf8"

	"dormouse/vm/linux"
)

// SignalFor returns the signal that typing c would raise, or zero.
func (d *Discipline) SignalFor(c byte) linux.Signal {
	switch {
	case !d.local(linux.ISIG) || d.literalNext:
	case d.is(c, linux.VINTR):
		return linux.SIGINT
	case d.is(c, linux.VQUIT):
		return linux.SIGQUIT
	case d.is(c, linux.VSUSP):
		return linux.SIGTSTP
	}
	return 0
}

// Full reports whether Receive must wait for a program to read. A line that is
// too long never makes it wait, or nothing could finish the line.
func (d *Discipline) Full() bool {
	return len(d.input)+len(d.lines) >= capacity && d.Readable()
}

// Receive takes one typed byte, when the queue is not Full or the byte raises a
// signal. It appends the echo to screen, and returns the signal, if any.
func (d *Discipline) Receive(screen []byte, c byte) ([]byte, linux.Signal) {
	if d.in(linux.ISTRIP) {
		c &= 0x7f
	}
	if d.literalNext {
		d.literalNext = false
		return d.accept(screen, c), 0
	}
	if d.in(linux.IXON) && (d.is(c, linux.VSTART) || d.is(c, linux.VSTOP)) {
		d.Stopped = !d.is(c, linux.VSTART)
		return screen, 0
	}
	signal := d.SignalFor(c)
	if d.in(linux.IXON) && (signal != 0 || d.in(linux.IXANY)) {
		d.Stopped = false
	}
	if signal != 0 {
		if !d.local(linux.NOFLSH) {
			d.Flush()
		}
		return d.echo(screen, c), signal
	}

	typed := c
	switch {
	case c == '\r' && d.in(linux.IGNCR):
		return screen, 0
	case c == '\r' && d.in(linux.ICRNL):
		c = '\n'
	case c == '\n' && d.in(linux.INLCR):
		c = '\r'
	}
	switch {
	case d.Canonical():
		return d.edit(screen, c), 0
	case c == '\n' && typed == '\r':
		d.input = append(d.input, c)
		return d.echoRaw(screen, "\n"), 0
	}
	return d.accept(screen, c), 0
}

func (d *Discipline) edit(screen []byte, c byte) []byte {
	extended := d.local(linux.IEXTEN)
	switch {
	case d.is(c, linux.VERASE), d.is(c, linux.VKILL), extended && d.is(c, linux.VWERASE):
		return d.erase(screen, c)
	case extended && d.is(c, linux.VLNEXT):
		d.literalNext = true
		if d.local(linux.ECHOCTL) {
			screen = d.echoRaw(screen, "^\b")
		}
	case extended && d.local(linux.ECHO) && d.is(c, linux.VREPRINT):
		screen = d.echoRaw(d.echo(screen, c), "\n")
		d.lineColumn = d.column
		for _, c := range d.input[d.finished:] {
			screen = d.echo(screen, c)
		}
	case c == '\n':
		if d.local(linux.ECHO) || d.local(linux.ECHONL) {
			screen = d.put(screen, c)
		}
		d.input = append(d.input, c)
		d.finishLine()
	case d.is(c, linux.VEOF):
		d.finishLine()
	case d.is(c, linux.VEOL), extended && d.is(c, linux.VEOL2):
		screen = d.echo(screen, c)
		d.input = append(d.input, c)
		d.finishLine()
	default:
		return d.accept(screen, c)
	}
	return screen
}

func (d *Discipline) finishLine() {
	d.lines = append(d.lines, uint32(len(d.input)-d.finished))
	d.finished = len(d.input)
}

// accept queues an ordinary byte.
func (d *Discipline) accept(screen []byte, c byte) []byte {
	if len(d.input) == d.finished {
		d.lineColumn = d.column
	}
	if len(d.input) < capacity {
		d.input = append(d.input, c)
	}
	return d.echo(screen, c)
}

// erase acts on the erase, word-erase or kill character.
func (d *Discipline) erase(screen []byte, c byte) []byte {
	one := d.is(c, linux.VERASE)
	word := !one && d.is(c, linux.VWERASE)
	if len(d.input) == d.finished {
		return screen
	}
	if !one && !word && !d.local(linux.ECHOK|linux.ECHOKE|linux.ECHOE) {
		d.input = d.input[:d.finished]
		if screen = d.echo(screen, c); d.local(linux.ECHOK) {
			screen = d.echoRaw(screen, "\n")
		}
		return screen
	}
	for inWord := false; len(d.input) > d.finished; {
		start := len(d.input) - 1
		for start > d.finished && d.continues(d.input[start]) {
			start--
		}
		erased := d.input[start]
		if d.continues(erased) || word && inWord && !isWord(erased) {
			break
		}
		inWord = isWord(erased)
		d.input = d.input[:start]
		if one && !d.local(linux.ECHOE) {
			screen = d.echo(screen, c)
		} else {
			screen = d.rubOut(screen, erased)
		}
		if one {
			break
		}
	}
	return screen
}

func (d *Discipline) continues(c byte) bool { return d.in(linux.IUTF8) && !utf8.RuneStart(c) }

// isWord goes by Latin-1, as Linux does, so most UTF-8 letters count.
func isWord(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0xc0 && c != 0xd7 && c != 0xf7
}

func isControl(c byte) bool { return c < ' ' || c == 0x7f }

// width is how many columns the echo of a byte other than a tab takes.
func (d *Discipline) width(c byte) uint32 {
	switch {
	case isControl(c) && d.local(linux.ECHOCTL):
		return 2
	case isControl(c), d.continues(c):
		return 0
	}
	return 1
}

// rubOut takes the echo of a character that has just been erased off the screen.
func (d *Discipline) rubOut(screen []byte, c byte) []byte {
	if c != '\t' {
		for range d.width(c) {
			screen = d.echoRaw(screen, "\b \b")
		}
		return screen
	}
	column := d.lineColumn
	for _, c := range d.input[d.finished:] {
		if column += d.width(c); c == '\t' {
			column = 0
		}
	}
	for range 8 - column%8 {
		screen = d.echoRaw(screen, "\b")
	}
	return screen
}

// echo shows a typed byte, with control characters as ^X.
func (d *Discipline) echo(screen []byte, c byte) []byte {
	switch {
	case !d.local(linux.ECHO):
		return screen
	case d.local(linux.ECHOCTL) && isControl(c) && c != '\t':
		d.column += 2
		return append(screen, '^', control(c))
	}
	return d.put(screen, c)
}

func (d *Discipline) echoRaw(screen []byte, s string) []byte {
	if d.local(linux.ECHO) {
		return d.Output(screen, []byte(s))
	}
	return screen
}
