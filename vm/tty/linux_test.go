//go:build linux

package tty_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"dormouse/vm/linux"
	"dormouse/vm/tty"
)

// hostTerminal is one of the host's own pseudo-terminals.
type hostTerminal struct {
	t             *testing.T
	master, slave int
}

func openHostTerminal(t *testing.T, settings linux.Termios) *hostTerminal {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	require.NoError(t, err)
	require.NoError(t, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(master, unix.TIOCGPTN)
	require.NoError(t, err)
	slave, err := unix.Open(fmt.Sprintf("/dev/pts/%d", number), unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(unix.Close(slave), unix.Close(master))) })
	require.NoError(t, unix.IoctlSetTermios(slave, unix.TCSETS, &unix.Termios{
		Iflag: settings.Input, Oflag: settings.Output, Cflag: settings.Control, Lflag: settings.Local, Cc: settings.Chars,
	}))
	return &hostTerminal{t, master, slave}
}

// reads returns the result of each read until there is nothing left. A read that
// would block first waits for the kernel's worker, so nothing is still on its way.
func (h *hostTerminal) reads(fd int) (got []string) {
	for b := make([]byte, 8192); ; {
		n, err := unix.Read(fd, b)
		if errors.Is(err, unix.EAGAIN) {
			return got
		}
		require.NoError(h.t, err)
		got = append(got, string(b[:n]))
	}
}

func (h *hostTerminal) write(fd int, text string) {
	_, err := unix.Write(fd, []byte(text))
	require.NoError(h.t, err)
}

func (h *hostTerminal) screen() (all string) {
	for _, part := range h.reads(h.master) {
		all += part
	}
	return all
}

func TestMatchesLinux(t *testing.T) {
	keys := []string{
		"a", "b", "Z", "_", "7", " ", " ", "-", "é", "語", "\t", "\t", "\r", "\n", "\x1b", "\x00",
		"\x7f", "\x7f", "\x7f", "\x17", "\x15", "\x04", "\x16", "\x12", "\x03", "\x1a",
	}
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			ours := tty.New(linux.Winsize{})
			settings := ours.Termios
			toggle := func(flags *uint32, candidates ...uint32) {
				for _, flag := range candidates {
					if random.IntN(6) == 0 {
						*flags ^= flag
					}
				}
			}
			toggle(&settings.Input, linux.ICRNL, linux.INLCR, linux.IGNCR, linux.IUTF8)
			toggle(&settings.Output, linux.ONLCR, linux.OCRNL, linux.ONOCR, linux.ONLRET, linux.XTABS)
			toggle(&settings.Local, linux.ICANON, linux.ECHO, linux.ECHOE, linux.ECHOK, linux.ECHOKE, linux.ECHOCTL, linux.ECHONL, linux.IEXTEN, linux.ISIG, linux.NOFLSH)
			ours.Configure(settings)
			host := openHostTerminal(t, settings)

			host.write(host.slave, "one\ttwo\r\nprompt> ")
			require.Equal(t, host.screen(), string(ours.Output(nil, []byte("one\ttwo\r\nprompt> "))))
			var typed string
			for range 60 {
				key := keys[random.IntN(len(keys))]
				typed += key
				var echo []byte
				for _, c := range []byte(key) {
					echo, _ = ours.Receive(echo, c)
				}
				var reads []string
				for ours.Readable() {
					ours.Read(8192, func(b []byte) { reads = append(reads, string(b)) })
				}
				host.write(host.master, key)
				require.Equal(t, host.reads(host.slave), reads, "read after %q with %+v", typed, settings)
				require.Equal(t, host.screen(), string(echo), "echo after %q with %+v", typed, settings)
			}
		})
	}
}
