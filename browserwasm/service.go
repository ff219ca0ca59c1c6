//go:build js

package main

import (
	"bufio"
	"context"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/vm/session"
	"dormouse/vm/status"
)

// exportPart is the size of an export's messages.
const exportPart = 256 << 10

// methods are the calls of the API that make sense without a server.
func (t *tab) methods() map[string]method {
	return map[string]method{
		"CreateVM": unary(t.create),
		"GetVM":    unary(t.get),
		"UpdateVM": unary(t.update),
		"DeleteVM": unary(t.delete),
		"ExportVM": streaming(t.export),
		"ImportVM": replying(func(first *api.ImportVMRequest, s stream[api.ImportVMRequest, api.VM]) (*api.VM, error) {
			return t.load(s.ctx, first.GetName(), &importReader{first.GetData(), s})
		}),

		"OpenShell":   forward[api.OpenShellRequest](t),
		"WriteShell":  forward[api.WriteShellRequest](t),
		"ResizeShell": forward[api.ResizeShellRequest](t),
		"CloseShell":  forward[api.CloseShellRequest](t),
		"ListShells":  forward[api.ListShellsRequest](t),
		"AttachShell": streaming(func(first *api.AttachShellRequest, s stream[api.AttachShellRequest, api.ShellFrame]) error {
			if first.GetStart() == nil {
				return status.Errorf(status.InvalidArgument, "the first message must be a start")
			}
			return session.AttachShell(s.ctx, t.caller(first.GetStart()), first.GetStart(), s, s)
		}),

		"Exec": unary(func(ctx context.Context, request *api.ExecRequest) (*api.ExecResponse, error) {
			return session.Exec(ctx, t.caller(request), request)
		}),
		"KillExec": forward[api.KillExecRequest](t),

		"ListFiles":  forward[api.ListFilesRequest](t),
		"RemoveFile": forward[api.RemoveFileRequest](t),
		"ReadFile": streaming(func(request *api.ReadFileRequest, s stream[api.ReadFileRequest, api.ReadFileResponse]) error {
			return session.ReadFile(s.ctx, t.caller(request), request, s)
		}),
		"WriteFile": replying(func(first *api.WriteFileRequest, s stream[api.WriteFileRequest, api.WriteFileResponse]) (*api.WriteFileResponse, error) {
			return session.WriteFile(s.ctx, t.caller(first), first, s)
		}),
	}
}

// forward is a method that the machine answers by itself.
func forward[In any](t *tab) method {
	return streaming(func(request *In, s stream[In, struct{}]) error {
		response, err := session.Call[proto.Message](s.ctx, t.caller(any(request).(addressed)), any(request).(proto.Message))
		if err != nil {
			return err
		}
		return s.send(response)
	})
}

func (t *tab) export(request *api.ExportVMRequest, s stream[api.ExportVMRequest, api.ExportVMResponse]) error {
	m, err := t.find(request)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(exportWriter{s}, exportPart)
	if err := m.Export(s.ctx, w); err != nil {
		return err
	}
	return w.Flush()
}

type exportWriter struct {
	out session.Sender[api.ExportVMResponse]
}

func (w exportWriter) Write(p []byte) (int, error) {
	return len(p), w.out.Send(&api.ExportVMResponse{Data: p})
}

type importReader struct {
	data []byte
	in   session.Receiver[api.ImportVMRequest]
}

func (r *importReader) Read(p []byte) (int, error) {
	for len(r.data) == 0 {
		next, err := r.in.Recv()
		if err != nil {
			return 0, err
		}
		r.data = next.GetData()
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}
