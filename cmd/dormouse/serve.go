package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/grpclog"

	"dormouse/actors"
	"dormouse/actors/outbound"
	"dormouse/frontend"
	"dormouse/gateway"
	"dormouse/gateway/client"
	"dormouse/software"
	"dormouse/vm"
)

// drainTime bounds the checkpoints at shutdown.
const drainTime = time.Minute

type server struct {
	listen, url, tokenFile string
	certFile, keyFile      string
	logFormat              string
	private                []string
	logLevel               slog.Level
	machines               hostFlags
	node                   actors.Config
	gateway                gateway.Config
}

func serveCommand() *cobra.Command {
	s := &server{node: actors.Config{Limits: vm.DefaultLimits()}, gateway: gateway.Config{Bounds: gateway.DefaultBounds}}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a server, and print the link that signs a browser in",
		Long: `Run a server: the API and the pages, on one port. Ctrl-C or SIGTERM checkpoints every VM, and the next
start carries on where they were. Servers with the same --store form a cluster.`,
		Example: `  dormouse serve
  dormouse serve --listen :443 --tls-cert cert.pem --tls-key key.pem --url https://vms.example.com
  dormouse serve --store postgres://dormouse@db/dormouse --advertise node1:6421`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("memory-budget") {
				s.node.MemoryBudget = actors.DefaultMemoryBudget()
			}
			return s.run(cmd.Context())
		},
	}
	f, bounds := cmd.Flags(), &s.gateway.Bounds
	f.SortFlags = false
	f.StringVar(&s.listen, "listen", client.DefaultAddr, "the `HOST:PORT` to serve on; port 0 picks one")
	f.StringVar(&s.url, "url", "", "the `URL` that browsers use, if a proxy or a name stands in front")
	f.StringVar(&s.node.DataDir, "data", client.DefaultDataDir(), "the `folder` for VMs and the token")
	s.machines.cacheFlag(f)
	f.StringVar(&s.tokenFile, "token-file", "", "read the token from this `file` (default: DORMOUSE_TOKEN, or one made once and kept)")
	f.StringVar(&s.certFile, "tls-cert", "", "serve TLS with the certificates in this PEM `file`")
	f.StringVar(&s.keyFile, "tls-key", "", "the PEM `file` with their key")
	f.StringSliceVar(&s.gateway.Origins, "allow-origin", nil, "other `origins` whose pages may call, or under whose names it is reached")
	f.StringSliceVar(&s.private, "allow-private", nil, "a loopback or private `HOST:PORT` that guests may reach, if their VM allows it too")

	f.StringVar(&s.node.StoreURL, "store", "", "join the cluster at this postgres:// `URL`, and keep nothing in --data")
	f.StringVar(&s.node.Advertise, "advertise", "", "the `HOST:PORT` where other nodes reach this one (default: a free loopback port)")
	f.StringVar(&s.node.Name, "node-name", "", "this node's `name` (default: the host's)")
	f.DurationVar(&s.node.Lease, "lease", actors.DefaultLease, "how long a silent node keeps its VMs")

	f.DurationVar(&s.node.IdleTime, "idle-time", actors.DefaultIdleTime, "how long a VM is idle before it sleeps; 0 means never")
	f.Var((*size)(&s.node.MemoryBudget), "memory-budget", "memory for all VMs together; 0 means no bound (default: from the machine or its cgroup)")
	limitFlags(f, s.node.Limits)
	f.Var((*count)(&bounds.Connections), "max-connections", "open connections")
	f.Var((*count)(&bounds.Streams), "max-streams", "calls at once on one gRPC connection")
	f.Var((*size)(&bounds.MessageBytes), "max-message", "one request message")
	f.DurationVar(&bounds.Handshake, "handshake-time", bounds.Handshake, "how long a new connection has to say what it wants")
	f.DurationVar(&bounds.Stall, "stall-time", bounds.Stall, "how long a client may leave its socket unread")

	f.StringVar(&s.logFormat, "log-format", "text", "text or json")
	f.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	return cmd
}

func (s *server) run(ctx context.Context) error {
	// Further signals are swallowed until the VMs are safe, and a closed terminal must not cut that short either.
	stopOn := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		stopOn = append(stopOn, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, stopOn...)
	defer stop()
	signal.Ignore(syscall.SIGPIPE)

	if err := s.configure(ctx); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("the address %s is already in use: stop what is listening there, or choose another with --listen", s.listen)
	} else if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()

	log := s.node.Logger
	go func() {
		if err := s.node.Host.Warm(ctx); err == nil {
			log.Info("the guest programs are compiled")
		} else if ctx.Err() == nil {
			log.Warn("cannot compile the guest programs ahead of their use", "error", err)
		}
	}()
	node, err := actors.Start(ctx, s.node)
	if err != nil {
		return err
	}
	s.gateway.Node = node
	err = s.serve(ctx, listener)

	log.Info("stopping: saving every VM")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	return errors.Join(err, node.Drain(ctx))
}

