package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"dormouse/gateway/mcp"
)

func (r *remote) mcp() *cobra.Command {
	return r.calls(&cobra.Command{
		Use:               "mcp",
		Short:             "Offer the server's VMs to an agent, as MCP tools on standard input and output",
		Example:           `  {"mcpServers": {"dormouse": {"command": "dormouse", "args": ["mcp"]}}}`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(ctx context.Context, _ []string) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		return mcp.Serve(ctx, r.Client, version)
	})
}
