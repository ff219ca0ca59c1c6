package blob_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/vm/blob"
)

func sample(t testing.TB) (file []byte, root blob.Hash) {
	noise := make([]byte, 3000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	shared := blob.Draft(bytes.Repeat([]byte("text "), 2000), nil)
	middle := blob.Draft([]byte("middle"), blob.Links{shared, blob.Draft(noise, nil)})
	batch := blob.Seal(blob.Draft([]byte("root"), blob.Links{middle, shared, blob.Draft(nil, nil)}))
	store := new(blob.Memory)
	for _, b := range batch.Blobs {
		require.NoError(t, store.Put(b))
	}
	var out bytes.Buffer
	require.NoError(t, blob.Export(context.Background(), &out, store, batch.Root))
	return out.Bytes(), batch.Root
}

func load(file []byte) (*blob.Memory, blob.Hash, error) {
	store := new(blob.Memory)
	root, err := blob.Import(context.Background(), bytes.NewReader(file), store.Put)
	return store, root, err
}

func TestExportComesBackWhole(t *testing.T) {
	file, want := sample(t)
	require.Less(t, len(file), 4000, "text is compressed, and a shared blob is written once")
	store, root, err := load(file)
	require.NoError(t, err)
	require.Equal(t, want, root)
	var again bytes.Buffer
	require.NoError(t, blob.Export(t.Context(), &again, store, root))
	require.Equal(t, file, again.Bytes())
}

func TestImportNamesWhatIsWrong(t *testing.T) {
	file, _ := sample(t)
	changed := func(at int, to byte) []byte {
		b := slices.Clone(file)
		b[at] = to
		return b
	}
	for want, input := range map[string][]byte{
		"not a Dormouse export": []byte("PK\x03\x04 a zip file"),
		"format version 9":      changed(12, 9),
		"do not match its hash": changed(len(file)-1, '!'),
		"goes on past its end":  append(slices.Clone(file), 0),
	} {
		_, _, err := load(input)
		require.ErrorIs(t, err, blob.ErrFormat)
		require.ErrorContains(t, err, want)
	}
	for length := 12; length < len(file); length += 7 {
		_, _, err := load(file[:length])
		require.ErrorContains(t, err, "truncated", "cut at %d", length)
	}
}

func TestImportMayReferToNothingOutsideItsFile(t *testing.T) {
	secret := blob.New(nil, []byte("another VM's"))
	root := blob.New([]blob.Hash{secret.Hash}, nil)
	store := new(blob.Memory)
	require.NoError(t, store.Put(secret))
	require.NoError(t, store.Put(root))
	var file bytes.Buffer
	require.NoError(t, blob.Export(t.Context(), &file, store, root.Hash))
	const header, recordHeader = 48, 36
	_, _, err := load(slices.Delete(file.Bytes(), header, header+recordHeader+len(secret.Data)))
	require.ErrorContains(t, err, "which it does not hold")
}

func TestExportRefusesACorruptBlob(t *testing.T) {
	b := blob.New(nil, []byte("good"))
	store := new(blob.Memory)
	require.NoError(t, store.Put(blob.Blob{Hash: b.Hash, Data: blob.New(nil, []byte("evil")).Data}))
	require.ErrorIs(t, blob.Export(t.Context(), new(bytes.Buffer), store, b.Hash), blob.ErrCorrupt)
}

func TestSealFindsWhatAFailedCommitLeft(t *testing.T) {
	store := new(blob.Memory)
	cache, old := blob.NewCache(store, 0), blob.Draft([]byte("old"), nil)
	require.Len(t, blob.Seal(blob.Draft([]byte("1"), blob.Links{old})).Blobs, 2)
	second := blob.Seal(blob.Draft([]byte("2"), blob.Links{old}))
	require.Len(t, second.Blobs, 2)
	cache.Committed(second)
	require.Len(t, blob.Seal(blob.Draft([]byte("3"), blob.Links{old})).Blobs, 1)
}

func FuzzImport(f *testing.F) {
	file, _ := sample(f)
	f.Add(file)
	f.Add(file[:100])
	f.Fuzz(func(t *testing.T, input []byte) {
		store, root, err := load(input)
		if err != nil {
			require.ErrorIs(t, err, blob.ErrFormat)
			return
		}
		require.NoError(t, blob.Export(t.Context(), new(bytes.Buffer), store, root), "what was accepted is whole")
	})
}
