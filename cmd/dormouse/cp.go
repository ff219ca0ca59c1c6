package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"dormouse/gateway/client"
	"dormouse/gateway/console"
	"dormouse/proto/api"
)

func (r *remote) cp() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:   "cp SOURCE... DESTINATION",
		Short: "Copy files and folders into or out of a VM, with their modes and links",
		Long: `Copy files and folders into or out of a VM, with their modes, times and links. One side is NAME:PATH,
where PATH starts from /workspace. As with cp -R, the copy goes inside a destination that is a folder,
and FOLDER/. means a folder's contents. A lone - is standard input or output.
Write ./ before a local name that has a colon in it.`,
		Example: `  dormouse cp project dev:
  dormouse cp *.csv dev:data
  dormouse cp dev:project/. results
  date | dormouse cp - dev:/tmp/now`,
		Args: takes(2, many),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveDefault
		},
	}, func(ctx context.Context, args []string) error {
		debug.SetGCPercent(400) // the heap is so small that every other message would start a collection
		sources, to, err := parsePlaces(args)
		if err != nil {
			return usageError{err}
		}
		var done client.Transfer
		if sources[0] == standard || to == standard {
			done, err = r.copyStream(ctx, sources[0], to)
		} else {
			done, err = r.copyFiles(ctx, sources, to)
		}
		for _, skipped := range done.Skipped {
			fmt.Fprintf(os.Stderr, "dormouse: skipped %q: it is not a file, a folder or a link\n", skipped)
		}
		if err == nil && r.json && to != standard {
			return printJSON(done)
		}
		return err
	})
}

func (r *remote) copyStream(ctx context.Context, from, to place) (_ client.Transfer, err error) {
	progress := console.NewProgress("copied")
	defer progress.Clear()
	if from == standard {
		progress.HideBeside(os.Stdin)
		err = r.Put(ctx, to.vm, to.path, io.TeeReader(os.Stdin, progress))
	} else {
		progress.HideBeside(os.Stdout)
		err = r.Get(ctx, from.vm, from.path, io.MultiWriter(os.Stdout, progress))
	}
	return client.Transfer{Files: 1, Bytes: progress.Written}, err
}

func (r *remote) copyFiles(ctx context.Context, sources []place, to place) (done client.Transfer, err error) {
	// A download that is cut short has a half-written file to remove.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	progress := console.NewProgress("copied")
	defer progress.Clear()
	report := func(t client.Transfer) { progress.Show(done.Files+t.Files, done.Bytes+t.Bytes) }
	for _, from := range sources {
		var more client.Transfer
		if to.vm != "" {
			more, err = r.Upload(ctx, from.path, to.vm, to.path, report)
		} else {
			more, err = r.Download(ctx, from.vm, from.path, to.path, report)
		}
		done = client.Transfer{Files: done.Files + more.Files, Bytes: done.Bytes + more.Bytes, Skipped: append(done.Skipped, more.Skipped...)}
		if err != nil {
			return done, cmp.Or(context.Cause(ctx), err)
		}
	}
	return done, nil
}

// A place is one side of a copy. A local one has no VM.
type place struct{ vm, path string }

var standard = place{path: "-"}

func parsePlaces(args []string) (sources []place, to place, err error) {
	to = parsePlace(args[len(args)-1])
	for _, arg := range args[:len(args)-1] {
		from := parsePlace(arg)
		switch {
		case (from.vm == "") == (to.vm == ""), from.path == "", to.path == "":
			return nil, to, errors.New("one side must be NAME:PATH, and the other a local path")
		case len(args) > 2 && (from == standard || to == standard):
			return nil, to, errors.New("- stands for one file, and there are several")
		}
		sources = append(sources, from)
	}
	if len(sources) > 1 { // they must not replace one another
		to.path = strings.TrimSuffix(to.path, "/") + "/"
	}
	return sources, to, nil
}

func parsePlace(arg string) place {
	vm, path, found := strings.Cut(arg, ":")
	if !found || vm == "" || strings.Contains(vm, "/") {
		return place{path: arg}
	}
	return place{vm, cmp.Or(api.ExpandHome(path), ".")}
}
