package tty

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	escape = 0x1b
	// maxSequence is how far past its length Skip looks for the end of a sequence.
	maxSequence = 4 << 10
	// maxParameters bounds what is remembered of any one setting.
	maxParameters = 256
)

// lasting lists the private modes that a replay needs, in the order to set them:
// screens, then cursor and wrapping, then mouse, focus and paste.
var lasting = []uint32{47, 1047, 1049, 1, 6, 7, 12, 25, 9, 1000, 1002, 1003, 1005, 1006, 1015, 1016, 1004, 2004}

// Modes is what output that has been thrown away left switched on. A terminal
// that is given the Preamble and then the rest behaves as if it had seen all.
type Modes struct {
	private   map[uint32]bool
	keypad    bool
	margins   string
	rendition []byte
}

// Lookahead is how much more than its length Skip wants to be given.
const Lookahead = maxSequence + utf8.UTFMax

// Skip takes in the first length bytes of output, and as many more as it takes
// to end between characters and outside any sequence. It returns how many.
func (m *Modes) Skip(output []byte, length int) int {
	at := 0
	for at < length {
		next := bytes.IndexByte(output[at:length], escape)
		if next < 0 {
			at = length
			break
		}
		at += next
		at += m.sequence(output[at:min(at+maxSequence, len(output))])
	}
	for end := min(at+utf8.UTFMax-1, len(output)); at < end && !utf8.RuneStart(output[at]); {
		at++
	}
	return at
}

// sequence takes in the escape sequence that b starts with, and returns its length.
func (m *Modes) sequence(b []byte) int {
	if len(b) < 2 {
		return len(b)
	}
	switch b[1] {
	case '[':
		end := 2
		for end < len(b) && b[end] >= ' ' && b[end] < '@' {
			end++
		}
		if end == len(b) || b[end] == escape {
			return end
		}
		m.control(b[2:end], b[end])
		return end + 1
	case ']', 'P', '_', '^', 'X':
		// A string ends with a bell, or with the next sequence.
		if end := bytes.IndexAny(b[2:], "\a\x1b"); end >= 0 {
			return 2 + end
		}
		return len(b)
	case '(', ')', '#':
		return min(3, len(b))
	case '=', '>':
		m.keypad = b[1] == '='
	case 'c':
		*m = Modes{}
	case escape:
		return 1
	}
	return 2
}

func (m *Modes) control(parameters []byte, final byte) {
	if len(parameters) > maxParameters {
		return
	}
	if list, ok := bytes.CutPrefix(parameters, []byte("?")); ok && (final == 'h' || final == 'l') {
		for field := range bytes.SplitSeq(list, []byte(";")) {
			if mode, _ := strconv.ParseUint(string(field), 10, 32); slices.Contains(lasting, uint32(mode)) {
				if m.private == nil {
					m.private = map[uint32]bool{}
				}
				m.private[uint32(mode)] = final == 'h'
			}
		}
	}
	if len(bytes.Trim(parameters, "0123456789;:")) > 0 {
		return
	}
	switch final {
	case 'r':
		m.margins = string(parameters)
	case 'm':
		if len(bytes.TrimLeft(parameters, "0")) == 0 || len(m.rendition) > maxParameters {
			m.rendition = m.rendition[:0]
		}
		m.rendition = append(append(m.rendition, ';'), parameters...)
	}
}

// Preamble returns the sequences that put a fresh terminal into these modes.
func (m *Modes) Preamble() []byte {
	var b []byte
	for _, mode := range lasting {
		// Switching off a mode that is off can still move the cursor or switch others off.
		if on, seen := m.private[mode]; on {
			b = fmt.Appendf(b, "\x1b[?%dh", mode)
		} else if seen && (mode == 7 || mode == 25) {
			b = fmt.Appendf(b, "\x1b[?%dl", mode)
		}
	}
	if m.keypad {
		b = append(b, "\x1b="...)
	}
	if m.margins != "" {
		b = fmt.Appendf(b, "\x1b[%sr", m.margins)
	}
	if len(m.rendition) > 0 {
		b = fmt.Appendf(b, "\x1b[%sm", m.rendition)
	}
	return b
}
