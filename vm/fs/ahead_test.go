package fs

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/vm/blob"
	"dormouse/vm/linux"
)

// stored makes files whose contents have left memory, and a function that reads one and counts.
func stored(t *testing.T, count, size int) (read func(file int), waits, loads *int) {
	fs, store := New(func() int64 { return 0 }, Usage{1 << 30, 1 << 20}), new(blob.Memory)
	files := make([]*Inode, count)
	contents := func(file int) []byte { return bytes.Repeat(fmt.Appendf(nil, "%4d", file), size/4) }
	for i := range files {
		place, err := fs.Locate(nil, fmt.Sprint("/", i), Never)
		require.NoError(t, err)
		files[i], err = fs.Create(place, linux.S_IFREG|0o644)
		require.NoError(t, err)
		_, err = files[i].Write(0, contents(i))
		require.NoError(t, err)
	}
	var links blob.Links
	fs.Save(&links)
	batch := blob.Seal(blob.Draft(nil, links))
	for _, b := range batch.Blobs {
		require.NoError(t, store.Put(b))
	}
	blob.NewCache(store, 0).Committed(batch)

	cache, waits, loads := blob.NewCache(store, 1<<30), new(int), new(int)
	return func(file int) {
		var got []byte
		for len(got) < size {
			view, err := files[file].View(int64(len(got)))
			if missing, ok := errors.AsType[*blob.Missing](err); ok {
				*waits++
				for _, ref := range append(missing.Ahead, missing.Ref) {
					*loads++
					_, err = cache.Load(t.Context(), ref)
				}
			}
			require.NoError(t, err)
			got = append(got, view...)
		}
		require.Equal(t, contents(file), got)
	}, waits, loads
}

func TestATreeOfSmallFilesIsLoadedManyAtATime(t *testing.T) {
	read, waits, _ := stored(t, 1000, 2000)
	for file := range 1000 {
		read(file)
	}
	require.Less(t, *waits, 20)
}

func TestScatteredFilesAreLoadedAlone(t *testing.T) {
	read, _, loads := stored(t, 1000, 2000)
	for _, file := range []int{10, 900, 400} {
		read(file)
	}
	require.Equal(t, 3, *loads)
}

func TestALargeFileIsLoadedAheadOfItsReader(t *testing.T) {
	read, waits, _ := stored(t, 1, 100*ChunkSize)
	read(0)
	require.Less(t, *waits, 6)
}
