package kernel

import (
	"cmp"
	"slices"
	"sync"
)

// slicesPerTurn is how many safepoints a process passes before it offers its
// processor to others.
const slicesPerTurn = 4

// A scheduler shares processors between VMs, however many processes each has.
//
// Only a process that reaches a safepoint needs a turn. One that blocks often
// never does, and so never queues behind those that compute; nor does the rest
// of the server, since Go's run queue stays short.
type scheduler struct {
	mu      sync.Mutex
	free    int
	waiting []*share
	grants  uint64
}

// A share is a VM's place in the scheduler.
type share struct {
	running int
	lastRan uint64 // by the count of grants
	waiting []*turn
}

// A turn is a process's place in the scheduler.
type turn struct {
	share   *share
	waiter  *Waiter
	queued  bool
	granted bool
	// Only the process's own goroutine uses these.
	involved bool
	slices   int
}

// take reports whether the process may compute for another slice. If not, its
// waiter is poked when it may.
func (s *scheduler) take(t *turn) bool {
	if t.slices > 0 {
		t.slices--
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.queued {
		s.release(t)
		if len(t.share.waiting) == 0 {
			s.waiting = append(s.waiting, t.share)
		}
		t.share.waiting, t.queued, t.involved = append(t.share.waiting, t), true, true
		s.grant(t)
	}
	if t.granted {
		t.queued, t.slices = false, slicesPerTurn-1
	}
	return t.granted
}

// leave gives up a processor, or the wait for one.
func (s *scheduler) leave(t *turn) {
	if !t.involved {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.queued && !t.granted {
		if t.share.waiting = without(t.share.waiting, t); len(t.share.waiting) == 0 {
			s.waiting = without(s.waiting, t.share)
		}
	}
	t.queued, t.involved, t.slices = false, false, 0
	s.release(t)
	s.grant(nil)
}

func (s *scheduler) release(t *turn) {
	if t.granted {
		t.granted = false
		t.share.running--
		s.free++
	}
}

// grant hands free processors to the VMs that have fewest, and among those
// to the one that has waited longest.
func (s *scheduler) grant(self *turn) {
	for ; s.free > 0 && len(s.waiting) > 0; s.free-- {
		next := slices.MinFunc(s.waiting, func(a, b *share) int {
			return cmp.Or(a.running-b.running, cmp.Compare(a.lastRan, b.lastRan))
		})
		t := next.waiting[0]
		if next.waiting = slices.Delete(next.waiting, 0, 1); len(next.waiting) == 0 {
			s.waiting = without(s.waiting, next)
		}
		s.grants++
		next.running, next.lastRan = next.running+1, s.grants
		if t.granted = true; t != self {
			t.waiter.poke()
		}
	}
}

func without[T comparable](s []T, v T) []T {
	return slices.DeleteFunc(s, func(e T) bool { return e == v })
}
