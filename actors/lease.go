package actors

import (
	"context"
	"sync/atomic"
	"time"

	"dormouse/actors/store"
	"dormouse/vm/status"
)

// lease is one spell of membership. VMs are held under it, and end with it.
//
// It runs out for this node before it does in the store: ours counts from before the renewal was sent, the
// database's from when it arrived. So a node has stopped serving by the time another can evict it.
type lease struct {
	id    string
	ended context.Context // by eviction, or by leaving
	end   context.CancelFunc
	term  atomic.Pointer[term] // nil for a lone node, whose folder lock is its lease
}

type term struct {
	since time.Time // when it was last renewed after having run out
	until time.Time
	fault error // of the last renewal
}

// check returns an error unless the node may serve under the lease now.
func (l *lease) check() error {
	switch t := l.term.Load(); {
	case l.ended.Err() != nil:
		return status.Errorf(status.Unavailable, "this node is not a member of the cluster")
	case t == nil || time.Until(t.until) > 0:
		return nil
	case t.fault != nil:
		return status.Errorf(status.Unavailable, "this node cannot renew its lease: %v", t.fault)
	default:
		return status.Errorf(status.Unavailable, "this node's lease has run out")
	}
}

func newLease() *lease {
	l := &lease{id: store.NewID()}
	l.ended, l.end = context.WithCancel(context.Background())
	return l
}
