package actors

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"dormouse/vm/status"
)

// Percentages of the memory budget.
const (
	roomy   = 70  // idle VMs are put to sleep down to here
	crowded = 80  // once it is above this, where other nodes are preferred too
	full    = 100 // with no idle VM left, none is activated, and the host refuses guests more
)

// DefaultMemoryBudget is half of the memory of the machine or its cgroup, whichever is less. The rest is for Go's
// collector, compiled code and commits in flight. It is zero if neither can be read.
func DefaultMemoryBudget() int64 {
	least := uint64(math.MaxUint64)
	for _, read := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := read(); err == nil {
			least = min(least, limit)
		}
	}
	if least == math.MaxUint64 {
		return 0
	}
	return int64(least / 2)
}

func (r *residents) over(percent int64) bool {
	budget := r.node.config.MemoryBudget
	return budget > 0 && r.node.config.Host.Memory() >= budget/100*percent
}

// admit makes room for one more VM, or refuses it.
func (r *residents) admit(ctx context.Context) error {
	if !r.over(full) {
		return nil
	}
	if r.makeRoom(ctx); r.over(full) {
		return status.Errorf(status.ResourceExhausted, "the node's memory budget of %d bytes is used up by busy VMs", r.node.config.MemoryBudget)
	}
	return nil
}

func (r *residents) keepBudget(ctx context.Context) {
	for pause(ctx, 100*time.Millisecond) {
		if r.over(crowded) {
			r.makeRoom(ctx)
		}
	}
}

// makeRoom puts VMs to sleep, the longest idle first.
func (r *residents) makeRoom(ctx context.Context) {
	r.trimming.Lock()
	defer r.trimming.Unlock()
	type candidate struct {
		*activation
		since time.Time
	}
	var idle []candidate
	for _, a := range r.all() {
		if a.running() {
			if now := a.machine.Status(); now.Dormant {
				idle = append(idle, candidate{a, now.IdleSince})
			}
		}
	}
	slices.SortFunc(idle, func(a, b candidate) int { return a.since.Compare(b.since) })
	for _, c := range idle {
		if !r.over(roomy) || ctx.Err() != nil {
			return
		}
		if c.machine.Status().Dormant {
			_ = c.doze(ctx, "memory") // it stays awake, and its commit has logged why
		}
	}
}

// running says whether the activation has a machine yet.
func (a *activation) running() bool {
	select {
	case <-a.loaded:
		return a.failure == nil
	default:
		return false
	}
}
