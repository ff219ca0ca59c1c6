package blob_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/vm/blob"
)

// commit stores blobs that each start with their own number.
func commit(t *testing.T, store *blob.Memory, cache *blob.Cache, count, size int) (refs blob.Links) {
	t.Helper()
	for i := range uint32(count) {
		payload := make([]byte, size)
		binary.BigEndian.PutUint32(payload, i)
		refs.Add(blob.CachedDraft(payload))
	}
	batch := blob.Seal(blob.Draft(nil, refs))
	for _, b := range batch.Blobs {
		require.NoError(t, store.Put(b))
	}
	cache.Committed(batch)
	return refs
}

func inMemory(refs blob.Links) (count int) {
	for _, r := range refs {
		if r.InMemory() {
			count++
		}
	}
	return count
}

func TestCacheEvictsTheOldestAndLoadsItAgain(t *testing.T) {
	store := new(blob.Memory)
	cache := blob.NewCache(store, 2500)
	refs := commit(t, store, cache, 10, 1000)
	require.Equal(t, 2, inMemory(refs))
	require.Equal(t, 2, inMemory(refs[8:]))

	_, err := refs[0].Body()
	var missing *blob.Missing
	require.ErrorAs(t, err, &missing)
	body, err := cache.Load(t.Context(), missing.Ref)
	require.NoError(t, err)
	require.Equal(t, make([]byte, 1000), body.Payload)
}

func TestAPoolTakesBackFromTheLargestBorrowerFirst(t *testing.T) {
	const mib = 1 << 20
	store, room := new(blob.Memory), int64(100*mib)
	pool := blob.NewPool(func() int64 { return room })
	greedy, modest := pool.NewCache(store, mib), pool.NewCache(store, mib)
	many, few := commit(t, store, greedy, 2000, 8<<10), commit(t, store, modest, 300, 8<<10)
	require.Equal(t, 2000, inMemory(many))
	require.EqualValues(t, mib, greedy.Size())

	room = 6 * mib
	pool.Reclaim()
	require.InDelta(t, 5.5*mib, pool.Lent(), 0.5*mib)
	require.Equal(t, 300, inMemory(few))

	modest.Close()
	room = -1
	pool.Reclaim()
	require.Zero(t, pool.Lent())
	require.InDelta(t, 128, inMemory(many), 3, "its own budget is never taken")
}

func TestALargeFileStaysInMemoryOnlyOnceItIsReadAgain(t *testing.T) {
	store := new(blob.Memory)
	cache := blob.NewPool(func() int64 { return 1 << 30 }).NewCache(store, 0)
	refs := commit(t, store, cache, 160, 1<<20)
	read := func() {
		for _, r := range refs {
			_, err := cache.Load(t.Context(), r)
			require.NoError(t, err)
		}
	}
	read()
	require.Equal(t, 127, inMemory(refs))
	read()
	require.Equal(t, 160, inMemory(refs))
}
