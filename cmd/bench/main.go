// Command bench measures Dormouse through the interfaces that users call, against native Linux in the same run.
//
// Each file with an init function registers one group of rows. With no arguments every group runs, except those that
// take long on purpose. docs/performance.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// A group is a set of rows that share their servers.
type group struct {
	name, about string
	run         func(*bench)
	// onDemand keeps it out of a run that names no groups.
	onDemand bool
}

var groups []group

func register(g group) { groups = append(groups, g) }

var (
	list  = flag.Bool("list", false, "list the groups")
	scale = flag.Float64("scale", 1, "multiply the sizes of inputs and crowds by this")
)

func main() {
	flag.Parse()
	if *list {
		for _, g := range groups {
			fmt.Printf("%-10s %s\n", g.name, g.about)
		}
		return
	}
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(groups, func(g group) bool { return g.name == name }) {
			fmt.Fprintf(os.Stderr, "bench: there is no group %q: see -list. Flags come before groups.\n", name)
			os.Exit(2)
		}
	}
	if failed := runGroups(flag.Args()); len(failed) > 0 {
		fmt.Fprintln(os.Stderr, "bench: could not measure:", strings.Join(failed, ", "))
		os.Exit(1)
	}
}

func runGroups(names []string) (failed []string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, g := range groups {
		if ctx.Err() != nil || !slices.Contains(names, g.name) && (len(names) > 0 || g.onDemand) {
			continue
		}
		if err := runGroup(ctx, g); err != nil {
			fmt.Printf("\n%s failed: %v\n", g.name, err)
			failed = append(failed, g.name)
		}
	}
	return failed
}
