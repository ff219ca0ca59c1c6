// Command build makes the image of guest programs in software/dist.
//
//	go run ./software/build [PACKAGE...]
//
// With names, the image holds only those packages and what they need.
// docs/software.md describes recipes.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

func main() {
	cc := flag.Bool("cc", false, "build only the toolchain, and print the path of its C compiler")
	paths := flag.Bool("paths", false, "print where each named package's upstream archive is, then what its recipe installed")
	licences := flag.String("licences", "", "write the list of packages and their licences into this new `folder`")
	symbols := flag.Bool("symbols", false, "keep function names in programs, for profilers")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b, err := newBuilder(ctx, *symbols)
	switch {
	case err != nil:
	case *cc:
		err = b.printCompiler(ctx)
	case *paths:
		err = b.printPaths(ctx, flag.Args())
	case *licences != "":
		err = b.writeLicences(ctx, *licences, flag.Args())
	default:
		err = b.writeImage(ctx, flag.Args())
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "software:", err)
		os.Exit(1)
	}
}

func (b *builder) printCompiler(ctx context.Context) error {
	tools, err := b.toolchain(ctx)
	if err == nil {
		fmt.Println(tools.compiler())
	}
	return err
}

func (b *builder) printPaths(ctx context.Context, names []string) error {
	tools, err := b.toolchain(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		r, err := b.recipes.find(name)
		if err != nil {
			return err
		}
		archive, err := b.fetch(ctx, r)
		if err != nil {
			return err
		}
		installed, err := b.compile(ctx, r, tools)
		if err != nil {
			return err
		}
		fmt.Println(archive + "\n" + installed)
	}
	return nil
}

// output runs a command and returns what it printed, trimmed.
func output(ctx context.Context, name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(name), err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}
