package blob

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Cache loads Refs from a Source, and keeps the bodies of stored ones within
// a budget by dropping the oldest. It is safe for concurrent use.
type Cache struct {
	src    Source
	budget int64

	mu    sync.Mutex
	size  atomic.Int64
	queue []cacheEntry
}

type cacheEntry struct {
	ref  *Ref
	size int64
}

// NewCache returns a cache that keeps about budget bytes.
func NewCache(src Source, budget int64) *Cache { return &Cache{src: src, budget: budget} }

// Size returns the bytes that the cache keeps in memory, at most.
func (c *Cache) Size() int64 { return c.size.Load() }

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
		c.keep(r, len(body.Payload))
	}
	return body, err
}

// Committed notes that a batch is now in the cache's Source.
func (c *Cache) Committed(b *Batch) {
	for _, r := range b.refs {
		size := len(r.body.Load().Payload)
		r.stored.Store(true)
		if r.cached {
			c.keep(r, size)
		} else {
			r.Forget()
		}
	}
}

func (c *Cache) keep(r *Ref, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The newest entry stays whatever its size: someone is about to read it.
	for c.size.Load() > c.budget {
		oldest := c.queue[0]
		c.queue[0] = cacheEntry{}
		c.queue = c.queue[1:]
		c.size.Add(-oldest.size)
		oldest.ref.Forget()
	}
	const overhead = 128
	c.queue = append(c.queue, cacheEntry{r, int64(size) + overhead})
	c.size.Add(int64(size) + overhead)
}
