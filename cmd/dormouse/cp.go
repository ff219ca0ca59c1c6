package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"dormouse/gateway/client"
	"dormouse/gateway/console"
)

func (r *remote) cp() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:   "cp SOURCE DESTINATION",
		Short: "Copy a file or folder into or out of a VM, with its modes and links",
		Long: `Copy a file or folder into or out of a VM, with its modes, times and links. One side is NAME:PATH,
where PATH starts from /workspace. As with cp -R, the copy goes inside a destination that is a folder,
and FOLDER/. means a folder's contents. A lone - is standard input or output.
Write ./ before a local name that has a colon in it.`,
		Example: `  dormouse cp project dev:
  dormouse cp dev:project/out.txt .
  dormouse cp dev:project/. results
  date | dormouse cp - dev:/tmp/now`,
		Args: takes(2, 2),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveDefault
		},
	}, func(ctx context.Context, args []string) (err error) {
		debug.SetGCPercent(400) // the heap is so small that every other message would start a collection
		fromVM, from := splitPlace(args[0])
		toVM, to := splitPlace(args[1])
		progress := console.NewProgress("copied")
		report := func(t client.Transfer) { progress.Show(t.Files, t.Bytes) }
		var done client.Transfer
		switch {
		case (fromVM == "") == (toVM == ""), from == "", to == "":
			return usageError{errors.New("one side must be NAME:PATH, and the other a local path")}
		case args[0] == "-":
			return r.Put(ctx, toVM, to, os.Stdin)
		case args[1] == "-":
			return r.Get(ctx, fromVM, from, os.Stdout)
		case toVM != "":
			done, err = r.Upload(ctx, from, toVM, to, report)
		default:
			done, err = r.Download(ctx, fromVM, from, to, report)
		}
		progress.Clear()
		for _, skipped := range done.Skipped {
			fmt.Fprintf(os.Stderr, "dormouse: skipped %q: it is not a file, a folder or a link\n", skipped)
		}
		if err == nil && r.json {
			return printJSON(done)
		}
		return err
	})
}

// splitPlace takes NAME:PATH apart. A local path has no VM.
func splitPlace(place string) (vm, path string) {
	vm, path, found := strings.Cut(place, ":")
	if !found || vm == "" || strings.Contains(vm, "/") {
		return "", place
	}
	return vm, cmp.Or(path, ".")
}
