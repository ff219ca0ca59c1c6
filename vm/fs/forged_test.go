package fs

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/vm/blob"
	"dormouse/vm/linux"
)

func TestAForgedFolderCannotBeItsOwnAncestor(t *testing.T) {
	now, limit := func() int64 { return 1 }, Usage{1 << 20, 100}
	forged := New(now, limit)
	outer, inner := forged.allocate(linux.S_IFDIR|0o755), forged.allocate(linux.S_IFDIR|0o755)
	outer.entries.Put("in", &entry{number: inner.Number})
	inner.entries.Put("out", &entry{number: outer.Number})
	loose := forged.allocate(linux.S_IFDIR | 0o755)
	loose.entries.Put("self", &entry{number: loose.Number})
	forged.Root.entries.Put("outer", &entry{number: outer.Number})
	forged.Root.entries.Put("root", &entry{number: rootNumber})

	var links blob.Links
	restored, err := Restore(forged.Save(&links), links, now, limit)
	require.NoError(t, err)
	require.NoError(t, restored.Settle())
	_, err = restored.Find(nil, "/root", Always)
	require.Equal(t, linux.EIO, err)
	_, err = restored.Find(nil, "/outer/in/out", Always)
	require.Equal(t, linux.EIO, err)
	_, err = restored.Inode(loose.Number)
	require.Equal(t, linux.EIO, err)
}
