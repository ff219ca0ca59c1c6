package main

import (
	"context"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"dormouse/proto/api"
)

func (r *remote) share() *cobra.Command {
	var (
		writable bool
		lifetime = model.Duration(24 * time.Hour) // which, unlike time.Duration, reads days
	)
	cmd := &cobra.Command{
		Use:   "share NAME SHELL_ID",
		Short: "Print a link that opens one shell, and nothing else",
		Example: `  dormouse share dev lahpqstj
  dormouse share dev lahpqstj --writable --expires 15m`,
		Args:              takes(2, 2),
		ValidArgsFunction: r.completes(r.vmNames, r.shellIDs),
	}
	cmd.Flags().BoolVar(&writable, "writable", false, "let its holder type, and so do anything in the VM")
	cmd.Flags().Var(&lifetime, "expires", "how long it works, like 15m or 7d")
	return r.prints(cmd, func(ctx context.Context, args []string) error {
		share, err := r.ShareShell(ctx, &api.ShareShellRequest{
			Vm: args[0], ShellId: args[1], Writable: writable, Lifetime: durationpb.New(time.Duration(lifetime)),
		})
		return r.print(share, err, r.URL()+"/actor.html#share="+share.GetToken())
	})
}

func (r *remote) shares() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:     "shares NAME",
		Short:   "List the links to a VM's shells",
		Example: "  dormouse shares dev",
		Args:    takes(1, 1),
	}, func(ctx context.Context, args []string) error {
		list, err := r.ListShares(ctx, &api.ListSharesRequest{Vm: args[0]})
		if err != nil {
			return err
		}
		return printList(r, list.Shares, []string{"ID", "SHELL", "ACCESS", "EXPIRES"}, func(s *api.Share) []string {
			access := "read-only"
			if s.Writable {
				access = "writable"
			}
			return []string{s.Id, s.ShellId, access, s.ExpireTime.AsTime().Local().Format(time.DateTime)}
		})
	})
}

func (r *remote) unshare() *cobra.Command {
	return r.calls(&cobra.Command{
		Use:               "unshare SHARE_ID",
		Short:             "Revoke a link, and cut off those who are using it",
		Example:           `  dormouse unshare "$(dormouse shares dev --json | jq -r '.[0].id')"`,
		Args:              takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(ctx context.Context, args []string) error {
		_, err := r.RevokeShare(ctx, &api.RevokeShareRequest{Id: args[0]})
		return err
	})
}
