package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dormouse/proto/api"
)

// A lister asks the server what an argument could be. It drops errors, which completion has nowhere to show.
type lister func(ctx context.Context, earlier []string, typed string) []cobra.Completion

// completes offers each argument what the lister in its position finds.
func (r *remote) completes(listers ...lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(listers) || readTwins(cmd.Flags()) != nil || r.connect() != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		found := listers[len(args)](ctx, args, typed)
		return slices.DeleteFunc(found, func(c cobra.Completion) bool { return !strings.HasPrefix(c, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func (r *remote) vmNames(ctx context.Context, _ []string, typed string) (names []cobra.Completion) {
	page, _ := r.ListVMs(ctx, &api.ListVMsRequest{Query: typed, PageSize: 1000})
	for _, vm := range page.GetVms() {
		names = append(names, vm.Name)
	}
	return names
}

func (r *remote) shellIDs(ctx context.Context, earlier []string, _ string) (ids []cobra.Completion) {
	list, _ := r.ListShells(ctx, &api.ListShellsRequest{Vm: earlier[0]})
	for _, shell := range list.GetShells() {
		ids = append(ids, cobra.CompletionWithDesc(shell.Id, printable(shell.Program)))
	}
	return ids
}
