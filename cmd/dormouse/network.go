package main

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"dormouse/proto/api"
	"dormouse/vm/network"
)

func (r *remote) allow() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:     "allow NAME HOST...",
		Short:   "Let a VM send HTTP requests to these hosts",
		Example: "  dormouse allow dev github.com api.anthropic.com",
		Args:    takes(2, many),
	}, func(ctx context.Context, args []string) error {
		return r.print(r.UpdateVM(ctx, &api.UpdateVMRequest{Vm: args[0], AllowHosts: hostsIn(args[1:])}))
	})
}

func (r *remote) deny() *cobra.Command {
	return r.prints(&cobra.Command{
		Use:     "deny NAME HOST...",
		Short:   "Take these hosts off a VM's allow-list",
		Example: "  dormouse deny dev github.com",
		Args:    takes(2, many),
	}, func(ctx context.Context, args []string) error {
		hosts := hostsIn(args[1:])
		vm, err := r.UpdateVM(ctx, &api.UpdateVMRequest{Vm: args[0], DenyHosts: hosts})
		if err == nil {
			err = checkDenied(hosts, vm.AllowedHosts)
		}
		return r.print(vm, err)
	})
}

// hostsIn splits at commas too, as `create --allow` does.
func hostsIn(args []string) []string {
	return strings.FieldsFunc(strings.Join(args, ","), func(r rune) bool { return r == ',' })
}

// checkDenied fails if a host can still be reached, through a wildcard or on one of its ports.
func checkDenied(hosts, allowed []string) error {
	covers := func(entry, host string) bool {
		return network.Allowed([]string{entry}, &url.URL{Scheme: "https", Host: host})
	}
	for _, host := range hosts {
		host, _ = network.ParseHost(host) // the server has checked it
		for _, entry := range allowed {
			if covers(entry, host) || !strings.HasPrefix(host, "*") && covers(host, entry) {
				return fmt.Errorf("%s is still allowed by the entry %q: deny that too", host, entry)
			}
		}
	}
	return nil
}
