// Package actors runs VMs as persistent actors in a protoactor cluster, and offers the API's calls on top.
//
// A call travels like this:
//
//	sessions.go, vms.go   the API's calls
//	handle.go             one VM by its ID, wherever it is: retries through moves and lost messages
//	directory.go          which node holds it, or should (the cluster's IdentityLookup)
//	link.go               requests to another node
//	actor.go              the VM's actor, which takes them
//	serve.go              answers from the machine that activation.go loads, commits and puts to sleep
//
// The store decides who holds a VM, and membership.go (the cluster's ClusterProvider) whether this node may
// serve at all. No lock is held across a call to the store or to a machine, except an activation's editing and dozing.
package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/remote"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"dormouse/actors/store"
	"dormouse/proto/api"
	"dormouse/vm"
	"dormouse/vm/blob"
)

// Defaults for Config.
const (
	DefaultIdleTime = 5 * time.Minute
	DefaultLease    = 3 * time.Second
)

// Config describes a node.
type Config struct {
	// DataDir holds a lone node's store and token. A node with a StoreURL does not use it.
	DataDir string
	// StoreURL names a PostgreSQL database. The nodes that share one form a cluster.
	StoreURL string
	// Advertise is the host and port on which a cluster's node listens to the others. Empty means any loopback port.
	Advertise string
	// Name is shown as a VM's node. Empty means the host's name, and in a cluster its port too.
	Name string
	// Token is the API's token. Empty means one that is generated once, and kept in DataDir or the cluster's store.
	Token string

	// Host runs the VMs, and Image is the image that it has.
	Host  *vm.Host
	Image blob.Source
	// Limits are the most that a VM may have. Zero fields mean vm.DefaultLimits.
	Limits *api.Limits
	// IdleTime is how long a VM stays awake with nothing to do. Zero means for ever.
	IdleTime time.Duration
	// MemoryBudget is the Host's. Near it, idle VMs are put to sleep. Zero means none.
	MemoryBudget int64
	// Lease is how long a silent node keeps its VMs. Zero means DefaultLease.
	Lease time.Duration

	// Logger and Metrics may be nil.
	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// Node is one server's part of the cluster. A lone node is a cluster of one that opens no port.
type Node struct {
	config     Config
	log        *slog.Logger
	complaints *rate.Limiter
	metrics    *metrics
	store      *store.Store

	cluster   *cluster.Cluster
	members   *membership
	directory *directory
	link      *link
	residents *residents
	stirs     stirs

	alarmsChanged chan struct{}
	garbage       atomic.Bool // blobs may have lost their last reference since this node's last collection
	draining      atomic.Bool
	chores        *tasks
	drained       sync.Once
}

// Start opens the store, joins the cluster and returns once the node can serve. The context bounds only that.
func Start(ctx context.Context, config Config) (_ *Node, err error) {
	if config, err = config.complete(); err != nil {
		return nil, err
	}
	n := &Node{config: config, log: config.Logger, alarmsChanged: make(chan struct{}, 1)}
	n.chores = newTasks(n)
	n.complaints = rate.NewLimiter(rate.Every(5*time.Second), 10)
	n.members, n.directory, n.link, n.residents = newMembership(n), &directory{node: n}, newLink(n), newResidents(n)
	n.metrics = newMetrics(n)
	if n.store, err = openStore(ctx, config); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			n.link.close()
			err = errors.Join(err, n.store.Close())
		}
	}()
	if n.config.Token == "" {
		if n.config.Token, err = n.keptToken(ctx); err != nil {
			return nil, fmt.Errorf("keeping the token: %w", err)
		}
	}
	if err := n.metrics.register(config.Metrics); err != nil {
		return nil, err
	}
	if err := n.joinCluster(ctx); err != nil {
		return nil, err
	}
	n.garbage.Store(true)
	n.chores.start(n.ringAlarms)
	n.chores.start(n.collect)
	if config.MemoryBudget > 0 {
		n.chores.start(n.residents.keepBudget)
	}
	return n, nil
}

func (c Config) complete() (_ Config, err error) {
	c.Lease = cmp.Or(c.Lease, DefaultLease)
	c.Advertise = cmp.Or(c.Advertise, "127.0.0.1:0")
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	switch {
	case c.DataDir == "" && c.StoreURL == "":
		return c, errors.New("a node needs a data folder or a store's address")
	case c.Lease < minLease:
		return c, fmt.Errorf("the lease must be at least %v, not %v", minLease, c.Lease)
	case c.IdleTime < 0 || c.MemoryBudget < 0:
		return c, errors.New("neither the idle time nor the memory budget can be negative")
	}
	c.Limits, err = serverLimits(c.Limits)
	return c, err
}

// joinCluster assembles protoactor's cluster by hand. Its StartMember would open a port even for a lone node,
// sleep for a second, and start a gossip that bans any member that has been paused.
func (n *Node) joinCluster(ctx context.Context) error {
	remoting, err := n.link.configure(ctx)
	if err != nil {
		return err
	}
	// protoactor logs whole messages, and those hold keystrokes.
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	n.cluster = cluster.New(system, cluster.Configure("dormouse", n.members, n.directory, remoting))
	n.cluster.Remote = remote.NewRemote(system, remoting)
	n.cluster.IdentityLookup = n.directory
	if n.clustered() {
		if err := n.link.open(); err != nil {
			return err
		}
	}
	if n.config.Name == "" {
		if n.config.Name, err = os.Hostname(); err != nil {
			return err
		}
		if _, port, err := net.SplitHostPort(system.Address()); err == nil {
			n.config.Name += ":" + port
		}
	}
	return n.members.StartMember(n.cluster)
}

func (n *Node) clustered() bool { return n.config.StoreURL != "" }

// complain logs a fault that every VM may meet again and again, without flooding the log.
func (n *Node) complain(message, id string, err error) {
	if n.complaints.Allow() {
		n.log.Error(message, "vm", id, "error", err)
	}
}

// Name returns what VMs show as their node.
func (n *Node) Name() string { return n.config.Name }

// Token returns the API's token.
func (n *Node) Token() string { return n.config.Token }

// Ready returns nil if the node should be sent calls, or else why not.
func (n *Node) Ready() error {
	if n.draining.Load() {
		return public(errDraining)
	}
	return public(n.members.current().check())
}

// Drain checkpoints every VM, leaves them to the other nodes or the next start, and closes the node. It keeps trying
// a store that fails until the context ends, and then reports the VMs that go back to their last commit.
func (n *Node) Drain(ctx context.Context) (err error) {
	n.drained.Do(func() {
		n.draining.Store(true)
		n.members.announce()
		n.chores.stop()
		err = n.residents.drain(ctx)
		err = errors.Join(err, n.members.Shutdown(true))
		n.link.close()
		err = errors.Join(err, n.store.Close())
	})
	return err
}
