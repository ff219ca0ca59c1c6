package blob

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Memory is a Source in memory. Its zero value is empty.
type Memory struct {
	blobs sync.Map // Hash → []byte
}

// Put adds a blob. It never fails; the error lets it serve Import and Walk.
func (m *Memory) Put(b Blob) error {
	m.blobs.Store(b.Hash, b.Data)
	return nil
}

// Get implements Source.
func (m *Memory) Get(_ context.Context, h Hash) ([]byte, error) {
	if data, ok := m.blobs.Load(h); ok {
		return data.([]byte), nil
	}
	return nil, fmt.Errorf("%w: %v", ErrNotFound, h)
}

// Sources asks each of its members in turn.
type Sources []Source

// Get implements Source.
func (s Sources) Get(ctx context.Context, h Hash) ([]byte, error) {
	for _, src := range s {
		if data, err := src.Get(ctx, h); !errors.Is(err, ErrNotFound) {
			return data, err
		}
	}
	return nil, fmt.Errorf("%w: %v", ErrNotFound, h)
}

// maxDepth is far beyond any tree that we write, and keeps a forged chain of
// blobs from exhausting the stack.
const maxDepth = 100

// Walk visits each blob under root once, children before parents.
func Walk(ctx context.Context, src Source, root Hash, visit func(Blob) error) error {
	seen := map[Hash]bool{}
	var walk func(h Hash, depth int) error
	walk = func(h Hash, depth int) error {
		if seen[h] {
			return nil
		}
		seen[h] = true
		if err := ctx.Err(); err != nil {
			return err
		}
		if depth > maxDepth {
			return fmt.Errorf("%w %v: nested too deeply", ErrCorrupt, h)
		}
		data, err := src.Get(ctx, h)
		if err != nil {
			return err
		}
		refs, err := Refs(data)
		if err != nil {
			return fmt.Errorf("%v: %w", h, err)
		}
		for _, ref := range refs {
			if err := walk(ref, depth+1); err != nil {
				return err
			}
		}
		return visit(Blob{h, data})
	}
	return walk(root, 0)
}
