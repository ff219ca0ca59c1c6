package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/gateway/client"
	"dormouse/gateway/console"
	"dormouse/proto/api"
)

func (r *remote) shell() *cobra.Command {
	var (
		start    program
		readOnly bool
		detach   = console.Keys{']' - '@'}
	)
	cmd := &cobra.Command{
		Use:   "shell [flags] NAME [SHELL_ID | -- PROGRAM [ARGUMENT...]]",
		Short: "Open a shell in a VM, or return to one",
		Long: `Open a new shell in a VM, or attach to one that is there. Ctrl-] detaches, and so does ending this client:
the shell carries on. When the shell itself exits, its exit code is this command's.`,
		Example: `  dormouse shell dev
  dormouse shell dev lahpqstj    # an ID from dormouse shells dev
  dormouse shell --env ANTHROPIC_API_KEY dev -- pi`,
		Args:              takes(1, many),
		ValidArgsFunction: r.completes(r.vmNames, r.shellIDs),
	}
	start.flags(cmd.Flags())
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "watch, without typing or resizing")
	cmd.Flags().Var(&detach, "detach-keys", "what to press to detach, like ctrl-p,ctrl-q, or none")
	return r.calls(cmd, func(ctx context.Context, args []string) error {
		var argv []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, argv = args[:dash], args[dash:]
		}
		switch {
		case len(args) == 0 || len(args)+min(len(argv), 1) > 2:
			return usageError{errors.New("give a VM, and then either a shell's ID or -- and a program")}
		case len(args) == 1 && readOnly:
			return usageError{errors.New("--read-only watches a shell that is there: give its ID")}
		}
		env, err := start.environment()
		if err = errors.Join(err, checkText(argv)); err != nil {
			return err
		}
		place := &api.WatchShellRequest{ShellId: optional(args, 1), ClientId: rand.Text(), ReadOnly: readOnly}
		if place.Vm, err = r.Resolve(ctx, args[0]); err != nil {
			return err
		}
		if len(args) == 1 {
			shell, err := r.OpenShell(ctx, &api.OpenShellRequest{
				Vm: place.Vm, Size: console.Size(), Argv: argv, Cwd: start.cwd, Env: env, ClientId: place.ClientId,
			})
			if err != nil {
				return exitAs(nil, err)
			}
			place.ShellId = shell.Id
		}
		exit, err := console.Attach(ctx, r.Client, place, detach)
		detached := errors.Is(err, client.ErrDetached)
		if detached || status.Code(err) == codes.Unavailable {
			fmt.Fprintf(os.Stderr, "\n[detached; to return: dormouse shell %s %s]\n", args[0], place.ShellId)
		}
		if detached {
			return nil
		}
		return exitAs(exit, err)
	})
}

func (r *remote) shells() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:     "shells NAME",
		Short:   "List a VM's shells, one a line, each with its ID first",
		Example: "  dormouse shells dev",
		Args:    takes(1, 1),
	}, func(ctx context.Context, args []string) error {
		list, err := r.ListShells(ctx, &api.ListShellsRequest{Vm: args[0]})
		if err != nil {
			return err
		}
		return printList(r, list.Shells, []string{"ID", "STATE", "SIZE", "PROGRAM", "OPENED AS"}, func(s *api.Shell) []string {
			state := "running"
			if s.Exit != nil {
				state = fmt.Sprintf("exited(%d)", s.Exit.Code)
			}
			return []string{s.Id, state, fmt.Sprintf("%dx%d", s.Size.GetCols(), s.Size.GetRows()), s.Program, strings.Join(s.Argv, " ")}
		})
	})
}

func (r *remote) hangUp() *cobra.Command {
	return r.calls(&cobra.Command{
		Use:               "close NAME SHELL_ID",
		Short:             "Hang a shell up, as closing its terminal would",
		Example:           "  dormouse close dev lahpqstj",
		Args:              takes(2, 2),
		ValidArgsFunction: r.completes(r.vmNames, r.shellIDs),
	}, func(ctx context.Context, args []string) error {
		_, err := r.CloseShell(ctx, &api.CloseShellRequest{Vm: args[0], ShellId: args[1]})
		return err
	})
}
