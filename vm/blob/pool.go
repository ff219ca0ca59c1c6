package blob

import (
	"sync"
	"sync/atomic"
)

// A Pool lends caches the memory that nothing else wants, as Linux does for its
// page cache. It is safe for concurrent use.
type Pool struct {
	room      func() int64
	lent      atomic.Int64
	borrowers sync.Map // of *Cache
}

// NewPool returns a pool that lends at most what room returns. Call Reclaim when that falls.
func NewPool(room func() int64) *Pool { return &Pool{room: room} }

// NewCache returns a cache that borrows beyond its budget, until it is closed.
func (p *Pool) NewCache(src Source, budget int64) *Cache {
	return &Cache{src: src, budget: budget, pool: p}
}

// Lent returns how many bytes the caches have borrowed.
func (p *Pool) Lent() int64 { return p.lent.Load() }

// Reclaim takes back what there is no room for, from those that have borrowed most.
func (p *Pool) Reclaim() {
	const step = 1 << 20
	for p.Lent() > max(p.room(), 0) {
		var largest *Cache
		for key := range p.borrowers.Range {
			if c := key.(*Cache); largest == nil || c.excess() > largest.excess() {
				largest = c
			}
		}
		if largest == nil || !largest.shrink(step) {
			return
		}
	}
}

// lend notes a change in a cache's loan. With no pool there is nothing to note.
func (p *Pool) lend(c *Cache, before, after int64) {
	if p == nil || before == after {
		return
	}
	if p.lent.Add(after - before); before == 0 {
		p.borrowers.Store(c, nil)
	} else if after == 0 {
		p.borrowers.Delete(c)
	}
}
