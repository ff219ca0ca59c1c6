package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"dormouse/gateway/console"
	"dormouse/proto/api"
)

func (r *remote) fork() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:     "fork FROM [TO]",
		Short:   "Copy a VM with its running processes, and print the copy's name",
		Example: "  dormouse fork dev experiment",
		Args:    takes(1, 2),
	}, func(ctx context.Context, args []string) error {
		vm, err := r.ForkVM(ctx, &api.ForkVMRequest{Vm: args[0], Name: optional(args, 1)})
		return r.print(vm, err, vm.GetName())
	})
}

func (r *remote) export() *cobra.Command {
	return r.calls(&cobra.Command{
		Use:     "export NAME > FILE",
		Short:   "Write a VM with its running processes as one file, readable only by you",
		Example: "  dormouse export dev > dev.dormouse",
		Args:    takes(1, 1),

		DisableFlagsInUseLine: true,
	}, func(ctx context.Context, args []string) error {
		if isTerminal(os.Stdout) {
			return usageError{errors.New("an export is not text: redirect it to a file")}
		}
		// The shell made the file, and knew nothing of the secrets that it will hold.
		if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
			if err := os.Stdout.Chmod(0o600); err != nil {
				fmt.Fprintf(os.Stderr, "dormouse: others may be able to read the export: %v\n", err)
			}
		}
		progress := console.NewProgress("exported")
		defer progress.Clear()
		return r.Export(ctx, args[0], io.MultiWriter(os.Stdout, progress))
	})
}

// restore is the import command, whose own name Go has taken.
func (r *remote) restore() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:   "import [NAME] < FILE",
		Short: "Create a VM from an export, and print its name",
		Example: `  dormouse import dev < dev.dormouse
  dormouse export dev | dormouse import dev --addr https://vms.example.com --token-file vms.token`,
		Args:              takes(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,

		DisableFlagsInUseLine: true,
	}, func(ctx context.Context, args []string) error {
		if isTerminal(os.Stdin) {
			return usageError{errors.New("the export is read from standard input: redirect it from its file")}
		}
		progress := console.NewProgress("imported")
		vm, err := r.Import(ctx, optional(args, 0), io.TeeReader(os.Stdin, progress))
		progress.Clear()
		return r.print(vm, err, vm.GetName())
	})
}
