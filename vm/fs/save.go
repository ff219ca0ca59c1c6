package fs

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/linux"
)

// maxInline is the longest chunk that is kept in its inode, not in a blob.
const maxInline = 1 << 10

// Save freezes the writable volume. Its cost follows what has changed, and it
// copies no large contents.
func (fs *FS) Save(links *blob.Links) *checkpoint.Filesystem {
	for _, n := range fs.dirty {
		n.changed = false
	}
	fs.dirty, fs.unsaved = nil, 0
	return &checkpoint.Filesystem{
		Inodes:     fs.inodes.Save(links),
		NextInode:  fs.next,
		InodeCount: fs.used.Inodes,
		ByteCount:  fs.used.Bytes,
		Orphans:    slices.Sorted(maps.Keys(fs.orphans)),
	}
}

// Restore is the inverse of Save. Call Settle before using the result.
func Restore(saved *checkpoint.Filesystem, links blob.Links, now func() int64, limit Usage) (*FS, error) {
	fs := newFS(now, limit)
	fs.next, fs.used = saved.GetNextInode(), Usage{saved.GetByteCount(), saved.GetInodeCount()}
	for _, number := range saved.GetOrphans() {
		fs.orphans[number] = struct{}{}
	}
	return fs, fs.inodes.Restore(saved.GetInodes(), links)
}

// Settle loads the root of a restored filesystem.
func (fs *FS) Settle() (err error) {
	if fs.Root, err = fs.inode(rootNumber); err != nil {
		return err
	}
	if fs.Root.name = "/"; !fs.Root.IsDir() {
		return corrupt("its root is no folder")
	}
	return nil
}

// Sweep frees the unnamed files that nothing has held again since Restore.
func (fs *FS) Sweep() error {
	for number := range fs.orphans {
		n, err := fs.Inode(number)
		if err != nil {
			return err
		}
		fs.collect(n)
	}
	return nil
}

func corrupt(why string) error { return fmt.Errorf("%w: in the filesystem, %s", blob.ErrCorrupt, why) }

type inodeCodec struct{}

func (inodeCodec) Encode(n *Inode, links *blob.Links) []byte {
	return blob.Marshal(&checkpoint.Inode{
		Mode: n.Mode, Names: n.Names, Size: n.Size, Allocated: n.allocated, Target: []byte(n.Target),
		AccessTime: n.Accessed, ModifyTime: n.Modified, ChangeTime: n.Changed,
		Entries: n.entries.Save(links), Chunks: n.chunks.Save(links),
	})
}

func (inodeCodec) Decode(data []byte, links blob.Links) (*Inode, error) {
	var saved checkpoint.Inode
	if err := blob.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	n := &Inode{
		Mode: saved.Mode, Names: saved.Names, Size: saved.Size, allocated: saved.Allocated, Target: string(saved.Target),
		Times: Times{saved.AccessTime, saved.ModifyTime, saved.ChangeTime},
	}
	known := n.IsDir() || n.IsRegular() || n.IsSymlink() || n.Type() == linux.S_IFIFO
	if !known || n.Size < 0 || n.Size > MaxSize || n.allocated < 0 || len(n.Target) >= linux.PATH_MAX {
		return nil, corrupt("an inode is malformed")
	}
	if err := n.entries.Restore(saved.Entries, links); err != nil {
		return nil, err
	}
	return n, n.chunks.Restore(saved.Chunks, links)
}

type entryCodec struct{}

func (entryCodec) Encode(e *entry, _ *blob.Links) []byte {
	return binary.AppendUvarint(nil, e.number<<4|uint64(e.kind>>12))
}

func (entryCodec) Decode(data []byte, _ blob.Links) (*entry, error) {
	packed, n := binary.Uvarint(data)
	if n <= 0 {
		return nil, corrupt("a folder's entry is malformed")
	}
	return &entry{number: packed >> 4, kind: uint32(packed&15) << 12}, nil
}

type chunkCodec struct{}

func (chunkCodec) Encode(c *chunk, links *blob.Links) []byte {
	if c.frozen == nil {
		if c.length <= maxInline {
			return append([]byte{0}, c.data...)
		}
		c.frozen, c.data = blob.CachedDraft(c.data), nil
	}
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(links.Add(c.frozen))), uint64(c.length))
}

func (chunkCodec) Decode(data []byte, links blob.Links) (*chunk, error) {
	link, n := binary.Uvarint(data)
	if n <= 0 || len(data) > maxInline+1 {
		return nil, corrupt("a chunk is malformed")
	}
	if data = slices.Clip(data[n:]); link == 0 {
		return &chunk{data: data, length: len(data)}, nil
	}
	length, n := binary.Uvarint(data)
	if n <= 0 || length > ChunkSize {
		return nil, corrupt("a chunk is malformed")
	}
	frozen, err := links.At(uint32(link))
	return &chunk{frozen: frozen, length: int(length)}, err
}