func (s *server) configure(ctx context.Context) (err error) {
	if min(s.node.IdleTime, s.node.Lease) < 0 {
		return usageError{errors.New("--idle-time and --lease cannot be negative")}
	}
	if s.node.DataDir == "" && s.node.StoreURL == "" {
		return usageError{errors.New("there is no home folder to keep the VMs in: name a folder with --data")}
	}
	options := &slog.HandlerOptions{Level: s.logLevel}
	switch s.logFormat {
	case "text":
		s.node.Logger = slog.New(slog.NewTextHandler(os.Stderr, options))
	case "json":
		s.node.Logger = slog.New(slog.NewJSONHandler(os.Stderr, options))
	default:
		return usageError{fmt.Errorf("--log-format is text or json, not %q", s.logFormat)}
	}
	slog.SetDefault(s.node.Logger)
	slog.SetLogLoggerLevel(slog.LevelError)
	// The libraries log each stranger's malformed request, with its headers, as an error.
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, io.Discard))
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.node.Metrics, s.gateway.Metrics, s.gateway.Logger = metrics, metrics, s.node.Logger

	s.gateway.Pages, s.gateway.Image = frontend.Pages(), software.Image()
	if s.url != "" {
		s.gateway.Origins = append(s.gateway.Origins, s.url)
	}
	if err := s.gateway.Check(); err != nil {
		return usageError{err}
	}
	if s.gateway.Certificate, err = loadCertificate(s.certFile, s.keyFile); err != nil {
		return err
	}
	if s.node.Token, err = givenToken(s.tokenFile); err != nil {
		return err
	}
	if s.machines.config.Network, err = outbound.New(s.private...); err != nil {
		return usageError{err}
	}
	s.machines.config.MemoryBudget = s.node.MemoryBudget
	s.node.Host, s.node.Image, err = s.machines.open(ctx)
	return err
}

func loadCertificate(certFile, keyFile string) (*tls.Certificate, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	} else if certFile == "" || keyFile == "" {
		return nil, usageError{errors.New("--tls-cert and --tls-key go together")}
	}
	cert, certErr := client.ReadText(certFile)
	key, keyErr := client.ReadText(keyFile)
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err = cmp.Or(certErr, keyErr, err); err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &pair, nil
}

// serve says where the server is, and runs the gateway.
func (s *server) serve(ctx context.Context, listener net.Listener) error {
	token, err := client.CleanToken(s.gateway.Node.Token())
	if err != nil {
		return fmt.Errorf("the kept token has been edited: %w", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	if s.gateway.Certificate == nil && !bound.IP.IsLoopback() {
		s.node.Logger.Warn("serving beyond loopback without TLS: the token and all terminals travel in the clear")
	}
	own := s.describe(bound)
	if s.node.StoreURL == "" {
		withdraw, err := client.Announce(s.node.DataDir, own)
		if err != nil {
			return err
		}
		defer withdraw()
	}

	s.node.Logger.Info("serving", "address", bound.String(), "node", s.gateway.Node.Name(), "version", version)
	// Anything but a terminal is a log, which others may read. It gets no token that is good beyond this machine.
	switch {
	case isTerminal(os.Stdout), s.node.StoreURL == "" && s.node.Token == "":
		fmt.Printf("Dormouse is running. This link signs you in:\n\n  %s\n\n", signInLink(own.URL, token))
	case s.node.StoreURL == "":
		fmt.Printf("Dormouse is at %s/ and `dormouse link` signs you in.\n", own.URL)
	default:
		fmt.Printf("Dormouse is at %s/ and `dormouse link --store URL --url %[1]s` signs you in.\n", own.URL)
	}
	return gateway.Serve(ctx, listener, s.gateway)
}

// describe says how a client on this machine reaches the server.
func (s *server) describe(bound *net.TCPAddr) (own client.Server) {
	scheme, host := "http", bound.IP.String()
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	if certificate := s.gateway.Certificate; certificate != nil {
		scheme = "https"
		// A certificate from a public authority is for names, and never for loopback.
		if leaf := certificate.Leaf; leaf.VerifyHostname(host) != nil && len(leaf.DNSNames) > 0 {
			own.Name = strings.Replace(leaf.DNSNames[0], "*", "any", 1)
		}
	}
	own.Addr = scheme + "://" + net.JoinHostPort(host, strconv.Itoa(bound.Port))
	own.URL = strings.TrimSuffix(cmp.Or(s.url, own.Addr), "/")
	return own
}
