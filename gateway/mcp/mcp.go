// Package mcp offers a server's VMs to agents, as Model Context Protocol tools.
package mcp

import (
	"context"
	"errors"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/status"

	"dormouse/gateway/client"
)

const instructions = "Dormouse VMs are small Linux-like machines with Bash, coreutils, Git and node. " +
	"They start at once and keep their files and processes. Work happens in /workspace. " +
	"Fork a VM before a risky step to keep a way back. The network is closed unless the user has allowed a host."

// Serve offers the tools on standard input and output, until that ends or ctx does. Either ends the commands
// that are still running.
func Serve(ctx context.Context, c *client.Client, version string) error {
	server := newServer(c, version)
	// The SDK would wait for the calls in progress, and not cancel them.
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(call context.Context, method string, req sdk.Request) (sdk.Result, error) {
			call, cancel := context.WithCancel(call)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			return next(call, method, req)
		}
	})
	if err := server.Run(ctx, &sdk.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}

func newServer(c *client.Client, version string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "dormouse", Version: version}, &sdk.ServerOptions{Instructions: instructions})
	t := tools{c}
	reads := &sdk.ToolAnnotations{ReadOnlyHint: true}
	adds := &sdk.ToolAnnotations{DestructiveHint: new(false)}
	add(server, "create_vm", "Create an empty VM.", adds, t.create)
	add(server, "list_vms", "List VMs, in order of name.", reads, t.list)
	add(server, "fork_vm", "Copy a VM, with its files and running processes.", adds, t.fork)
	add(server, "delete_vm", "Delete a VM and its files for good.", nil, t.delete)
	add(server, "run_command", "Run a Bash command in a VM and wait for it. Long output keeps its start and its end.", nil, t.run)
	add(server, "read_file", "Read a file in a VM, or the next part of a long one.", reads, t.read)
	add(server, "write_file", "Create or replace a file in a VM, making its folders.", nil, t.write)
	return server
}

func add[In, Out any](server *sdk.Server, name, description string, hints *sdk.ToolAnnotations, tool func(context.Context, In) (Out, error)) {
	sdk.AddTool(server, &sdk.Tool{Name: name, Description: description, Annotations: hints},
		func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
			out, err := tool(ctx, in)
			if err != nil {
				// A model has no use for gRPC's wrapping.
				err = errors.New(status.Convert(err).Message())
			}
			return nil, out, err
		})
}
