package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/vm/blob"
	"dormouse/vm/status"
)

func TestTheFolderIsPrivateAndLocked(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my data?#%é")
	require.NoError(t, os.Mkdir(dir, 0o755))
	f := onSQLite(t, dir)
	require.NoError(t, f.commit(f.create("vm"), under(leaves(0, 4, 64<<10)...)...))
	require.FileExists(t, filepath.Join(dir, "store.db-wal"))
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		require.Zero(t, info.Mode().Perm()&0o077, path)
		return err
	}))
	_, err := OpenSQLite(f.ctx, dir)
	require.ErrorContains(t, err, "in use by another server")
}

func TestAFileThatIsNoDatabaseIsRefusedAndKept(t *testing.T) {
	dir := t.TempDir()
	path, foreign := filepath.Join(dir, "store.db"), leaf(0, 8192).Data
	require.NoError(t, os.WriteFile(path, foreign, 0o600))
	_, err := OpenSQLite(t.Context(), dir)
	require.ErrorContains(t, err, "not a database")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, foreign, after)
}

func TestAFullDiskKeepsTheLastCheckpoint(t *testing.T) {
	f := onSQLite(t, t.TempDir())
	vm := f.create("vm")
	require.NoError(t, f.commit(vm, leaf(0, 10)))
	limitPages := func(count string) {
		require.NoError(t, f.write(f.ctx, func(tx session) error { return tx.get(`PRAGMA max_page_count = `+count, nil, new(int)) }))
	}
	limitPages("1") // which SQLite takes as "no more than now"
	next := under(leaves(0, 200, 1000)...)
	err := f.commit(vm, next...)
	require.Equal(t, status.ResourceExhausted, status.CodeOf(err))
	require.ErrorContains(t, err, "disk is full")
	require.Equal(t, leaf(0, 10).Hash, f.find("vm").Root)

	limitPages("100000")
	require.NoError(t, f.commit(vm, next...))
	require.NoError(t, f.check(f.find("vm").Root))
}

func TestAPackThatWouldFillTheDiskIsRefusedUnwritten(t *testing.T) {
	f := onSQLite(t, t.TempDir())
	_, err := f.packs.write([]*blobRow{{place: place{size: 1 << 60}}})
	require.Equal(t, status.ResourceExhausted, status.CodeOf(err))
	paths, _ := packBytes(t, f)
	require.Empty(t, paths)
}

func packBytes(t *testing.T, f *fixture) (paths []string, total int64) {
	paths, err := filepath.Glob(filepath.Join(f.packs.dir, "*"))
	require.NoError(t, err)
	for _, path := range paths {
		info, err := os.Stat(path)
		require.NoError(t, err)
		total += info.Size()
	}
	return paths, total
}

func TestCollectGivesTheDiskBack(t *testing.T) {
	f := onSQLite(t, t.TempDir())
	vm, large := f.create("vm"), leaves(0, 20, 64<<10)
	require.NoError(t, f.commit(vm, under(append(leaves(100, 400, 1500), large...)...)...))
	require.NoError(t, os.WriteFile(f.packs.path(7), []byte("left by a crash"), 0o600))

	require.NoError(t, f.commit(vm, under(large[3])[1]))
	f.collect()
	_, total := packBytes(t, f)
	require.EqualValues(t, len(large[3].Data), total)
	require.NoError(t, f.check(f.find("vm").Root))
	var pages int
	require.NoError(t, f.reads.with(f.ctx).get(`PRAGMA page_count`, nil, &pages))
	require.Less(t, pages, 50)

	require.NoError(t, f.Delete(f.ctx, vm.ID, "a"))
	f.collect()
	paths, _ := packBytes(t, f)
	require.Empty(t, paths)
}

func TestADamagedPackIsNoticedAndWritingAgainMendsIt(t *testing.T) {
	f := onSQLite(t, t.TempDir())
	vm, tree := f.create("vm"), under(leaves(0, 4, 64<<10)...)
	require.NoError(t, f.commit(vm, tree...))
	paths, _ := packBytes(t, f)
	require.NoError(t, os.Truncate(paths[0], 100<<10))
	require.ErrorIs(t, f.check(tree[4].Hash), blob.ErrCorrupt)
	require.NoError(t, os.Remove(paths[0]))
	require.ErrorContains(t, f.check(tree[4].Hash), paths[0]+" is missing")

	require.NoError(t, f.commit(vm, tree...))
	require.NoError(t, f.check(tree[4].Hash))
}

func BenchmarkCommit(b *testing.B) {
	for name, shape := range map[string]struct{ count, size int }{"line": {5, 300}, "64MiB": {1024, 64 << 10}, "small files": {10000, 500}} {
		b.Run(name, func(b *testing.B) {
			f := onSQLite(b, b.TempDir())
			vm, blobs := f.create("vm"), leaves(0, shape.count, shape.size)
			b.SetBytes(int64(shape.count * shape.size))
			for b.Loop() {
				for i := range blobs {
					blobs[i].Hash = blob.Sum(nil, blobs[i].Hash[:]) // the store does not rehash
				}
				require.NoError(b, f.commit(vm, blobs...))
			}
		})
	}
}
