package gateway_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"dormouse/actors"
	"dormouse/actors/actorstest"
	"dormouse/gateway"
	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// methods asks the server's own reflection for every call that it has.
func (s *server) methods() (names []string) {
	stream, err := reflectionpb.NewServerReflectionClient(s.conn).ServerReflectionInfo(s.ctx)
	require.NoError(s.t, err)
	ask := func(req *reflectionpb.ServerReflectionRequest) *reflectionpb.ServerReflectionResponse {
		require.NoError(s.t, stream.Send(req))
		answer, err := stream.Recv()
		require.NoError(s.t, err)
		return answer
	}
	list := ask(&reflectionpb.ServerReflectionRequest{MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{}})
	for _, service := range list.GetListServicesResponse().Service {
		files := ask(&reflectionpb.ServerReflectionRequest{
			MessageRequest: &reflectionpb.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service.Name},
		})
		var file descriptorpb.FileDescriptorProto
		require.NoError(s.t, proto.Unmarshal(files.GetFileDescriptorResponse().FileDescriptorProto[0], &file))
		for _, method := range file.Service[0].Method {
			names = append(names, "/"+service.Name+"/"+method.GetName())
		}
	}
	require.NoError(s.t, stream.CloseSend())
	require.Subset(s.t, names, []string{rpc.VMService_Exec_FullMethodName, "/grpc.health.v1.Health/Check"})
	require.Greater(s.t, len(names), len(rpc.VMService_ServiceDesc.Methods)+len(rpc.VMService_ServiceDesc.Streams))
	return names
}

func (s *server) refusal(method string, authorization ...string) error {
	ctx := metadata.NewOutgoingContext(s.ctx, metadata.MD{"authorization": authorization})
	stream, err := s.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, method)
	require.NoError(s.t, err)
	require.NoError(s.t, stream.CloseSend())
	return stream.RecvMsg(&emptypb.Empty{})
}

func TestEveryCallNeedsTheToken(t *testing.T) {
	s := serve(t)
	for _, method := range s.methods() {
		t.Run(method, func(t *testing.T) {
			actorstest.RequireStatus(t, s.refusal(method), codes.Unauthenticated, "no token")
			actorstest.RequireStatus(t, s.refusal(method, s.token), codes.Unauthenticated, "no token")
			actorstest.RequireStatus(t, s.refusal(method, "Bearer "), codes.Unauthenticated, "no token")
			actorstest.RequireStatus(t, s.refusal(method, "Bearer "+s.token[1:]), codes.Unauthenticated, "wrong")
			actorstest.RequireStatus(t, s.socket(method, "").Receive(&emptypb.Empty{}), codes.Unauthenticated, "no token")
			fetched := s.fetch("POST", method, "\x00\x00\x00\x00\x00", "Content-Type", "application/grpc-web+proto")
			assert.Equal(t, strconv.Itoa(int(codes.Unauthenticated)), fetched.header.Get("Grpc-Status"))
		})
	}
}

func TestOnlyProbesAndPagesAreOpen(t *testing.T) {
	s := serve(t)
	for _, path := range []string{"/healthz", "/readyz", "/", "/actor.html", "/image/root"} {
		assert.Equal(t, http.StatusOK, s.fetch("GET", path, "").code, path)
	}
	for _, path := range []string{"/metrics", "/debug/pprof/", "/debug/pprof/goroutine", "/debug/pprof/profile?seconds=1"} {
		assert.Equal(t, http.StatusUnauthorized, s.fetch("GET", path, "").code, path)
		assert.Equal(t, http.StatusUnauthorized, s.fetch("GET", path, "", "Authorization", "Bearer wrong").code, path)
	}
	s.create("counted")
	s.awaitMetric(`dormouse_gateway_calls_total{code="OK",method="CreateVM"} 1`)
}

func TestOnlyTheTokenIsToldWhyANodeIsNotReady(t *testing.T) {
	var node *actors.Node
	s := serve(t, func(c *gateway.Config) { node = c.Node })
	require.NoError(t, node.Drain(s.ctx))
	why := node.Ready().Error()
	stranger := s.fetch("GET", "/readyz", "")
	assert.Equal(t, http.StatusServiceUnavailable, stranger.code)
	assert.NotContains(t, stranger.body, why)
	assert.Contains(t, s.fetch("GET", "/readyz", "", "Authorization", "Bearer "+s.token).body, why)
}

func (s *server) share(term *terminal, writable bool, lifetime time.Duration) (*api.Share, *api.WatchShellRequest) {
	share, err := s.ShareShell(s.ctx, &api.ShareShellRequest{
		Vm: term.place.Vm, ShellId: term.place.ShellId, Writable: writable, Lifetime: durationpb.New(lifetime),
	})
	require.NoError(s.t, err)
	return share, &api.WatchShellRequest{Vm: share.VmId, ShellId: share.ShellId, ClientId: share.Id}
}

