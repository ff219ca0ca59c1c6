package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/gateway/client"
	"dormouse/proto/api"
)

// Linux's numbers, which are the API's whatever this machine is.
const (
	wholeTree = 0
	sigint    = 2
	sigusr1   = 10
	sigusr2   = 12
	sigpipe   = 13
)

var forwarded = map[os.Signal]int32{
	syscall.SIGHUP: 1, syscall.SIGINT: sigint, syscall.SIGQUIT: 3, syscall.SIGUSR1: sigusr1, syscall.SIGUSR2: sigusr2, syscall.SIGTERM: 15,
}

// ending reports whether the sender of a signal is waiting for this process to end.
func ending(number int32) bool { return number != sigusr1 && number != sigusr2 }

const (
	// interruptGrace is how long a command gets to tidy up after Ctrl-C.
	interruptGrace = 2 * time.Second
	// killWait is how long a client that was told to end tries to tell its command.
	killWait = 5 * time.Second
)

// Exec runs a command on this process's outputs, and passes signals on to its process group. Ctrl-C also ends its
// whole tree: once the command has exited, after a short grace, or at a second Ctrl-C. So does a closed output.
func Exec(ctx context.Context, c *client.Client, req *api.ExecRequest, stdin io.Reader) (*api.Exit, error) {
	req.RequestId = cmp.Or(req.RequestId, rand.Text())
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()

	signals := make(chan os.Signal, 8)
	defer signal.Stop(signals)
	for s := range forwarded {
		// Under nohup, a hang-up stays ignored.
		if s != syscall.SIGHUP || !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	signal.Ignore(syscall.SIGPIPE)

	var exit *api.Exit
	ended := make(chan error, 1)
	go func() {
		var err error
		exit, err = c.Run(ctx, req, client.Stdio{Stdin: stdin, Stdout: os.Stdout, Stderr: os.Stderr})
		ended <- err
	}()

	var grace <-chan time.Time
	delivering, undelivered := context.WithCancelCause(ctx)
	defer undelivered(nil)
	for {
		select {
		case s := <-signals:
			if s == syscall.SIGINT && grace != nil {
				return giveUp(ctx, c, req, sigint)
			} else if s == syscall.SIGINT {
				grace = time.After(interruptGrace)
			}
			go func() {
				// After Ctrl-C, the end of the grace reports an outage.
				if err := deliver(ctx, c, req, forwarded[s]); err != nil && ending(forwarded[s]) && s != syscall.SIGINT {
					undelivered(err)
				}
			}()
		case <-delivering.Done():
			return nil, context.Cause(delivering)
		case <-grace:
			return giveUp(ctx, c, req, sigint)
		case err := <-ended:
			_, fromServer := status.FromError(err)
			switch {
			case errors.Is(err, syscall.EPIPE):
				return giveUp(ctx, c, req, sigpipe)
			case status.Code(err) == codes.Unavailable:
				err = stillRunning(err)
			case !fromServer, err == nil && grace != nil:
				err = cmp.Or(err, killTree(ctx, c, req))
			}
			return exit, err
		}
	}
}

// Input returns standard input for Exec, or nil if it is /dev/null, or a terminal that was not asked for. The command
// then gets /dev/null. Given a pipe, programs such as rg would wait on it, where on a terminal they would not.
func Input(evenTerminal bool) io.Reader {
	stdin, _ := os.Stdin.Stat() // SameFile is false for nil
	null, _ := os.Stat(os.DevNull)
	if os.SameFile(stdin, null) || !evenTerminal && term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	return os.Stdin
}

// deliver waits for a command that has not started yet.
func deliver(ctx context.Context, c *client.Client, req *api.ExecRequest, number int32) error {
	for {
		if err := kill(ctx, c, req, number); status.Code(err) != codes.NotFound {
			return stillRunning(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// giveUp kills the command, and reports it as ended by the signal that was the reason.
func giveUp(ctx context.Context, c *client.Client, req *api.ExecRequest, reason int32) (*api.Exit, error) {
	return &api.Exit{Code: 128 + reason, Signal: reason}, killTree(ctx, c, req)
}

func killTree(ctx context.Context, c *client.Client, req *api.ExecRequest) error {
	if err := kill(ctx, c, req, wholeTree); status.Code(err) != codes.NotFound {
		return stillRunning(err)
	}
	return nil
}

func kill(ctx context.Context, c *client.Client, req *api.ExecRequest, number int32) error {
	if ending(number) { // any other waits out an outage, as the stream does
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, killWait)
		defer cancel()
	}
	_, err := c.KillExec(ctx, &api.KillExecRequest{Vm: req.Vm, RequestId: req.RequestId, Signal: number})
	return err
}

func stillRunning(err error) error {
	if err == nil {
		return nil
	}
	return status.Errorf(codes.Unavailable, "the command may still be running: %s", status.Convert(err).Message())
}
