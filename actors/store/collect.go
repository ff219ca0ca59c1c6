package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"dormouse/vm/blob"
)

// ErrTooSoon means that some node began a collection a short while ago.
var ErrTooSoon = errors.New("the store was collected recently")

// Collection says when the collector may run, and how gently.
type Collection struct {
	// Spacing is the least time since the last collection began, on any node.
	Spacing time.Duration
	// Grace is how long a blob outlives the last root that had it, for a read that was already on its way.
	Grace time.Duration
}

// Collected counts the blobs that a collection met.
type Collected struct{ Kept, Deleted int }

// Collect deletes the blobs that nothing references. It marks and sweeps while commits,
// forks, exports and imports carry on:
//
//  1. It starts a new generation, and waits for the writes that may have seen the old one.
//  2. It reads every root at one instant, and marks what they reach.
//  3. It deletes the unmarked blobs of earlier generations.
//
// A later root consists of blobs under a root that was read, which are marked, and of blobs written since, which
// carry the new generation or one that an upload's pin protects.
func (s *Store) Collect(ctx context.Context, c Collection) (done Collected, err error) {
	var horizon int64
	err = s.write(ctx, func(tx session) error {
		err := tx.get(`UPDATE collector SET generation = generation + 1, started = `+s.now+`
			WHERE started + $1 <= `+s.now+` RETURNING generation`, args{c.Spacing.Milliseconds()}, &horizon)
		if err != nil {
			return orElse(err, ErrTooSoon)
		}
		if err := tx.exec(`DELETE FROM shares WHERE expires <= $1`, time.Now().UnixMilli()); err != nil {
			return err
		}
		return tx.exec(`DELETE FROM pins WHERE expires < ` + s.now)
	})
	if err != nil {
		return done, err
	}
	if err := s.settle(ctx); err != nil {
		return done, err
	}
	roots, horizon, err := s.roots(ctx, horizon)
	if err != nil {
		return done, err
	}
	marked, err := s.mark(ctx, roots)
	if err != nil {
		return done, err
	}
	if err := pause(ctx, c.Grace); err != nil {
		return done, err
	}
	done.Kept = len(marked)
	if done.Deleted, err = s.sweep(ctx, marked, horizon); err != nil {
		return done, err
	}
	if err := s.compactPacks(ctx); err != nil {
		return done, err
	}
	return done, s.shrink(ctx)
}

// roots returns what VMs and pins reference, and lowers the horizon to the oldest generation that a pin protects.
func (s *Store) roots(ctx context.Context, horizon int64) (roots []blob.Hash, _ int64, err error) {
	var (
		root       blob.Hash
		generation sql.NullInt64
	)
	err = s.reads.with(ctx).each(`SELECT root, generation FROM pins UNION ALL SELECT root, NULL FROM vms WHERE root IS NOT NULL`,
		nil, []any{(*hashColumn)(&root), &generation},
		func() error {
			if generation.Valid {
				horizon = min(horizon, generation.Int64)
			} else {
				roots = append(roots, root)
			}
			return nil
		})
	return roots, horizon, err
}

// hashesPerQuery is fixed so that there is one statement to prepare. A short list is padded with NULL.
const hashesPerQuery = 64

func hashList(hashes []blob.Hash) args {
	values := make(args, hashesPerQuery, hashesPerQuery+1)
	for i := range hashes {
		values[i] = hashes[i][:]
	}
	return values
}

func (s *Store) mark(ctx context.Context, roots []blob.Hash) (map[blob.Hash]struct{}, error) {
	marked := map[blob.Hash]struct{}{}
	var unread []blob.Hash
	reach := func(hashes []blob.Hash) {
		for _, hash := range hashes {
			if _, ok := marked[hash]; !ok {
				marked[hash], unread = struct{}{}, append(unread, hash)
			}
		}
	}
	query := `SELECT data FROM blobs WHERE hash IN (` + placeholders(1, hashesPerQuery) + `) AND NOT leaf`
	for reach(roots); len(unread) > 0 && ctx.Err() == nil; {
		rest := max(0, len(unread)-hashesPerQuery)
		values := hashList(append([]blob.Hash(nil), unread[rest:]...))
		unread = unread[:rest]
		var data sql.RawBytes
		err := s.reads.with(ctx).each(query, values, []any{&data}, func() error {
			refs, _ := blob.Refs(data) // what is under a corrupt blob is out of every reader's reach too
			reach(refs)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return marked, ctx.Err()
}

func (s *Store) sweep(ctx context.Context, marked map[blob.Hash]struct{}, horizon int64) (deleted int, err error) {
	const page = 4096
	// The generation is checked as a row is locked, since a commit may stamp it at any time.
	statement := `DELETE FROM blobs WHERE hash IN (SELECT hash FROM blobs WHERE hash IN (` + placeholders(1, hashesPerQuery) + `)
		AND generation < ` + placeholders(hashesPerQuery+1, 1) + s.skipLocked + `) RETURNING size`
	var hash blob.Hash
	for seen := page; seen == page; {
		var dead []blob.Hash
		after := hash
		seen = 0
		err := s.reads.with(ctx).each(`SELECT hash FROM blobs WHERE hash > $1 ORDER BY hash LIMIT $2`,
			args{after[:], page}, []any{(*hashColumn)(&hash)},
			func() error {
				seen++
				if _, ok := marked[hash]; !ok {
					dead = append(dead, hash)
				}
				return ctx.Err()
			})
		for ; err == nil && len(dead) > 0; dead = dead[min(len(dead), hashesPerQuery):] {
			var count int
			err = s.write(ctx, func(tx session) error {
				count = 0
				values := append(hashList(dead[:min(len(dead), hashesPerQuery)]), horizon)
				return tx.each(statement, values, []any{new(int64)}, func() error { count++; return nil })
			})
			deleted += count
		}
		if err != nil {
			return deleted, err
		}
	}
	return deleted, nil
}

// pause waits for a time, or fails when the context ends.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
