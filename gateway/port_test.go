package gateway_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"dormouse/actors/actorstest"
	"dormouse/gateway"
	"dormouse/gateway/client"
	"dormouse/gateway/gatewaytest"
	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

func (s *server) dial(opening string) net.Conn {
	conn, err := net.Dial("tcp", s.addr)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	require.NoError(s.t, conn.SetDeadline(time.Now().Add(deadline)))
	_, err = io.WriteString(conn, opening)
	require.NoError(s.t, err)
	return conn
}

func requireClosed(t *testing.T, conn net.Conn) {
	t.Helper()
	_, err := io.Copy(io.Discard, conn)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestFetchCarriesUnaryCallsAndServerStreams(t *testing.T) {
	s := serve(t)
	vm := s.create("web")
	headers := []string{"Content-Type", "application/grpc-web+proto", "Authorization", "Bearer " + s.token}

	frame, err := gatewaytest.Frame(actorstest.Bash(vm, "seq 200000 | tee numbers | tail -n 1"))
	require.NoError(t, err)
	body := strings.NewReader(s.fetch("POST", rpc.VMService_Exec_FullMethodName, string(frame), headers...).body)
	var done api.ExecResponse
	require.NoError(t, gatewaytest.Receive(body, &done))
	assert.Equal(t, "200000\n", string(done.Stdout))
	require.Equal(t, io.EOF, gatewaytest.Receive(body, &done))

	frame, err = gatewaytest.Frame(&api.ReadFileRequest{Vm: vm, Path: "numbers"})
	require.NoError(t, err)
	body = strings.NewReader(s.fetch("POST", rpc.VMService_ReadFile_FullMethodName, string(frame), headers...).body)
	var file []byte
	var part api.ReadFileResponse
	for err = gatewaytest.Receive(body, &part); err == nil; err = gatewaytest.Receive(body, &part) {
		file = append(file, part.Data...)
	}
	require.Equal(t, io.EOF, err)
	assert.Equal(t, s.bash(vm, "cat numbers"), string(file))
}

func TestALostSocketIsNotTheEndOfItsInput(t *testing.T) {
	s := serve(t)
	vm := s.create("cut")
	upload := func(name string) *gatewaytest.Socket {
		socket := s.socket(rpc.VMService_WriteFile_FullMethodName, s.token)
		require.NoError(t, socket.Send(&api.WriteFileRequest{Vm: vm, File: &api.FileInfo{Path: name}, Data: make([]byte, 1<<20)}))
		return socket
	}
	whole := upload("whole")
	require.NoError(t, whole.CloseSend())
	require.NoError(t, whole.Receive(&api.WriteFileResponse{}))
	require.Equal(t, io.EOF, whole.Receive(&api.WriteFileResponse{}))
	for range 20 {
		s.awaitMetric("dormouse_gateway_streams 0")
		half := upload("half")
		s.awaitMetric("dormouse_gateway_streams 1")
		require.NoError(t, half.CloseNow())
	}
	s.awaitMetric("dormouse_gateway_streams 0")
	assert.Equal(t, "whole\n", s.bash(vm, "ls -A"))
}

func TestTLSServesGRPCAndBrowsersOnOnePort(t *testing.T) {
	// httptest has a certificate for loopback.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	s := serve(t, func(c *gateway.Config) { c.Certificate = &lender.TLS.Certificates[0] })

	c, err := client.New(client.Config{Addr: "https://" + s.addr, Token: s.token, RootCAs: roots})
	require.NoError(t, err)
	defer c.Close()
	_, err = c.CreateVM(t.Context(), &api.CreateVMRequest{})
	require.NoError(t, err)

	browser := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	answer, err := browser.Get("https://" + s.addr + "/actor.html")
	require.NoError(t, err)
	defer answer.Body.Close()
	assert.Equal(t, "HTTP/1.1 200 OK", answer.Proto+" "+answer.Status)

	_, err = s.ListVMs(s.ctx, &api.ListVMsRequest{})
	assert.Equal(t, codes.Unavailable, status.Code(err), "a client without TLS")
}

func TestHandshakesAreBounded(t *testing.T) {
	s := serve(t, func(c *gateway.Config) { c.Bounds.Handshake = 4 * time.Second })
	term := s.shell(s.create("idle"))

	socket, err := gatewaytest.Connect(s.ctx, s.addr, rpc.VMService_AttachShell_FullMethodName)
	require.NoError(t, err)
	for _, conn := range []net.Conn{s.dial(""), s.dial("G"), s.dial("GET / HTTP/1.1\r\nHost: loc"), s.dial(http2.ClientPreface[:9])} {
		requireClosed(t, conn)
	}
	_, _, err = socket.Read(s.ctx)
	require.Error(t, err)
	require.NoError(t, s.ctx.Err())

	// This one has been idle for longer still, but it shook hands.
	term.press("echo $((6*7))\r")
	term.until("42\r\n")
}

func TestASocketWithBadHeadersIsClosed(t *testing.T) {
	s := serve(t, func(c *gateway.Config) { c.Bounds.Handshake = time.Hour })
	for _, headers := range []string{"no colon", "content-type: text/html\r\n", "long: " + strings.Repeat("a", 20_000) + "\r\n"} {
		socket, err := gatewaytest.Connect(s.ctx, s.addr, rpc.VMService_AttachShell_FullMethodName)
		require.NoError(t, err)
		require.NoError(t, socket.Write(s.ctx, websocket.MessageBinary, []byte(headers)))
		_, _, err = socket.Read(s.ctx)
		require.NotEqual(t, websocket.StatusCode(-1), websocket.CloseStatus(err), "%.20s: %v", headers, err)
	}
	s.awaitMetric("dormouse_gateway_connections 1") // the one that asks
}

func TestMessagesAreBounded(t *testing.T) {
	s := serve(t, func(c *gateway.Config) { c.Bounds.MessageBytes = 1 << 20 })
	req := actorstest.Bash(s.create("small"), "wc -c")
	req.Stdin = make([]byte, 1<<20)
	_, err := s.Exec(s.ctx, req)
	actorstest.RequireStatus(t, err, codes.ResourceExhausted, "1048576")

	socket := s.socket(rpc.VMService_Exec_FullMethodName, s.token)
	require.NoError(t, socket.Send(req))
	actorstest.RequireStatus(t, socket.Receive(&api.ExecResponse{}), codes.ResourceExhausted, "1048576")

	req.Stdin = req.Stdin[:1_000_000]
	socket = s.socket(rpc.VMService_Exec_FullMethodName, s.token)
	require.NoError(t, socket.Send(req))
	require.NoError(t, socket.CloseSend())
	var done api.ExecResponse
	require.NoError(t, socket.Receive(&done))
	assert.Equal(t, "1000000\n", string(done.Stdout))
}

func TestStreamsAndConnectionsAreBounded(t *testing.T) {
	s := serve(t, func(c *gateway.Config) { c.Bounds.Streams, c.Bounds.Connections = 7, 2 })
	var open []net.Conn
	for range 2 {
		open = append(open, s.dial(http2.ClientPreface))
		frame, err := http2.NewFramer(nil, open[len(open)-1]).ReadFrame()
		require.NoError(t, err)
		streams, _ := frame.(*http2.SettingsFrame).Value(http2.SettingMaxConcurrentStreams)
		assert.EqualValues(t, 7, streams)
	}
	requireClosed(t, s.dial(""))

	open[0].Close()
	require.Eventually(t, func() bool {
		s.conn.ResetConnectBackoff()
		_, err := s.ListVMs(s.ctx, &api.ListVMsRequest{})
		return err == nil
	}, deadline, 5*time.Millisecond)
}

func TestAReaderThatStopsIsCutOff(t *testing.T) {
	s := serve(t, func(c *gateway.Config) { c.Bounds.Stall = time.Second })
	vm := s.create("flood")
	socket := s.socket(rpc.VMService_ExecStream_FullMethodName, s.token)
	start := &api.ExecStart{Command: &api.ExecRequest{Vm: vm, Argv: []string{"yes"}}}
	require.NoError(t, socket.Send(&api.ExecStreamRequest{Message: &api.ExecStreamRequest_Start{Start: start}}))
	for next := (&api.ExecStreamResponse{}); len(next.Stdout) == 0; {
		require.NoError(t, socket.Receive(next))
	}
	s.awaitMetric("dormouse_gateway_streams 0")
	s.awaitProcesses(vm, 0)
}

func TestShutdownTellsStreamsToReconnect(t *testing.T) {
	s := serve(t)
	term := s.shell(s.create("open"))
	watch, err := healthpb.NewHealthClient(s.conn).Watch(s.ctx, &healthpb.HealthCheckRequest{})
	require.NoError(t, err)
	health, err := watch.Recv()
	require.NoError(t, err)
	assert.Equal(t, healthpb.HealthCheckResponse_SERVING, health.Status)
	all, err := healthpb.NewHealthClient(s.conn).List(s.ctx, &healthpb.HealthListRequest{})
	require.NoError(t, err)
	assert.Equal(t, health.Status, all.Statuses["dormouse.v1.VMService"].GetStatus())

	// None of these ever speaks, and none may hold the shutdown up.
	mute := s.dial("")
	s.socket(rpc.VMService_AttachShell_FullMethodName, s.token)
	_, err = s.WriteFile(s.ctx)
	require.NoError(t, err)

	ended := make(chan error)
	go func() { ended <- term.end() }()
	require.NoError(t, s.stop())
	actorstest.RequireStatus(t, <-ended, codes.Unavailable, "shutting down")
	_, err = watch.Recv()
	actorstest.RequireStatus(t, err, codes.Unavailable, "")
	requireClosed(t, mute)
}
