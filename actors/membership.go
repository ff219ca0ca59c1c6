package actors

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/cluster"

	"dormouse/actors/store"
)

const (
	minLease = 500 * time.Millisecond
	// beatsPerLease is how often a lease is renewed, and the other members are read, before it would run out.
	beatsPerLease = 8
)

// membership is the cluster's ClusterProvider: the members are the rows of a table, each with a lease.
type membership struct {
	node    *Node
	lease   atomic.Pointer[lease]
	changed chan struct{} // this node's load should be published now
	loops   *tasks

	mu     sync.Mutex
	others []store.Member
}

func newMembership(n *Node) *membership {
	m := &membership{node: n, changed: make(chan struct{}, 1), loops: newTasks(n)}
	outside := newLease()
	outside.end()
	m.lease.Store(outside)
	return m
}

func (m *membership) current() *lease { return m.lease.Load() }

func (m *membership) announce() { nudge(m.changed) }

// StartMember implements cluster.ClusterProvider.
func (m *membership) StartMember(*cluster.Cluster) error {
	ctx, n := m.loops.ctx, m.node
	if !n.clustered() {
		// Whoever is listed had this folder before us.
		earlier, err := n.store.Members(ctx)
		for _, member := range earlier {
			err = errors.Join(err, n.store.Leave(ctx, member.ID))
		}
		if err != nil {
			return err
		}
	}
	if err := m.join(ctx); err != nil {
		return err
	}
	if err := m.observe(ctx); err != nil {
		return err
	}
	if n.clustered() {
		m.loops.start(m.keepLease)
		m.loops.start(m.watch)
	}
	return nil
}

// StartClient implements cluster.ClusterProvider.
func (*membership) StartClient(*cluster.Cluster) error {
	return errors.New("every node of a Dormouse cluster is a member")
}

// Shutdown implements cluster.ClusterProvider.
func (m *membership) Shutdown(bool) error {
	m.loops.stop()
	l := m.current()
	l.end()
	ctx, cancel := context.WithTimeout(context.Background(), m.node.config.Lease)
	defer cancel()
	if err := m.node.store.Leave(ctx, l.id); err != nil {
		m.node.log.Warn("could not leave the cluster; the lease will run out instead", "error", err)
	}
	return nil
}

func (m *membership) self() store.Member {
	n := m.node
	return store.Member{ID: m.current().id, Name: n.config.Name, Address: n.cluster.ActorSystem.Address(), Load: store.Load{
		Awake:    n.residents.count(),
		Crowded:  n.residents.over(crowded),
		Draining: n.draining.Load(),
	}}
}

func (m *membership) join(ctx context.Context) error {
	n, l, member, sent := m.node, newLease(), m.self(), time.Now()
	member.ID = l.id
	if err := n.store.Join(ctx, member, n.config.Lease); err != nil {
		return err
	}
	if n.clustered() {
		l.term.Store(&term{until: sent.Add(m.servingTime())})
		n.log.Info("joined the cluster", "node", member.Name, "member", l.id, "address", member.Address)
	}
	m.lease.Store(l)
	return nil
}

// servingTime leaves a margin for clocks that run at different speeds.
func (m *membership) servingTime() time.Duration { return m.node.config.Lease * 9 / 10 }

func (m *membership) keepLease(ctx context.Context) {
	for pauseUntil(ctx, m.node.config.Lease/beatsPerLease, m.changed) {
		attempt, cancel := context.WithTimeout(ctx, m.node.config.Lease/2)
		m.renew(attempt)
		cancel()
	}
}

