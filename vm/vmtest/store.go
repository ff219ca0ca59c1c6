package vmtest

import (
	"context"
	"fmt"
	"sync"

	"dormouse/vm"
	"dormouse/vm/blob"
)

// A Store keeps one VM's checkpoints in memory. It refuses a commit that refers
// to a blob which a real store would have been free to collect.
type Store struct {
	blob.Memory
	image blob.Source

	mu      sync.Mutex
	last    *vm.Checkpoint
	live    map[blob.Hash]bool
	commits int
	failure error
	lost    error
	broken  error
}

// Last returns the latest commit, or nil, and how many there have been.
func (s *Store) Last() (*vm.Checkpoint, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last, s.commits
}

// Fail makes commits fail with an error, until it is given nil.
func (s *Store) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
}

// LoseAnswers makes commits succeed and yet return an error, until it is given nil.
func (s *Store) LoseAnswers(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lost = err
}

// UseImage says where packages are to be copied from.
func (s *Store) UseImage(image blob.Source) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.image = image
}

// Commit implements vm.Store.
func (s *Store) Commit(ctx context.Context, c *vm.Checkpoint) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		return s.failure
	}
	ctx = context.WithoutCancel(ctx)
	supplied := map[blob.Hash]bool{}
	supply := func(b blob.Blob) error {
		supplied[b.Hash] = true
		return s.Put(b)
	}
	for _, pkg := range c.Packages {
		if !s.live[pkg] {
			if err := blob.Walk(ctx, s.image, pkg, supply); err != nil {
				return err
			}
		}
	}
	for _, b := range c.Blobs {
		_ = supply(b) // Put cannot fail
	}
	live := map[blob.Hash]bool{}
	err := blob.Walk(ctx, s, c.Root, func(b blob.Blob) error {
		if live[b.Hash] = true; !supplied[b.Hash] && !s.live[b.Hash] {
			return fmt.Errorf("the commit refers to blob %v, which the previous root did not keep", b.Hash)
		}
		return nil
	})
	if err != nil {
		s.broken = err
		return err
	}
	s.last, s.live = c, live
	s.commits++
	return s.lost
}

// adopt makes a root from elsewhere the store's own.
func (s *Store) adopt(ctx context.Context, from blob.Source, root blob.Hash) error {
	c := &vm.Checkpoint{Root: root}
	err := blob.Walk(ctx, from, root, func(b blob.Blob) error {
		c.Blobs = append(c.Blobs, b)
		return nil
	})
	if err != nil {
		return err
	}
	return s.Commit(ctx, c)
}
