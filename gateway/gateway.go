// Package gateway is a node's one port: gRPC, grpc-web and the pages.
//
//	          ┌─ HTTP/2 ─────────────────────────────────────────┐
//	port.go ──┤                         ┌─ web.go ── socket.go ──┴─ auth.go ── calls.go ── service.go ── actors
//	          └─ HTTP/1.1 ── origin.go ─┴─ pages.go
//
// gRPC has a server of its own because net/http's HTTP/2 doubles the time of a small call.
package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/http/pprof"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"dormouse/actors"
	"dormouse/proto/rpc"
)

// Config says what a gateway serves, and to whom.
type Config struct {
	Node  *actors.Node
	Pages fs.FS
	// Image is the guests' image, which the tab fetches from /image/.
	Image fs.FS
	// Certificate, when set, makes the port speak TLS.
	Certificate *tls.Certificate
	// Origins may call from a browser, besides the gateway's own and Vite's.
	Origins []string
	Bounds  Bounds
	// Metrics takes the gateway's own, and is served at /metrics.
	Metrics *prometheus.Registry
	Logger  *slog.Logger
}

// Bounds limit what a client can make the gateway hold.
type Bounds struct {
	Connections  int64         // open at once
	Streams      int64         // calls at once on one gRPC connection
	MessageBytes int64         // in one request message
	Handshake    time.Duration // for a new connection to say what it wants
	Stall        time.Duration // for a client that has stopped reading its socket, or sending its request
}

// DefaultBounds suit one server. A message has room for the largest Exec: 2 MiB each of arguments and input.
var DefaultBounds = Bounds{
	Connections:  16384,
	Streams:      1024,
	MessageBytes: 5 << 20,
	Handshake:    10 * time.Second,
	Stall:        time.Minute,
}

// Check reports what is wrong with the origins or the bounds, before a node is started for nothing.
func (c Config) Check() error {
	for _, origin := range c.Origins {
		if parseOrigin(origin) == nil {
			return fmt.Errorf("%q is not an origin: write it like https://example.com or http://localhost:3000", origin)
		}
	}
	b := c.Bounds
	if min(b.Connections, b.Streams, b.MessageBytes) <= 0 || max(b.Connections, b.Streams, b.MessageBytes) > math.MaxInt32 {
		return errors.New("the bounds on connections, streams and message bytes must be from 1 to 2147483647")
	}
	if min(b.Handshake, b.Stall) <= 0 {
		return errors.New("the handshake and stall times must be above zero")
	}
	return nil
}

const (
	// Fixed flow-control windows spare each call the ping that gRPC sizes them with.
	streamWindow     = 2 << 20
	connectionWindow = 8 << 20
	headerBytes      = 16 << 10
	// idleTime is how long a connection may stay open with no call on it.
	idleTime = 2 * time.Minute
	// shutdownGrace is how long calls get to finish at shutdown.
	shutdownGrace = time.Second
)

type gateway struct {
	Config
	origins *origins
	metrics *metrics
	// closing ends when shutdown starts.
	closing context.Context
	// busy counts the calls that shutdown waits for.
	busy atomic.Int64
}

// Serve answers on the listener until ctx ends. Streams then end with UNAVAILABLE, so that their clients
// reconnect. Once Serve has returned, the listener is closed and no call is using the node.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	defer listener.Close()
	if err := config.Check(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	g := &gateway{Config: config, origins: newOrigins(config.Origins, listener.Addr()), metrics: newMetrics(config.Metrics), closing: ctx}

	// net/http forgets a WebSocket once it is upgraded, so only its context can end it.
	sockets, closeSockets := context.WithCancel(context.WithoutCancel(ctx))
	defer closeSockets()
	grpcServer := g.newGRPCServer()
	httpServer := &http.Server{
		Handler:           g.routes(grpcServer),
		BaseContext:       func(net.Listener) context.Context { return sockets },
		ConnContext:       func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
		ReadHeaderTimeout: g.Bounds.Handshake,
		ReadTimeout:       g.Bounds.Stall,
		IdleTimeout:       idleTime,
		MaxHeaderBytes:    headerBytes,
		ErrorLog:          slog.NewLogLogger(g.Logger.Handler(), slog.LevelDebug),
	}

	port := g.newPort(listener)
	group.Go(func() error { return port.accept(ctx) })
	group.Go(func() error { return unless(grpc.ErrServerStopped, grpcServer.Serve(port.http2)) })
	group.Go(func() error { return unless(http.ErrServerClosed, httpServer.Serve(port.http1)) })

	<-ctx.Done()
	listener.Close()
	for end := time.Now().Add(shutdownGrace); g.busy.Load() > 0 && time.Now().Before(end); {
		time.Sleep(2 * time.Millisecond)
	}
	httpServer.Close()
	closeSockets()
	grpcServer.Stop()
	return group.Wait()
}

func unless(expected, err error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

func (g *gateway) newGRPCServer() *grpc.Server {
	server := grpc.NewServer(
		grpc.InTapHandle(g.authenticate),
		grpc.UnaryInterceptor(g.aroundUnary),
		grpc.StreamInterceptor(g.aroundStream),
		grpc.MaxRecvMsgSize(int(g.Bounds.MessageBytes)),
		grpc.MaxConcurrentStreams(uint32(g.Bounds.Streams)),
		grpc.MaxHeaderListSize(headerBytes),
		grpc.ConnectionTimeout(g.Bounds.Handshake),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.ReadBufferSize(writePiece/2),
		grpc.WriteBufferSize(writePiece),
		// A worker keeps the stack that it has grown; a fresh goroutine grows one for each call.
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: g.Bounds.Stall, MaxConnectionIdle: idleTime}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	)
	rpc.RegisterVMServiceServer(server, service{Node: g.Node})
	grpc_health_v1.RegisterHealthServer(server, health{node: g.Node})
	reflection.Register(server)
	return server
}

func (g *gateway) routes(grpcServer *grpc.Server) http.Handler {
	site := http.NewServeMux()
	site.Handle("GET /", servePages(g.Pages))
	site.Handle("GET /image/", http.StripPrefix("/image", serveImage(g.Image)))

	// Probes and scrapers name the host as they please, so these come before the check of origins.
	all := http.NewServeMux()
	all.Handle("GET /healthz", g.probe(func() error { return nil }))
	all.Handle("GET /readyz", g.probe(g.Node.Ready))
	all.Handle("GET /metrics", g.requireToken(promhttp.HandlerFor(g.Metrics, promhttp.HandlerOpts{})))
	all.Handle("GET /debug/pprof/", g.requireToken(http.HandlerFunc(pprof.Index)))
	all.Handle("GET /debug/pprof/profile", g.requireToken(http.HandlerFunc(pprof.Profile)))
	all.Handle("GET /debug/pprof/trace", g.requireToken(http.HandlerFunc(pprof.Trace)))
	all.Handle("/", g.origins.guard(g.serveWeb(grpcServer, site)))
	return all
}
