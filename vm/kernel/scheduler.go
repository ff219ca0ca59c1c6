package kernel

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

const (
	// turnLength is how long a process runs before it offers its processor to others.
	turnLength = int64(2 * time.Millisecond)
	// callsPerCheck is how often system calls look at the clock.
	callsPerCheck = 16
)

// A scheduler shares processors between VMs, however many processes each has.
//
// A process needs a turn once it reaches a safepoint, or once its VM has spent a
// turn's length without one. A shell that echoes a key does neither, and so does
// not queue behind those that compute; nor does the rest of the server, since
// Go's run queue stays short.
type scheduler struct {
	mu      sync.Mutex
	free    int
	waiting []*share
	grants  uint64
}

// A share is a VM's place in the scheduler.
type share struct {
	running   int
	lastRan   uint64 // by the count of grants
	waiting   []*turn
	forRested bool
	// The VM's lock guards these.
	calls     uint
	allowance int64 // how much longer its processes may run without a turn
}

// A turn is a process's place in the scheduler.
type turn struct {
	share   *share
	waiter  *Waiter
	queued  bool
	rested  bool // it has slept since its last turn
	granted bool
	// Only the process's own goroutine uses these.
	involved bool
	left     int64 // of this turn
	counted  int64 // the process's processor time, when it was last counted
}

// shareProcessor returns errBusy until the process may go on.
func (p *Process) shareProcessor(computing bool) error {
	t, vm := &p.turn, &p.k.share
	if vm.calls++; !computing && !t.queued && vm.calls%callsPerCheck != 0 {
		return nil
	}
	switch t.count(p.cpuTime()); {
	case t.queued:
	case t.involved && t.left > 0, !t.involved && !computing && vm.allowance > 0:
		return nil
	case !t.involved:
		vm.allowance = turnLength
	}
	if !p.k.host.scheduler.take(t) {
		return errBusy
	}
	t.left = turnLength
	return nil
}

func (t *turn) count(cpu int64) {
	if t.involved {
		t.left -= cpu - t.counted
	} else {
		t.share.allowance -= cpu - t.counted
	}
	t.counted = cpu
}

// take reports whether the process may compute for another turn. If not, its
// waiter is poked when it may.
func (s *scheduler) take(t *turn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.queued {
		s.release(t)
		if len(t.share.waiting) == 0 {
			s.waiting = append(s.waiting, t.share)
		}
		t.share.waiting, t.queued, t.rested, t.involved = append(t.share.waiting, t), true, !t.involved, true
		s.grant(t)
	}
	t.queued = !t.granted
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
	t.queued, t.involved = false, false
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
		// Every other turn goes to a process that has been asleep, so that a shell
		// need not wait for all the spinning processes of its own VM.
		i := 0
		if next.forRested = !next.forRested; next.forRested {
			i = max(slices.IndexFunc(next.waiting, func(t *turn) bool { return t.rested }), 0)
		}
		t := next.waiting[i]
		if next.waiting = slices.Delete(next.waiting, i, i+1); len(next.waiting) == 0 {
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
