package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"dormouse/vm/blob"
)

// Get implements blob.Source.
func (s *Store) Get(ctx context.Context, hash blob.Hash) ([]byte, error) {
	var tried place
	for {
		var (
			data []byte
			at   place
		)
		err := s.reads.with(ctx).get(`SELECT data, pack, start, size FROM blobs WHERE hash = $1`,
			args{hash[:]}, &data, &at.pack, &at.start, &at.size)
		if errors.Is(err, ErrNotFound) {
			return nil, fmt.Errorf("%w: %v", blob.ErrNotFound, hash)
		}
		if err != nil || !at.pack.Valid {
			return data, err
		}
		if at == tried {
			return nil, fmt.Errorf("%w: the store's pack file %s is missing", blob.ErrNotFound, s.packs.path(at.pack.Int64))
		}
		if data, err = s.packs.read(at); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
		tried = at // the collector may just have moved it
	}
}

// place is where in a pack file a blob lies, if it does.
type place struct {
	pack        sql.NullInt64
	start, size int64
}

// blobRow is a blob on its way into the table.
type blobRow struct {
	blob.Blob
	place
	leaf bool
}

// writeBlobs runs open and stores blobs in the same transaction. Blobs that suit a pack file go there first.
//
// A blob that the store has is written over. That stamps it with the collector's present generation, which is what
// keeps it from being swept, and it mends a copy that had gone bad.
func (s *Store) writeBlobs(ctx context.Context, blobs []blob.Blob, open func(session) error) error {
	rows := make([]blobRow, len(blobs))
	for i, b := range blobs {
		refs, err := blob.Refs(b.Data)
		if err != nil {
			return err
		}
		rows[i] = blobRow{Blob: b, place: place{size: int64(len(b.Data))}, leaf: len(refs) == 0}
	}
	if large := s.packs.choose(rows); len(large) > 0 {
		done, err := s.packs.write(large)
		if err != nil {
			return err
		}
		defer done()
	}
	// Transactions that lock rows in the same order cannot deadlock.
	slices.SortFunc(rows, func(a, b blobRow) int { return bytes.Compare(a.Hash[:], b.Hash[:]) })
	rows = slices.CompactFunc(rows, func(a, b blobRow) bool { return a.Hash == b.Hash })
	return s.write(ctx, func(tx session) error {
		if err := open(tx); err != nil {
			return err
		}
		for some := range slices.Chunk(rows, s.insertRows) {
			if err := insertBlobs(tx, some); err != nil {
				return err
			}
		}
		return nil
	})
}

func insertBlobs(tx session, rows []blobRow) error {
	const columns = 6
	tuples := make([]string, len(rows))
	values := make(args, 0, columns*len(rows))
	for i := range rows {
		row := &rows[i]
		tuples[i] = `((SELECT generation FROM collector), ` + placeholders(len(values)+1, columns) + `)`
		var data any
		if !row.pack.Valid {
			data = row.Data
		}
		values = append(values, row.Hash[:], row.leaf, row.pack, row.start, row.size, data)
	}
	return tx.exec(`INSERT INTO blobs (generation, hash, leaf, pack, start, size, data) VALUES `+strings.Join(tuples, ", ")+`
		ON CONFLICT (hash) DO UPDATE SET
			generation = CASE WHEN excluded.generation > blobs.generation THEN excluded.generation ELSE blobs.generation END,
			pack = excluded.pack, start = excluded.start, size = excluded.size, data = excluded.data
		WHERE blobs.generation < excluded.generation
			OR blobs.pack IS DISTINCT FROM excluded.pack OR blobs.data IS DISTINCT FROM excluded.data`, values...)
}
