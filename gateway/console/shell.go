// Package console connects this process's own terminal, streams and signals to a VM.
package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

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

	screen := &screen{out: os.Stdout}
	terminal := client.Terminal{
		Input:  os.Stdin,
		Output: screen,
		Replay: replay{screen},
		OnReset: func(reason api.ResetReason) {
			if reason == api.ResetReason_RESET_REASON_ROLLED_BACK {
				notice("the server crashed, and the VM is back at its last checkpoint: recent output and typing are lost")
			} else {
				notice("earlier output is no longer kept")
			}
		},
		OnLink: func(err error) {
			// A full-screen program would not know to draw over it.
			if err != nil && !screen.alternate {
				notice("connection lost; reconnecting")
			}
		},
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
		if err != nil {
			return nil, err
		}
		defer term.Restore(int(os.Stdin.Fd()), cooked) //nolint:errcheck // the terminal may have gone
		terminal.Input = &keyboard{in: os.Stdin, detach: detach, mute: start.ReadOnly}
		if !start.ReadOnly {
			terminal.Sizes = sizes(ctx)
		}
	} else if start.ReadOnly {
		terminal.Input = nil
	}
	if term.IsTerminal(int(os.Stdout.Fd())) {
		defer func() { fmt.Print(screen.leaveModes()) }()
		explain := terminal.OnReset
		terminal.OnReset = func(reason api.ResetReason) {
			// A full reset would take the scrollback of the user's own session.
			fmt.Print(screen.leaveModes(), "\x1b[H\x1b[2J")
			explain(reason)
		}
	}

	exit, err := c.Attach(ctx, start, terminal)
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		err = client.ErrDetached
	}
	return exit, err
}

// notice ends its line as a raw terminal needs.
func notice(text string) { fmt.Fprintf(os.Stderr, "\r\n[dormouse: %s]\r\n", text) }

// sizes carries the terminal's size now, and after each change.
func sizes(ctx context.Context) <-chan *api.TerminalSize {
	changed := make(chan os.Signal, 1)
	changed <- syscall.SIGWINCH
	signal.Notify(changed, syscall.SIGWINCH)
	sizes := make(chan *api.TerminalSize)
	go func() {
		defer signal.Stop(changed)
		var next chan<- *api.TerminalSize
		var size *api.TerminalSize
		for {
			select {
			case <-changed:
				size, next = Size(), sizes
			case next <- size:
				next = nil
			case <-ctx.Done():
				return
			}
		}
	}()
	return sizes
}
