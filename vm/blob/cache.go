package blob

import (
	"context"
	"sync"
	"sync/atomic"
	"weak"
)

const (
	// Loading a blob costs about as much as loading this many more of its bytes.
	smallBlob = 16 << 10
	// maxPassing bounds the large blobs that have not been loaded twice.
	maxPassing    = 128 << 20
	entryOverhead = 128
)

// A Cache loads Refs from a Source, and keeps the bodies of stored ones: up to a
// budget of its own, and beyond that what a Pool lends. It is safe for
// concurrent use.
//
// Large blobs pass through a short queue, so that copying a large file does not
// fill memory. Small ones, and those that are wanted again, go in a long one.
type Cache struct {
	src    Source
	budget int64
	size   atomic.Int64

	mu               sync.Mutex
	pool             *Pool // or nil
	passing, staying queue
}

type queue struct {
	entries []cacheEntry
	size    int64
}

type cacheEntry struct {
	ref  weak.Pointer[Ref] // so that a deleted file's memory is free at once
	size int64
}

// NewCache returns a cache that keeps about budget bytes.
func NewCache(src Source, budget int64) *Cache { return &Cache{src: src, budget: budget} }

// Size returns the bytes that the cache keeps and has not borrowed.
func (c *Cache) Size() int64 { return min(c.size.Load(), c.budget) }

func (c *Cache) excess() int64 { return max(c.size.Load()-c.budget, 0) }

// Read returns a Ref's body without keeping it.
func (c *Cache) Read(ctx context.Context, r *Ref) (*Body, error) {
	if body := r.body.Load(); body != nil {
		return body, nil
	}
	refs, payload, err := Read(ctx, c.src, r.hash)
	if err != nil {
		return nil, err
	}
	body := &Body{Payload: payload, Links: make(Links, len(refs))}
	for i, h := range refs {
		body.Links[i] = Stored(h)
	}
	return body, nil
}

// Load brings a Ref's body into memory and returns it.
func (c *Cache) Load(ctx context.Context, r *Ref) (*Body, error) {
	body, err := c.Read(ctx, r)
	if err == nil && r.body.CompareAndSwap(nil, body) {
		c.keep(r, len(body.Payload), r.loaded.Swap(true))
	}
	return body, err
}

// Committed notes that a batch is now in the cache's Source.
func (c *Cache) Committed(b *Batch) {
	for _, r := range b.refs {
		size := len(r.body.Load().Payload)
		r.stored.Store(true)
		if r.cached {
			c.keep(r, size, false)
		} else {
			r.Forget()
		}
	}
}

func (c *Cache) keep(r *Ref, size int, again bool) {
	c.mu.Lock()
	q := &c.passing
	if again || size <= smallBlob {
		q = &c.staying
	}
	entry, pool := cacheEntry{weak.Make(r), int64(size) + entryOverhead}, c.pool
	q.entries = append(q.entries, entry)
	c.resize(q, entry.size)
	for c.excess() > 0 && c.passing.size > maxPassing && c.evict(&c.passing) {
	}
	c.mu.Unlock()
	if pool != nil {
		pool.Reclaim()
	} else {
		c.shrink(c.excess())
	}
}

// shrink drops some bytes of the excess, and reports whether it dropped any.
func (c *Cache) shrink(bytes int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.excess()
	for c.excess() > max(before-bytes, 0) {
		longer, shorter := &c.passing, &c.staying
		if longer.size < shorter.size {
			longer, shorter = shorter, longer
		}
		if !c.evict(longer) && !c.evict(shorter) {
			break
		}
	}
	return c.excess() < before
}

// evict drops a queue's oldest entry. Its newest stays whatever its size, since someone is about to read it.
func (c *Cache) evict(q *queue) bool {
	if len(q.entries) < 2 {
		return false
	}
	oldest := q.entries[0]
	q.entries[0], q.entries = cacheEntry{}, q.entries[1:]
	c.resize(q, -oldest.size)
	if r := oldest.ref.Value(); r != nil {
		r.Forget()
	}
	return true
}

func (c *Cache) resize(q *queue, change int64) {
	before := c.excess()
	q.size += change
	c.size.Add(change)
	c.pool.lend(c, before, c.excess())
}

// Close returns what the cache has borrowed.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pool.lend(c, c.excess(), 0)
	c.pool = nil
}
