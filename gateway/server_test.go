package gateway_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"dormouse/actors/actorstest"
	"dormouse/gateway"
	"dormouse/gateway/gatewaytest"
	"dormouse/proto/api"
	"dormouse/proto/rpc"
	"dormouse/software"
)

// deadline is generous: no test waits for it unless it is failing.
const deadline = 2 * time.Minute

// A server is a real gateway on a real node, with a plain gRPC client that retries nothing.
type server struct {
	rpc.VMServiceClient
	t           *testing.T
	addr, token string
	conn        *grpc.ClientConn
	// ctx carries the token.
	ctx  context.Context
	stop func() error
}

var script = strings.Repeat("console.log('hello');\n", 200)

func serve(t *testing.T, changes ...func(*gateway.Config)) *server {
	t.Helper()
	config := gateway.Config{
		Node: actorstest.Node(t),
		Pages: fstest.MapFS{
			"index.html":         {Data: []byte("<!doctype html><title>home</title>")},
			"actor.html":         {Data: []byte("<!doctype html><title>actor</title>")},
			"assets/app-1a2b.js": {Data: []byte(script)},
		},
		Image:   software.Image(),
		Bounds:  gateway.DefaultBounds,
		Metrics: prometheus.NewRegistry(),
		Logger:  slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	for _, change := range changes {
		change(&config)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	serving, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- gateway.Serve(serving, listener, config) }()

	s := &server{t: t, addr: listener.Addr().String(), token: config.Node.Token()}
	s.stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() { assert.NoError(t, s.stop()) })
	s.conn, err = grpc.NewClient("passthrough:///"+s.addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { s.conn.Close() })
	s.VMServiceClient, s.ctx = rpc.NewVMServiceClient(s.conn), s.as(s.token)
	return s
}

func (s *server) as(token string) context.Context {
	ctx, cancel := context.WithTimeout(s.t.Context(), deadline)
	s.t.Cleanup(cancel)
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
}

func (s *server) create(name string) string {
	s.t.Helper()
	vm, err := s.CreateVM(s.ctx, &api.CreateVMRequest{Name: name})
	require.NoError(s.t, err)
	return vm.Id
}

func (s *server) sleep(vm string) {
	s.t.Helper()
	_, err := s.SleepVM(s.ctx, &api.SleepVMRequest{Vm: vm})
	require.NoError(s.t, err)
}

func (s *server) bash(vm, script string) string {
	s.t.Helper()
	done, err := s.Exec(s.ctx, actorstest.Bash(vm, script))
	require.NoError(s.t, err)
	require.Zero(s.t, done.Exit.Code, "%s: %s", script, done.Stderr)
	return string(done.Stdout)
}

// awaitProcesses waits until a VM has so many.
func (s *server) awaitProcesses(vm string, count int64) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		now, err := s.GetVM(s.ctx, &api.GetVMRequest{Vm: vm})
		return err == nil && now.Usage.GetProcesses() == count
	}, deadline, 5*time.Millisecond)
}

func (s *server) socket(method, token string) *gatewaytest.Socket {
	s.t.Helper()
	socket, err := gatewaytest.Call(s.ctx, s.addr, method, token)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = socket.CloseNow() })
	return socket
}

// A page is an HTTP answer, read whole.
type page struct {
	code   int
	header http.Header
	body   string
}

// fetch takes headers as pairs of name and value.
func (s *server) fetch(method, path, body string, headers ...string) page {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.ctx, method, "http://"+s.addr+path, strings.NewReader(body))
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host, req.Close = req.Header.Get("Host"), true
	answer, err := http.DefaultClient.Do(req)
	require.NoError(s.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	require.NoError(s.t, err)
	return page{answer.StatusCode, answer.Header, string(text)}
}

func (s *server) awaitMetric(line string) {
	s.t.Helper()
	for !strings.Contains(s.fetch("GET", "/metrics", "", "Authorization", "Bearer "+s.token).body, "\n"+line+"\n") {
		time.Sleep(5 * time.Millisecond)
	}
}

// A terminal is a shell attached over a WebSocket, as the page attaches one.
type terminal struct {
	*gatewaytest.Socket
	t     *testing.T
	place *api.WatchShellRequest
	// unread is the output beyond what until has returned.
	unread string
	acked  uint64
	exit   *api.Exit
}

func (s *server) open(req *api.OpenShellRequest) *terminal {
	s.t.Helper()
	req.ClientId = "opener"
	shell, err := s.OpenShell(s.ctx, req)
	require.NoError(s.t, err)
	return s.attach(s.token, &api.WatchShellRequest{Vm: req.Vm, ShellId: shell.Id, ClientId: req.ClientId})
}

// shell opens Bash, and waits for its prompt.
func (s *server) shell(vm string) *terminal {
	s.t.Helper()
	term := s.open(&api.OpenShellRequest{Vm: vm})
	term.until("$ ")
	return term
}

func (s *server) attach(token string, place *api.WatchShellRequest) *terminal {
	s.t.Helper()
	term := &terminal{Socket: s.socket(rpc.VMService_AttachShell_FullMethodName, token), t: s.t, place: place}
	// A refusal may close the socket first, and is reported by the next receive.
	_ = term.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Start{Start: place}})
	return term
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	input := &api.ShellInput{Data: []byte(keys)}
	require.NoError(term.t, term.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Input{Input: input}}))
}

func (term *terminal) next() (*api.ShellFrame, error) {
	frame := &api.ShellFrame{}
	if err := term.Receive(frame); err != nil {
		return nil, err
	}
	switch {
	case frame.GetShellStatus() != nil:
		term.place.Generation = frame.GetShellStatus().Generation
	case frame.GetShellReset() != nil:
		term.place.Offset = frame.GetShellReset().Offset
	case frame.GetShellData() != nil:
		data := frame.GetShellData()
		require.Equal(term.t, term.place.Offset, data.Offset, "bytes were lost or doubled")
		term.place.Offset += uint64(len(data.Data))
		term.unread += string(data.Data)
	}
	term.exit = frame.GetShellExit()
	if term.place.Offset >= term.acked+128<<10 {
		term.acked = term.place.Offset
		// If this fails, so does the next receive.
		_ = term.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Ack{Ack: term.acked}})
	}
	return frame, nil
}

// until returns the output before the next place where the text comes.
func (term *terminal) until(text string) string {
	term.t.Helper()
	for {
		if before, after, found := strings.Cut(term.unread, text); found {
			term.unread = after
			return before
		}
		_, err := term.next()
		require.NoError(term.t, err, "waiting for %q after %q", text, term.unread[max(0, len(term.unread)-300):])
	}
}

// end reads to the end of the stream, and returns its status.
func (term *terminal) end() error {
	for {
		if _, err := term.next(); err != nil {
			return err
		}
	}
}
