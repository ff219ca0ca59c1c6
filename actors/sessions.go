package actors

import (
	"context"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/vm/session"
)

// The calls into a VM are package session's, which the tab shares. Here they get a handle to run on.

// Sender is the sending side of a gRPC stream.
type Sender[T any] = session.Sender[T]

// Receiver is the receiving side of a gRPC stream.
type Receiver[T any] = session.Receiver[T]

// within runs a session on the VM that a name or an ID means now.
func (n *Node) within(ctx context.Context, ref string, run func(session.Caller) error) error {
	h, err := n.open(ctx, ref)
	if err != nil {
		return public(err)
	}
	return public(run(h))
}

func call[Response proto.Message](ctx context.Context, n *Node, request interface {
	proto.Message
	GetVm() string
}) (response Response, err error) {
	err = n.within(ctx, request.GetVm(), func(c session.Caller) (err error) {
		response, err = session.Call[Response](ctx, c, request)
		return err
	})
	return response, err
}

// OpenShell starts a program on a new terminal.
func (n *Node) OpenShell(ctx context.Context, request *api.OpenShellRequest) (*api.Shell, error) {
	return call[*api.Shell](ctx, n, request)
}

// WriteShell types at a shell.
func (n *Node) WriteShell(ctx context.Context, request *api.WriteShellRequest) (*api.WriteShellResponse, error) {
	return call[*api.WriteShellResponse](ctx, n, request)
}

// ResizeShell resizes a shell's terminal.
func (n *Node) ResizeShell(ctx context.Context, request *api.ResizeShellRequest) (*api.ResizeShellResponse, error) {
	return call[*api.ResizeShellResponse](ctx, n, request)
}

// CloseShell hangs a shell up.
func (n *Node) CloseShell(ctx context.Context, request *api.CloseShellRequest) (*api.CloseShellResponse, error) {
	return call[*api.CloseShellResponse](ctx, n, request)
}

// ListShells lists a VM's shells.
func (n *Node) ListShells(ctx context.Context, request *api.ListShellsRequest) (*api.ListShellsResponse, error) {
	return call[*api.ListShellsResponse](ctx, n, request)
}

// WatchShell streams a shell's frames.
func (n *Node) WatchShell(ctx context.Context, request *api.WatchShellRequest, out Sender[api.ShellFrame]) error {
	return n.within(ctx, request.GetVm(), func(c session.Caller) error { return session.WatchShell(ctx, c, request, out) })
}

// AttachShell streams a shell's frames and takes its input.
func (n *Node) AttachShell(ctx context.Context, start *api.WatchShellRequest, in Receiver[api.AttachShellRequest], out Sender[api.ShellFrame]) error {
	return n.within(ctx, start.GetVm(), func(c session.Caller) error { return session.AttachShell(ctx, c, start, in, out) })
}

// Exec runs a command.
func (n *Node) Exec(ctx context.Context, request *api.ExecRequest) (response *api.ExecResponse, err error) {
	err = n.within(ctx, request.GetVm(), func(c session.Caller) (err error) {
		response, err = session.Exec(ctx, c, request)
		return err
	})
	return response, err
}

// ExecStream runs a command with streamed input and output.
func (n *Node) ExecStream(ctx context.Context, start *api.ExecStart, in Receiver[api.ExecStreamRequest], out Sender[api.ExecStreamResponse]) error {
	return n.within(ctx, start.GetCommand().GetVm(), func(c session.Caller) error { return session.ExecStream(ctx, c, start, in, out) })
}

// KillExec kills or signals a command.
func (n *Node) KillExec(ctx context.Context, request *api.KillExecRequest) (*api.KillExecResponse, error) {
	return call[*api.KillExecResponse](ctx, n, request)
}

// ReadFile streams a file or a tree out.
func (n *Node) ReadFile(ctx context.Context, request *api.ReadFileRequest, out Sender[api.ReadFileResponse]) error {
	return n.within(ctx, request.GetVm(), func(c session.Caller) error { return session.ReadFile(ctx, c, request, out) })
}

// WriteFile streams files in.
func (n *Node) WriteFile(ctx context.Context, first *api.WriteFileRequest, in Receiver[api.WriteFileRequest]) (response *api.WriteFileResponse, err error) {
	err = n.within(ctx, first.GetVm(), func(c session.Caller) (err error) {
		response, err = session.WriteFile(ctx, c, first, in)
		return err
	})
	return response, err
}

// ListFiles describes a path, and lists it if it is a folder.
func (n *Node) ListFiles(ctx context.Context, request *api.ListFilesRequest) (*api.ListFilesResponse, error) {
	return call[*api.ListFilesResponse](ctx, n, request)
}

// RemoveFile removes a file or a tree.
func (n *Node) RemoveFile(ctx context.Context, request *api.RemoveFileRequest) (*api.RemoveFileResponse, error) {
	return call[*api.RemoveFileResponse](ctx, n, request)
}
