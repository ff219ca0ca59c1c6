package gateway_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"dormouse/actors/actorstest"
	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// try makes any call with these messages, and returns its status once all answers have been read.
func (s *server) try(method string, messages ...proto.Message) error {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	stream, err := s.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/dormouse.v1.VMService/"+method)
	require.NoError(s.t, err)
	for _, message := range messages {
		_ = stream.SendMsg(message) // A refusal is reported by the receive.
	}
	require.NoError(s.t, stream.CloseSend())
	for err == nil {
		err = stream.RecvMsg(&emptypb.Empty{})
	}
	return err
}

func TestBadInputIsRefusedByName(t *testing.T) {
	s := serve(t)
	vm := s.create("taken")
	s.bash(vm, "echo text > plain; printf '\\0asm-not' > broken; chmod +x broken; mkdir -p full/inside")
	term := s.shell(vm)
	shell := term.place.ShellId
	run := func(argv ...string) *api.ExecRequest { return &api.ExecRequest{Vm: vm, Argv: argv} }
	file := func(path string) *api.WriteFileRequest {
		return &api.WriteFileRequest{Vm: vm, File: &api.FileInfo{Path: path}}
	}

	for _, c := range []struct {
		method  string
		request proto.Message
		code    codes.Code
		cause   string
	}{
		{"CreateVM", &api.CreateVMRequest{Name: "taken"}, codes.AlreadyExists, "taken"},
		{"CreateVM", &api.CreateVMRequest{Name: "TAKEN"}, codes.AlreadyExists, "TAKEN"},
		{"CreateVM", &api.CreateVMRequest{Name: "two words"}, codes.InvalidArgument, "name"},
		{"CreateVM", &api.CreateVMRequest{Name: "../up"}, codes.InvalidArgument, "name"},
		{"CreateVM", &api.CreateVMRequest{Name: strings.Repeat("a", 64)}, codes.InvalidArgument, "name"},
		{"CreateVM", &api.CreateVMRequest{Limits: &api.Limits{Processes: -1}}, codes.InvalidArgument, "processes"},
		{"CreateVM", &api.CreateVMRequest{AllowedHosts: []string{"two words"}}, codes.InvalidArgument, "two words"},
		{"ListVMs", &api.ListVMsRequest{PageSize: -1}, codes.InvalidArgument, "page"},
		{"ForkVM", &api.ForkVMRequest{Vm: vm, Name: "taken"}, codes.AlreadyExists, "taken"},
		{"ImportVM", &api.ImportVMRequest{Data: []byte("PK\x03\x04 some other kind of archive")}, codes.InvalidArgument, "export"},

		{"OpenShell", &api.OpenShellRequest{Vm: vm, Size: &api.TerminalSize{}}, codes.InvalidArgument, "size"},
		{"OpenShell", &api.OpenShellRequest{Vm: vm, Argv: []string{"no-such"}}, codes.NotFound, "no-such"},
		{"ResizeShell", &api.ResizeShellRequest{Vm: vm, ShellId: shell, Size: &api.TerminalSize{Cols: 80}}, codes.InvalidArgument, "size"},
		{"WriteShell", &api.WriteShellRequest{Vm: vm, ShellId: "gone", Input: &api.ShellInput{Data: []byte("a")}}, codes.NotFound, "gone"},
		{"CloseShell", &api.CloseShellRequest{Vm: vm, ShellId: "gone"}, codes.NotFound, "gone"},
		{"WatchShell", &api.WatchShellRequest{Vm: vm, ShellId: "gone"}, codes.NotFound, "gone"},
		{"ShareShell", &api.ShareShellRequest{Vm: vm, ShellId: "gone"}, codes.NotFound, "gone"},
		{"ShareShell", &api.ShareShellRequest{Vm: vm, ShellId: shell, Lifetime: durationpb.New(1000 * time.Hour)}, codes.InvalidArgument, "30 days"},
		{"AttachShell", &api.AttachShellRequest{Message: &api.AttachShellRequest_Ack{Ack: 1}}, codes.InvalidArgument, "start"},
		{"GetShare", &api.GetShareRequest{}, codes.NotFound, "share"},

		{"Exec", run(), codes.InvalidArgument, "argv"},
		{"Exec", run("no-such"), codes.NotFound, "no-such"},
		{"Exec", run("./plain"), codes.FailedPrecondition, "plain"},
		{"Exec", run("./broken"), codes.FailedPrecondition, "broken"},
		{"Exec", run("echo", "a\x00b"), codes.InvalidArgument, "NUL"},
		{"Exec", run("echo", strings.Repeat("a", 2<<20)), codes.ResourceExhausted, "argument"},
		{"Exec", &api.ExecRequest{Vm: vm, Argv: []string{"true"}, Cwd: "/nowhere"}, codes.NotFound, "/nowhere"},
		{"Exec", &api.ExecRequest{Vm: vm, Argv: []string{"true"}, Env: map[string]string{"A=B": "c"}}, codes.InvalidArgument, "A=B"},
		{"Exec", &api.ExecRequest{Vm: vm, Argv: []string{"true"}, Timeout: durationpb.New(-time.Second)}, codes.InvalidArgument, "timeout"},
		{"ExecStream", &api.ExecStreamRequest{Message: &api.ExecStreamRequest_Signal{Signal: 9}}, codes.InvalidArgument, "start"},
		{"KillExec", &api.KillExecRequest{Vm: vm, RequestId: "gone"}, codes.NotFound, "gone"},

		{"ReadFile", &api.ReadFileRequest{Vm: vm, Path: "gone"}, codes.NotFound, "gone"},
		{"ReadFile", &api.ReadFileRequest{Vm: vm, Path: "full"}, codes.FailedPrecondition, "full"},
		{"ListFiles", &api.ListFilesRequest{Vm: vm, Path: "gone"}, codes.NotFound, "gone"},
		{"RemoveFile", &api.RemoveFileRequest{Vm: vm, Path: "full"}, codes.FailedPrecondition, "full"},
		{"WriteFile", file("/opt/dormouse/bin/mine"), codes.FailedPrecondition, "/opt/dormouse"},
		{"WriteFile", file("plain/below"), codes.FailedPrecondition, "plain"},
		{"WriteFile", &api.WriteFileRequest{Vm: vm, Data: []byte("whose?")}, codes.InvalidArgument, "file"},
	} {
		t.Run(c.method+"/"+c.cause, func(t *testing.T) { actorstest.RequireStatus(t, s.try(c.method, c.request), c.code, c.cause) })
	}

	term.press("cat plain\r")
	term.until("text\r\n")
}

func TestEveryCallSurvivesEmptyMessagesAndUnknownVMs(t *testing.T) {
	s := serve(t)
	methods := rpc.File_dormouse_v1_service_proto.Services().Get(0).Methods()
	for i := range methods.Len() {
		method := methods.Get(i)
		name, req := string(method.Name()), dynamicpb.NewMessage(method.Input())
		assert.NotEqual(t, codes.Internal, status.Code(s.try(name, req)), name)
		if method.IsStreamingClient() {
			actorstest.RequireStatus(t, s.try(name), codes.InvalidArgument, "first message")
		}
		if field := req.Descriptor().Fields().ByName("vm"); field != nil {
			req.Set(field, protoreflect.ValueOfString("nobody"))
			err := s.try(name, req)
			assert.Contains(t, []codes.Code{codes.NotFound, codes.InvalidArgument}, status.Code(err), "%s: %v", name, err)
		}
	}
}
