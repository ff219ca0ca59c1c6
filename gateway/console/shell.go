// Package console connects this process's own terminal, streams and signals to a VM.
package console

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"dormouse/gateway/client"
	"dormouse/proto/api"
)

// Size returns the size of the terminal on standard input, or nil if there is none.
func Size() *api.TerminalSize {
	cols, rows, err := term.GetSize(int(os.Stdin.Fd()))
	if err != nil || cols == 0 || rows == 0 {
		return nil
	}
	return &api.TerminalSize{Cols: uint32(cols), Rows: uint32(rows)}
}

// Attach shows a shell until it ends. The detach keys, or a signal to end, make it return client.ErrDetached.
func Attach(ctx context.Context, c *client.Client, start *api.WatchShellRequest, detach Keys) (*api.Exit, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Dying of a closed output would leave the terminal raw.
	signal.Ignore(syscall.SIGPIPE)

	screen := &screen{out: os.Stdout}
	notices := &notices{screen: screen, onTerminal: term.IsTerminal(int(os.Stdout.Fd())), redraw: make(chan struct{}, 1)}
	terminal := client.Terminal{Input: os.Stdin, Output: screen, Replay: replay{screen}, OnReset: notices.reset, OnLink: notices.link}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
		if err != nil {
			return nil, err
		}
		defer term.Restore(int(os.Stdin.Fd()), cooked) //nolint:errcheck // the terminal may have gone
		terminal.Input = &keyboard{in: os.Stdin, detach: detach, mute: start.ReadOnly}
		if !start.ReadOnly {
			terminal.Sizes = sizes(ctx, notices.redraw)
		}
	} else if start.ReadOnly {
		terminal.Input = nil
	}
	defer notices.close()

	exit, err := c.Attach(ctx, start, terminal)
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		err = client.ErrDetached
	}
	return exit, err
}

// redrawPause lets a program see one size before the next.
const redrawPause = 100 * time.Millisecond

// sizes carries the terminal's size now, and after each change. To have the program draw itself again, it carries
// one that is a column off first: a size that has not changed tells the program nothing.
func sizes(ctx context.Context, redraw <-chan struct{}) <-chan *api.TerminalSize {
	changed := make(chan os.Signal, 1)
	changed <- syscall.SIGWINCH
	signal.Notify(changed, syscall.SIGWINCH)
	sizes := make(chan *api.TerminalSize)
	go func() {
		defer signal.Stop(changed)
		var (
			next    chan<- *api.TerminalSize
			size    *api.TerminalSize
			off     bool // size is a column off
			restore <-chan time.Time
		)
		for {
			select {
			case <-changed:
				size, next, off = Size(), sizes, false
			case <-redraw:
				if size = Size(); size.GetCols() > 1 {
					size.Cols--
					next, off, restore = sizes, true, nil
				}
			case <-restore:
				size, next = Size(), sizes
			case next <- size:
				if off { // only now, or the right size could take its place unsent
					restore = time.After(redrawPause)
				}
				next, off = nil, false
			case <-ctx.Done():
				return
			}
		}
	}()
	return sizes
}
