package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
)

// optional is the argument at a position, or nothing.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

func (r *remote) create() *cobra.Command {
	req := &api.CreateVMRequest{Limits: &api.Limits{}}
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Create a VM, and print its name",
		Example: `  dormouse create dev
  dormouse create small --max-memory 64MiB --allow github.com
  vm=$(dormouse create)`,
		Args:              takes(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().StringSliceVar(&req.AllowedHosts, "allow", nil, "`hosts` that it may send HTTP requests to")
	limitFlags(cmd.Flags(), req.Limits)
	return r.prints(cmd, func(ctx context.Context, args []string) error {
		req.Name = optional(args, 0)
		vm, err := r.CreateVM(ctx, req)
		return r.print(vm, err, vm.GetName())
	})
}

func state(vm *api.VM) string {
	return strings.ToLower(strings.TrimPrefix(vm.GetState().String(), "VM_STATE_"))
}

func (r *remote) list() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:     "list [TEXT]",
		Aliases: []string{"ls"},
		Short:   "List the VMs, or those with TEXT in their names",
		Example: `  dormouse list
  dormouse list --json | jq -r '.[].name'`,
		Args: takes(0, 1),
	}, func(ctx context.Context, args []string) error {
		var vms []*api.VM
		for req := (&api.ListVMsRequest{Query: optional(args, 0), PageSize: 1000}); ; {
			page, err := r.ListVMs(ctx, req)
			if err != nil {
				return err
			}
			vms = append(vms, page.Vms...)
			if req.PageToken = page.NextPageToken; req.PageToken == "" {
				break
			}
		}
		return printList(r, vms, []string{"NAME", "STATE", "SHELLS", "MEMORY", "FILES", "CREATED"}, func(vm *api.VM) []string {
			use := vm.Usage
			return []string{vm.Name, state(vm), strconv.FormatInt(use.GetShells(), 10), bytesText(use.GetMemoryBytes()),
				bytesText(use.GetFileBytes()), humanize.Time(vm.CreateTime.AsTime())}
		})
	})
}

func bytesText(n int64) string { return humanize.IBytes(uint64(n)) }

func (r *remote) inspect() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:     "inspect NAME",
		Short:   "Show a VM's state, limits and use, without waking it",
		Example: "  dormouse inspect dev",
		Args:    takes(1, 1),
	}, func(ctx context.Context, args []string) error {
		vm, err := r.GetVM(ctx, &api.GetVMRequest{Vm: args[0]})
		use, limit := vm.GetUsage(), vm.GetLimits()
		return r.print(vm, err,
			"name\t"+vm.GetName(),
			"id\t"+vm.GetId(),
			"state\t"+state(vm),
			"node\t"+cmp.Or(vm.GetNode(), "none"),
			"created\t"+vm.GetCreateTime().AsTime().Local().Format(time.DateTime),
			"memory\t"+bytesText(use.GetMemoryBytes())+" of "+bytesText(limit.GetMemoryBytes()),
			"files\t"+bytesText(use.GetFileBytes())+" of "+bytesText(limit.GetFileBytes()),
			fmt.Sprintf("inodes\t%d of %d", use.GetInodes(), limit.GetInodes()),
			fmt.Sprintf("processes\t%d of %d", use.GetProcesses(), limit.GetProcesses()),
			fmt.Sprintf("shells\t%d of %d", use.GetShells(), limit.GetShells()),
			fmt.Sprintf("descriptors\t%d of %d, in the process with most", use.GetDescriptors(), limit.GetDescriptors()),
			"allowed hosts\t"+cmp.Or(strings.Join(vm.GetAllowedHosts(), " "), "none"),
		)
	})
}

func (r *remote) update() *cobra.Command {
	req := &api.UpdateVMRequest{Limits: &api.Limits{}}
	cmd := &cobra.Command{
		Use:   "update NAME",
		Short: "Rename a VM, or change its limits",
		Example: `  dormouse update dev --rename old-dev
  dormouse update dev --max-processes 32
  dormouse update dev --reset-limits`,
		Args: takes(1, 1),
	}
	cmd.Flags().StringVar(&req.Name, "rename", "", "its new `name`")
	cmd.Flags().BoolVar(&req.ResetLimits, "reset-limits", false, "go back to the server's limits first")
	limitFlags(cmd.Flags(), req.Limits)
	return r.prints(cmd, func(ctx context.Context, args []string) error {
		req.Vm = args[0]
		if req.Name == "" && !req.ResetLimits && proto.Size(req.Limits) == 0 {
			return usageError{errors.New("there is nothing to change: give --rename, --reset-limits or a limit above zero")}
		}
		return r.print(r.UpdateVM(ctx, req))
	})
}

func (r *remote) delete() *cobra.Command {
	return r.calls(&cobra.Command{
		Use:     "delete NAME...",
		Aliases: []string{"rm"},
		Short:   "End a VM's processes, and discard its files for good",
		Example: "  dormouse delete dev",
		Args:    takes(1, many),
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return r.completes(r.vmNames)(cmd, nil, typed)
		},
	}, func(ctx context.Context, names []string) error {
		var missing []string
		for _, name := range names {
			// As with rm, one wrong name does not spare the rest.
			if _, err := r.DeleteVM(ctx, &api.DeleteVMRequest{Vm: name}); status.Code(err) == codes.NotFound {
				missing = append(missing, strconv.Quote(name))
			} else if err != nil {
				return err
			}
		}
		if len(missing) > 0 {
			return status.Error(codes.NotFound, "there is no VM "+strings.Join(missing, " or "))
		}
		return nil
	})
}

func (r *remote) sleep() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:     "sleep NAME",
		Short:   "Free a VM's memory until it is next used; its processes carry on then",
		Example: "  dormouse sleep dev",
		Args:    takes(1, 1),
	}, func(ctx context.Context, args []string) error {
		return r.print(r.SleepVM(ctx, &api.SleepVMRequest{Vm: args[0]}))
	})
}
