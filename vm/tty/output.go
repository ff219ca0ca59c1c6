package tty

import (
	"bytes"

	"dormouse/vm/linux"
)

// Output appends what the screen gets when a program writes b.
func (d *Discipline) Output(screen, b []byte) []byte {
	if !d.out(linux.OPOST) {
		return append(screen, b...)
	}
	// With the usual settings only the last line needs its columns counted.
	if d.Termios.Output == linux.OPOST|linux.ONLCR {
		for end := bytes.IndexByte(b, '\n'); end >= 0; end = bytes.IndexByte(b, '\n') {
			screen = append(append(screen, b[:end]...), '\r', '\n')
			b, d.column, d.lineColumn = b[end+1:], 0, 0
		}
	}
	for _, c := range b {
		screen = d.put(screen, c)
	}
	return screen
}

func (d *Discipline) put(screen []byte, c byte) []byte {
	switch {
	case !d.out(linux.OPOST):
	case c == '\n':
		if d.out(linux.ONLCR) {
			screen = append(screen, '\r')
		}
		if d.out(linux.ONLCR) || d.out(linux.ONLRET) {
			d.column = 0
		}
		d.lineColumn = d.column
	case c == '\r':
		if d.out(linux.ONOCR) && d.column == 0 {
			return screen
		}
		if d.out(linux.OCRNL) {
			c = '\n'
		}
		if c == '\r' || d.out(linux.ONLRET) {
			d.column, d.lineColumn = 0, 0
		}
	case c == '\t':
		spaces := 8 - d.column%8
		if d.column += spaces; d.out(linux.XTABS) {
			return append(screen, "        "[:spaces]...)
		}
	case c == '\b':
		d.column = max(d.column, 1) - 1
	case !isControl(c) && !d.continues(c):
		if d.column++; d.out(linux.OLCUC) && c >= 'a' && c <= 'z' {
			c -= 'a' - 'A'
		}
	}
	return append(screen, c)
}
