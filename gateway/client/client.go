// Package client is the Go client of Dormouse.
//
// A [Client] has every call of dormouse.v1.VMService, and rides out a server that restarts: it repeats the unary
// calls that are safe to repeat, giving them request IDs, while [Client.Run] and [Client.Attach] resume their
// streams where they were cut. Errors from the server are gRPC statuses.
package client

import (
	"cmp"
	"context"
	"crypto/x509"
	"math"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// Config says which server to call. Its zero value finds the one that this user runs on this machine.
type Config struct {
	// Addr is HOST:PORT, or an http:// or https:// URL.
	Addr string
	// Token is the server's, or a share's. Without one, the token in DataDir is used, but only if Addr is the
	// server that keeps its data there.
	Token string
	// DataDir is the local server's data folder. Empty means DefaultDataDir.
	DataDir string
	// RootCAs vouch for an https:// server. Nil means the system's.
	RootCAs *x509.CertPool
	// Patience is how long to keep trying a server that has gone away. Zero means a minute.
	// A server that has never answered is given up on at once.
	Patience time.Duration
}

// FromEnvironment reads DORMOUSE_ADDR, DORMOUSE_TOKEN and DORMOUSE_DATA.
func FromEnvironment() Config {
	return Config{Addr: os.Getenv("DORMOUSE_ADDR"), Token: os.Getenv("DORMOUSE_TOKEN"), DataDir: os.Getenv("DORMOUSE_DATA")}
}

// A Client calls one server, or one cluster. It is safe for concurrent use.
type Client struct {
	rpc.VMServiceClient
	conn     *grpc.ClientConn
	server   Server
	patience time.Duration
	reached  atomic.Bool // some call has got as far as the server
}

// New returns a client. It connects on its first call.
func New(config Config) (*Client, error) {
	server, token, err := config.Locate()
	if err != nil {
		return nil, err
	}
	security := insecure.NewCredentials()
	scheme, host, _ := strings.Cut(server.Addr, "://")
	if scheme == "https" {
		security = credentials.NewTLS(config.TLS(server))
	}
	c := &Client{server: server, patience: cmp.Or(config.Patience, time.Minute)}
	c.conn, err = grpc.NewClient("passthrough:///"+host,
		grpc.WithTransportCredentials(security),
		grpc.WithPerRPCCredentials(bearer{"authorization": "Bearer " + token}),
		grpc.WithUnaryInterceptor(c.retryUnary),
		grpc.WithStreamInterceptor(noteStream),
		grpc.WithDisableRetry(),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 2, Jitter: 0.2, MaxDelay: longestPause},
			MinConnectTimeout: 10 * time.Second,
		}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		// Fixed windows spare each call the ping that gRPC sizes them with.
		grpc.WithStaticStreamWindowSize(2<<20),
		grpc.WithStaticConnWindowSize(8<<20),
		// These are held only while in use. With smaller ones, a copy spends its time on waking the other side.
		grpc.WithReadBufferSize(256<<10),
		grpc.WithWriteBufferSize(256<<10),
		// The server's limit on output is what bounds a reply.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	)
	if err != nil {
		return nil, err
	}
	c.VMServiceClient = rpc.NewVMServiceClient(c.conn)
	return c, nil
}

// URL is where the server's pages are.
func (c *Client) URL() string { return c.server.URL }

// Close ends the calls in progress. Their commands and shells carry on.
func (c *Client) Close() error { return c.conn.Close() }

var vmID = regexp.MustCompile(`^[0-9a-f]+$`)

// Resolve returns the ID of a VM, given its name or ID. Work that may be resumed goes by it, so that it never
// lands in another VM that has since taken the name.
func (c *Client) Resolve(ctx context.Context, vm string) (string, error) {
	if len(vm) == 32 && vmID.MatchString(vm) {
		return vm, nil
	}
	found, err := c.GetVM(ctx, &api.GetVMRequest{Vm: vm})
	return found.GetId(), err
}

type bearer map[string]string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return b, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
