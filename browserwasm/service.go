//go:build js

package main

import (
	"context"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/vm/session"
	"dormouse/vm/status"
)

// methods are the calls in frontend/src/client/client.ts, and Exec, with which tests and benchmarks drive a tab.
func (t *tab) methods() map[string]method {
	return map[string]method{
		"CreateVM": unary(t.create),
		"GetVM":    unary(t.get),
		"UpdateVM": unary(t.update),
		"DeleteVM": unary(t.delete),
		"ExportVM": streaming(t.export),
		"ImportVM": replying(func(first *api.ImportVMRequest, s stream[api.ImportVMRequest, api.VM]) (*api.VM, error) {
			return t.load(s.ctx, api.ImportReader(first, s.Recv))
		}),

		"OpenShell":  forward[api.OpenShellRequest](t),
		"CloseShell": forward[api.CloseShellRequest](t),
		"ListShells": forward[api.ListShellsRequest](t),
		"AttachShell": streaming(func(first *api.AttachShellRequest, s stream[api.AttachShellRequest, api.ShellFrame]) error {
			if first.GetStart() == nil {
				return status.Errorf(status.InvalidArgument, "the first message must be a start")
			}
			return session.AttachShell(s.ctx, t.caller(first.GetStart()), first.GetStart(), s, s)
		}),

		"Exec": unary(func(ctx context.Context, request *api.ExecRequest) (*api.ExecResponse, error) {
			return session.Exec(ctx, t.caller(request), request)
		}),

		"ListFiles": forward[api.ListFilesRequest](t),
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
	return m.Export(s.ctx, api.ExportWriter(s.Send))
}
