// Command dormouse is the server, and the command line that drives it.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// version is set by the Makefile.
var version = "devel"

func main() {
	cmd, err := newRoot().ExecuteC()
	if err == nil {
		return
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{code: 1, cause: err}
		if cmd.GroupID == groupRun {
			exit.code = exitOwnFailure
		}
	}
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "dormouse:", explain(cmd, exit.cause))
	}
	os.Exit(exit.code)
}

// The groups of commands in help. Those that run a program exit as it does.
const (
	groupRun    = "run"
	groupVMs    = "vms"
	groupInside = "inside"
	groupServer = "server"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "dormouse",
		Short: "Small Linux-like VMs that start in a millisecond and outlive their server",
		Long: "Dormouse runs small Linux-like VMs that start in a millisecond and outlive their server.\n\n" +
			"Every flag has a twin in the environment: --idle-time is DORMOUSE_IDLE_TIME.\n" +
			"DORMOUSE_TOKEN holds the token. A server on this machine is found without it.",
		Example: `  dormouse serve &
  dormouse create dev
  dormouse exec dev -- echo hello
  dormouse shell dev`,
		Version:           version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readTwins(cmd.Flags()) },
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	cobra.EnableCommandSorting = false

	r := &remote{}
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	group(groupVMs, "VMs:", r.create(), r.list(), r.inspect(), r.update(), r.delete(), r.sleep(), r.fork(),
		r.export(), r.restore(), r.allow(), r.deny())
	group(groupRun, "Running programs:", r.exec(), r.shell())
	group(groupInside, "Files and shells:", r.cp(), r.shells(), r.hangUp(), r.share(), r.shares(), r.unshare())
	group(groupServer, "Servers:", serveCommand(), r.link(), r.health(), warmCommand(), r.mcp())
	return root
}

// Exit codes of exec and shell that are not the program's, as timeout(1) and Docker have them.
const (
	exitTimedOut   = 124
	exitOwnFailure = 125
	exitCannotRun  = 126
	exitNoProgram  = 127
)

// An exitError ends the process with a code, and reports its cause if it has one.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit code %d", e.code) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

// explain says what went wrong, and then what to do about it.
func explain(cmd *cobra.Command, err error) string {
	if _, ok := errors.AsType[usageError](err); ok {
		return fmt.Sprintf("%v\nUsage: %s\nSee `%s --help` for examples.", err, cmd.UseLine(), cmd.CommandPath())
	}
	refusal, fromServer := status.FromError(err)
	if !fromServer {
		return err.Error()
	}
	message := printable(refusal.Message())
	for _, hint := range hints {
		if hint.code == refusal.Code() && strings.Contains(message, hint.about) {
			return message + "\n" + hint.next
		}
	}
	return message
}

// hints say what to do about the server's refusals. The first that fits is given.
var hints = []struct {
	code        codes.Code
	about, next string
}{
	{codes.Unavailable, "x509", "Name the authority behind the server's certificate with --tls-ca."},
	{codes.Unavailable, "connection error", "The server did not answer. Start one with `dormouse serve`, or check DORMOUSE_ADDR."},
	{codes.Unavailable, "", "Try again once `dormouse health` succeeds."},
	{codes.Unauthenticated, "", "Set DORMOUSE_TOKEN to the server's token. `dormouse link` shows it on the server's machine."},
	{codes.NotFound, "there is no VM", "`dormouse list` shows the VMs, and `dormouse create NAME` makes one."},
	{codes.NotFound, "no shell", "`dormouse shells NAME` shows a VM's shells."},
	{codes.ResourceExhausted, "limit", "`dormouse inspect NAME` shows a VM's limits and what it uses."},
	{codes.DataLoss, "", "Check what the VM has before you run this again."},
}
