package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"dormouse/gateway/console"
	"dormouse/proto/api"
)

func (r *remote) exec() *cobra.Command {
	var (
		req     api.ExecRequest
		start   program
		timeout time.Duration
		typed   bool
	)
	cmd := &cobra.Command{
		Use:   "exec [flags] NAME -- PROGRAM [ARGUMENT...]",
		Short: "Run a program in a VM; its streams, signals and exit code pass through",
		Long: `Run a program in a VM. Its streams, signals and exit code pass through, and Ctrl-C ends all that it started.
No shell is involved: for pipes and wildcards, run bash -c. For a terminal, see dormouse shell.

Exit codes that are not the program's: 124 it timed out, 125 dormouse itself failed,
126 it cannot be run, 127 it was not found.`,
		Example: `  dormouse exec dev -- ls -l
  dormouse exec --timeout 30s --cwd /tmp --env CI=1 dev -- bash -c 'make 2>&1 | tail'
  tar c src | dormouse exec dev -- tar x`,
		Args: takes(2, many),
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.DurationVar(&timeout, "timeout", 0, "kill it and its children after this long, like 30s")
	start.flags(flags)
	flags.BoolVarP(&typed, "interactive", "i", false, "pass on what is typed at this terminal; a pipe or a file is always passed on")
	flags.StringVar(&req.RequestId, "request-id", "", "run it at most once: the same `ID` again joins it, or gives its result")
	r.calls(cmd, func(ctx context.Context, args []string) (err error) {
		if timeout < 0 {
			return usageError{errors.New("--timeout cannot be negative")}
		} else if timeout > 0 {
			req.Timeout = durationpb.New(timeout)
		}
		req.Cwd = start.cwd
		if req.Env, err = start.environment(); err != nil {
			return err
		}
		// With the VM known, NOT_FOUND can only be about the program.
		if req.Vm, err = r.Resolve(ctx, args[0]); err != nil {
			return err
		}
		exit, err := console.Exec(ctx, r.Client, &req, console.Input(typed))
		if err == nil && exit.TimedOut {
			return &exitError{exitTimedOut, fmt.Errorf("the command was killed after its timeout of %v", timeout)}
		}
		return exitAs(exit, err)
	})
	// Flags may follow the VM's name too. Those after the program are its own.
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if err := flags.Parse(args[1:]); err != nil {
			return badFlag(cmd, err)
		}
		if flags.Changed("help") {
			return pflag.ErrHelp
		}
		req.Argv = flags.Args()
		if len(req.Argv) == 0 {
			return usageError{errors.New("the program is missing")}
		}
		return checkText(req.Argv)
	}
	return cmd
}

func checkText(argv []string) error {
	if i := slices.IndexFunc(argv, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		return fmt.Errorf("the argument %q is not UTF-8: pass such bytes on standard input, or as $'\\xNN' in bash -c", argv[i])
	}
	return nil
}

// exitAs ends this process as a program ended, or as a shell would if it could not be started.
func exitAs(exit *api.Exit, err error) error {
	aboutProgram := strings.HasPrefix(status.Convert(err).Message(), "cannot run")
	switch {
	case err == nil:
		return &exitError{code: int(exit.Code)}
	case aboutProgram && status.Code(err) == codes.NotFound:
		return &exitError{exitNoProgram, err}
	case aboutProgram && status.Code(err) == codes.FailedPrecondition:
		return &exitError{exitCannotRun, err}
	}
	return err
}