func TestAShareOpensOneShellAndNothingElse(t *testing.T) {
	s := serve(t)
	vm := s.create("shared")
	owner, sibling, stranger := s.shell(vm), s.shell(vm), s.shell(s.create("other"))
	share, place := s.share(owner, true, time.Hour)

	described, err := s.GetShare(s.as(share.Token), &api.GetShareRequest{})
	require.NoError(t, err)
	assert.Equal(t, share.Id, described.Id)
	assert.Empty(t, described.Token)

	guest := s.attach(share.Token, place)
	guest.until("$ ")
	guest.press("echo $((6*7))\r")
	owner.until("42\r\n")

	for _, elsewhere := range []*terminal{sibling, stranger} {
		actorstest.RequireStatus(t, s.attach(share.Token, elsewhere.place).end(), codes.PermissionDenied, "its own shell")
		watch, err := s.WatchShell(s.as(share.Token), elsewhere.place)
		require.NoError(t, err)
		_, err = watch.Recv()
		actorstest.RequireStatus(t, err, codes.PermissionDenied, "its own shell")
	}
	for _, method := range s.methods() {
		switch method {
		case rpc.VMService_GetShare_FullMethodName, rpc.VMService_WatchShell_FullMethodName, rpc.VMService_AttachShell_FullMethodName:
		default:
			actorstest.RequireStatus(t, s.refusal(method, "Bearer "+share.Token), codes.PermissionDenied, "its own shell")
		}
	}
	assert.Equal(t, http.StatusUnauthorized, s.fetch("GET", "/metrics", "", "Authorization", "Bearer "+share.Token).code)
}

func TestAReadOnlyShareCannotTypeOrResize(t *testing.T) {
	s := serve(t)
	owner := s.shell(s.create("watched"))
	share, place := s.share(owner, false, time.Hour)
	for _, attempt := range []*api.AttachShellRequest{
		{Message: &api.AttachShellRequest_Input{Input: &api.ShellInput{Data: []byte("touch typed\r")}}},
		{Message: &api.AttachShellRequest_Resize{Resize: &api.TerminalSize{Cols: 10, Rows: 10}}},
	} {
		viewer := s.attach(share.Token, proto.CloneOf(place))
		viewer.until("$ ")
		require.NoError(t, viewer.Send(attempt))
		actorstest.RequireStatus(t, viewer.end(), codes.PermissionDenied, "")
	}
	owner.press("echo \"<$(ls)> $(stty size)\"\r")
	owner.until("<> 24 80\r\n")
}

func TestTheEndOfAShareCutsItsStreams(t *testing.T) {
	s := serve(t)
	owner := s.shell(s.create("shared"))

	share, place := s.share(owner, true, time.Hour)
	guest := s.attach(share.Token, place)
	guest.until("$ ")
	_, err := s.RevokeShare(s.ctx, &api.RevokeShareRequest{Id: share.Id})
	require.NoError(t, err)
	actorstest.RequireStatus(t, guest.end(), codes.Unauthenticated, "revoked")
	actorstest.RequireStatus(t, s.attach(share.Token, place).end(), codes.Unauthenticated, "revoked")

	share, place = s.share(owner, true, time.Second)
	actorstest.RequireStatus(t, s.attach(share.Token, place).end(), codes.Unauthenticated, "expired")

	owner.press("echo $((6*7))\r")
	owner.until("42\r\n")
}

func TestOriginsAndHosts(t *testing.T) {
	s := serve(t, func(c *gateway.Config) { c.Origins = []string{"HTTPS://App.Example.com:443/"} })
	preflight := func(origin string) page {
		return s.fetch("OPTIONS", rpc.VMService_ListVMs_FullMethodName, "", "Origin", origin,
			"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,content-type,x-grpc-web")
	}
	for _, origin := range []string{"http://" + s.addr, "http://localhost:5173", "https://app.example.com"} {
		assert.Equal(t, origin, preflight(origin).header.Get("Access-Control-Allow-Origin"))
	}
	for _, origin := range []string{"https://other.example", "null", "http://app.example.com", "http://localhost:8000"} {
		assert.Equal(t, http.StatusForbidden, preflight(origin).code, origin)
		socket := s.fetch("GET", rpc.VMService_AttachShell_FullMethodName, "", "Origin", origin,
			"Upgrade", "websocket", "Sec-WebSocket-Protocol", "grpc-websockets")
		assert.Equal(t, http.StatusForbidden, socket.code, origin)
		assert.Contains(t, socket.body, "--allow-origin")
	}
	for host, code := range map[string]int{
		"localhost:6420": 200, "[::1]:6420": 200, "vms.localhost": 200, "app.example.com": 200,
		"rebound.example:6420": 403, "localhost.rebound.example": 403,
	} {
		assert.Equal(t, code, s.fetch("GET", "/", "", "Host", host, "Origin", "http://"+host).code, host)
	}
	assert.Equal(t, http.StatusOK, s.fetch("GET", "/readyz", "", "Host", "node1").code)

	for _, bad := range []string{"*", "example.com", "https://*.example.com", "https://example.com/page"} {
		assert.ErrorContains(t, gateway.Config{Origins: []string{bad}, Bounds: gateway.DefaultBounds}.Check(), "not an origin")
	}
}
