// Command dormouse is the server, and the command line that drives it.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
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
	root.SetFlagErrorFunc(badFlag)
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