// renew extends the lease, or takes a new one after an eviction. While the store is merely out of reach, VMs stay
// in memory, unserved and uncommitted: if no other node could evict us either, they carry on with nothing lost.
func (m *membership) renew(ctx context.Context) {
	n, l, sent := m.node, m.current(), time.Now()
	next := *l.term.Load()
	err := n.store.Renew(ctx, l.id, m.self().Load, n.config.Lease)
	switch {
	case errors.Is(err, store.ErrEvicted):
		if l.ended.Err() == nil {
			n.log.Warn("evicted from the cluster; dropping this node's VMs", "member", l.id, "vms", n.residents.count())
			n.metrics.evictions.Inc()
			l.end()
		}
		if err := m.join(ctx); err != nil {
			n.log.Warn("could not join the cluster again", "error", err)
		}
		return
	case err != nil:
		if next.fault == nil && m.loops.ctx.Err() == nil {
			n.log.Warn("cannot renew the lease", "error", err)
		}
		next.fault = err
	default:
		if next.fault != nil || l.check() != nil {
			n.log.Info("renewed the lease again")
			next.since = sent
		}
		next.until, next.fault = sent.Add(m.servingTime()), nil
	}
	l.term.Store(&next)
}

// watch has a loop of its own, since an eviction can wait for locks and a renewal must not.
func (m *membership) watch(ctx context.Context) {
	for pause(ctx, m.node.config.Lease/beatsPerLease) {
		attempt, cancel := context.WithTimeout(ctx, 2*m.node.config.Lease)
		_ = m.observe(attempt) // keepLease reports a store that is down
		cancel()
	}
}

// observe reads the members, evicts the silent ones, and tells protoactor who is left.
func (m *membership) observe(ctx context.Context) error {
	n, l := m.node, m.current()
	steady := m.steady(l)
	members, err := n.store.Members(ctx)
	if err != nil {
		return err
	}
	// Asked before and after, since the store may have stalled in the middle of that read.
	if steady && m.steady(l) {
		if members, err = m.evictExpired(ctx, members); err != nil {
			return err
		}
	}

	topology := make(cluster.Members, len(members))
	for i, member := range members {
		host, port, _ := net.SplitHostPort(member.Address) // a lone node has no address
		number, _ := strconv.Atoi(port)
		topology[i] = &cluster.Member{Id: member.ID, Host: bracketed(host), Port: int32(number)}
	}
	members = slices.DeleteFunc(members, func(member store.Member) bool { return member.ID == l.id })
	m.mu.Lock()
	before := m.others
	m.others = members
	m.mu.Unlock()
	for _, member := range before {
		if !slices.ContainsFunc(topology, func(now *cluster.Member) bool { return now.Id == member.ID }) {
			n.log.Info("a node has left the cluster", "node", member.Name, "member", member.ID)
			nudge(n.alarmsChanged)
		}
	}
	n.cluster.MemberList.UpdateClusterTopology(topology)
	// A request can set out for a node just after it has left, and one that is paused would never refuse it.
	peers := m.peers()
	n.link.failIf(func(address string) bool { return !slices.Contains(peers, address) })
	return nil
}

// steady reports whether this node may judge the others. An outage runs every lease out, so having just got ours
// back, we give them as long to do the same.
func (m *membership) steady(l *lease) bool {
	t := l.term.Load()
	return t != nil && t.fault == nil && l.check() == nil && time.Since(t.since) > m.node.config.Lease
}

// evictExpired evicts the members that were listed with no lease left, and returns those that remain.
func (m *membership) evictExpired(ctx context.Context, members []store.Member) ([]store.Member, error) {
	changed := false
	for _, member := range members {
		if member.Remaining < 0 {
			if err := m.node.store.Evict(ctx, member.ID); err != nil {
				return nil, err
			}
			changed = true
		}
	}
	if changed {
		return m.node.store.Members(ctx)
	}
	return members, nil
}

// peers returns the addresses of the other members.
func (m *membership) peers() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	addresses := make([]string, len(m.others))
	for i := range m.others {
		addresses[i] = m.others[i].Address
	}
	return addresses
}

// lightest picks the member for one more VM: of those with memory to spare the one with the fewest, and this node
// on a tie, since that saves a hop. It counts the VM at once, so that a burst spreads out.
func (m *membership) lightest() store.Member {
	self := m.self()
	best := &self
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.others {
		other := &m.others[i]
		// One at our own address is this node before a restart.
		if other.Draining || other.Remaining < m.node.config.Lease/2 || other.Address == self.Address {
			continue
		}
		if best.Draining || best.Crowded && !other.Crowded || best.Crowded == other.Crowded && other.Awake < best.Awake {
			best = other
		}
	}
	best.Awake++
	return *best
}
