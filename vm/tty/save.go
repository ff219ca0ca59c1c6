package tty

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/linux"
)

type settings struct {
	Termios linux.Termios
	Size    linux.Winsize
}

// Save returns a copy of the discipline's state.
func (d *Discipline) Save() *checkpoint.Discipline {
	encoded, _ := binary.Append(nil, binary.LittleEndian, settings{d.Termios, d.Size}) // its size is fixed
	return &checkpoint.Discipline{
		Settings: encoded, Input: slices.Clone(d.input), LineLengths: slices.Clone(d.lines),
		Column: d.column, LineColumn: d.lineColumn, LiteralNext: d.literalNext, Stopped: d.Stopped,
	}
}

// Restore is the inverse of Save.
func Restore(saved *checkpoint.Discipline) (Discipline, error) {
	var s settings
	_, err := binary.Decode(saved.GetSettings(), binary.LittleEndian, &s)
	d := Discipline{
		Termios: s.Termios, Size: s.Size, Stopped: saved.GetStopped(),
		input: slices.Clone(saved.GetInput()), lines: slices.Clone(saved.GetLineLengths()),
		column: saved.GetColumn(), lineColumn: saved.GetLineColumn(), literalNext: saved.GetLiteralNext(),
	}
	for _, length := range d.lines {
		d.finished += int(length)
	}
	if err != nil || d.finished > len(d.input) || len(d.input)+len(d.lines) > 2*capacity+2 || len(d.lines) > 0 && !d.Canonical() {
		return d, fmt.Errorf("%w: a terminal is malformed", blob.ErrCorrupt)
	}
	return d, nil
}

// Save returns a copy of the modes.
func (m *Modes) Save() *checkpoint.TerminalModes {
	return &checkpoint.TerminalModes{PrivateModes: maps.Clone(m.private), Keypad: m.keypad, Margins: []byte(m.margins), Rendition: slices.Clone(m.rendition)}
}

// RestoreModes is the inverse of Modes.Save. It takes over the message.
func RestoreModes(saved *checkpoint.TerminalModes) Modes {
	return Modes{saved.GetPrivateModes(), saved.GetKeypad(), string(saved.GetMargins()), saved.GetRendition()}
}
