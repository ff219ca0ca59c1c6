package tty_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"dormouse/vm/linux"
	"dormouse/vm/tty"
)

func typeInto(d *tty.Discipline, keys string) {
	for _, c := range []byte(keys) {
		d.Receive(nil, c)
	}
}

func read(d *tty.Discipline) (got string) {
	d.Read(1<<20, func(b []byte) { got = string(b) })
	return got
}

func TestALongLineIsCutButCanBeFinished(t *testing.T) {
	d := tty.New(linux.Winsize{})
	typeInto(&d, strings.Repeat("x", 5000))
	require.False(t, d.Full())
	typeInto(&d, "\r")
	require.True(t, d.Full())
	require.Equal(t, strings.Repeat("x", 4095)+"\n", read(&d))
}

func TestTypeaheadSurvivesAChangeOfMode(t *testing.T) {
	d := tty.New(linux.Winsize{})
	cooked, raw := d.Termios, d.Termios
	raw.Local &^= linux.ICANON
	typeInto(&d, "ls\rpw")
	d.Configure(raw)
	require.Equal(t, 5, d.Available())
	d.Configure(cooked)
	require.Equal(t, "ls\npw", read(&d))
}

func TestFlowControl(t *testing.T) {
	d := tty.New(linux.Winsize{})
	typeInto(&d, "\x13")
	require.True(t, d.Stopped)
	_, signal := d.Receive(nil, 3)
	require.Equal(t, linux.SIGINT, signal)
	require.False(t, d.Stopped, "a signal lets output go on")
}

func TestModes(t *testing.T) {
	for output, preamble := range map[string]string{
		"plain":                                  "",
		"\x1b[?1049h\x1b[?1;2004h\x1b=\x1b[?25l": "\x1b[?1049h\x1b[?1h\x1b[?25l\x1b[?2004h\x1b=",
		"\x1b[?1049h\x1b[?1049l\x1b=\x1b>":       "",
		"\x1b[2;20r\x1b[1m\x1b[0m\x1b[31m":       "\x1b[2;20r\x1b[;0;31m",
		"\x1b[?1000h\x1bc":                       "",
		"\x1b[>4;2m\x1b[?9999h\x1b]0;[?1h\a":     "",
	} {
		var m tty.Modes
		require.Equal(t, len(output), m.Skip([]byte(output), len(output)))
		restored := tty.RestoreModes(m.Save())
		require.Equal(t, preamble, string(restored.Preamble()), "after %q", output)
	}
}

func TestSkipNeverStopsInsideASequenceOrACharacter(t *testing.T) {
	const output = "a\x1b[38;5;1mb語\x1b]0;title\x1b\\c"
	var stops []int
	for length := 1; length <= len(output); length++ {
		if at := new(tty.Modes).Skip([]byte(output), length); len(stops) == 0 || at != stops[len(stops)-1] {
			stops = append(stops, at)
		}
	}
	require.Equal(t, []int{1, 10, 11, 14, 23, 25, 26}, stops)
}

// FuzzDiscipline types, writes, reads and reconfigures at random. The input queue
// must stay bounded, and survive being saved at any point.
func FuzzDiscipline(f *testing.F) {
	f.Add([]byte("hello\x7f\t\x17\r\xff\x01\x02\x16\x03\xff\x00\x09\x04\xff\x03\x1b"))
	f.Fuzz(func(t *testing.T, script []byte) {
		d := tty.New(linux.Winsize{})
		var modes tty.Modes
		for i := 0; i < len(script); i++ {
			if script[i] != 0xff || i+2 >= len(script) {
				if !d.Full() {
					d.Receive(nil, script[i])
				}
				continue
			}
			op, arg, settings := script[i+1], script[i+2], d.Termios
			switch i += 2; op % 8 {
			case 0:
				d.Read(int(arg)+1, func(b []byte) { require.LessOrEqual(t, len(b), int(arg)+1) })
			case 1:
				settings.Local ^= 1 << (arg % 16)
			case 2:
				settings.Input ^= 1 << (arg % 16)
			case 3:
				settings.Output ^= 1 << (arg % 16)
			case 4:
				settings.Chars[int(op/8)%len(settings.Chars)] = arg
			case 5:
				screen := d.Output(nil, script[i:])
				require.LessOrEqual(t, modes.Skip(screen, len(screen)/2), len(screen))
			case 6:
				for range 40 * int(arg) {
					if !d.Full() {
						d.Receive(nil, op)
					}
				}
			case 7:
				restored, err := tty.Restore(d.Save())
				require.NoError(t, err)
				require.True(t, proto.Equal(d.Save(), restored.Save()))
				d = restored
			}
			d.Configure(settings)
		}
		require.LessOrEqual(t, len(d.Save().Input), 4096)
		require.Less(t, len(modes.Preamble()), 2048)
	})
}
