package gateway

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/actors"
	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// service is dormouse.v1.VMService. The node answers the unary calls as they are; streams are unwrapped here.
type service struct {
	*actors.Node
	// With this in place of the Unimplemented defaults, a call that is missing does not compile.
	rpc.UnsafeVMServiceServer
}

func (s service) GetShare(ctx context.Context, _ *api.GetShareRequest) (*api.Share, error) {
	if share := shareOf(ctx); share != nil {
		return share, nil
	}
	return nil, status.Error(codes.NotFound, "the call was made with the server's token, not a share's")
}

func (s service) WatchShell(start *api.WatchShellRequest, stream rpc.VMService_WatchShellServer) error {
	if err := confine(stream.Context(), start); err != nil {
		return err
	}
	return s.Node.WatchShell(stream.Context(), start, stream)
}

func (s service) AttachShell(stream rpc.VMService_AttachShellServer) error {
	message, err := first(stream)
	if err != nil {
		return err
	}
	start := message.GetStart()
	if start == nil {
		return errNoStart
	}
	if err := confine(stream.Context(), start); err != nil {
		return err
	}
	return s.Node.AttachShell(stream.Context(), start, stream, stream)
}

func (s service) ExecStream(stream rpc.VMService_ExecStreamServer) error {
	message, err := first(stream)
	if err != nil {
		return err
	}
	if message.GetStart().GetCommand() == nil {
		return errNoStart
	}
	return s.Node.ExecStream(stream.Context(), message.GetStart(), stream, stream)
}

func (s service) ReadFile(req *api.ReadFileRequest, stream rpc.VMService_ReadFileServer) error {
	return s.Node.ReadFile(stream.Context(), req, stream)
}

func (s service) WriteFile(stream rpc.VMService_WriteFileServer) error {
	message, err := first(stream)
	if err != nil {
		return err
	}
	written, err := s.Node.WriteFile(stream.Context(), message, stream)
	if err != nil {
		return err
	}
	return stream.SendAndClose(written)
}

func (s service) ExportVM(req *api.ExportVMRequest, stream rpc.VMService_ExportVMServer) error {
	return s.Node.ExportVM(stream.Context(), req.Vm, api.ExportWriter(stream.Send))
}

func (s service) ImportVM(stream rpc.VMService_ImportVMServer) error {
	message, err := first(stream)
	if err != nil {
		return err
	}
	vm, err := s.Node.ImportVM(stream.Context(), message.Name, api.ImportReader(message, stream.Recv))
	if err != nil {
		return err
	}
	return stream.SendAndClose(vm)
}

var errNoStart = status.Error(codes.InvalidArgument, "the stream's first message must be `start`, and say what to open")

func first[T any](stream actors.Receiver[T]) (*T, error) {
	message, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		return nil, status.Error(codes.InvalidArgument, "the stream ended before its first message")
	}
	return message, err
}
