// Package fs is a VM's filesystem: one writable volume that lives in blobs, with
// read-only volumes mounted on it.
//
// It does no locking and no I/O. An operation that needs a blob that is not in
// memory changes nothing and returns *blob.Missing; any other error is a
// linux.Errno or wraps blob.ErrCorrupt. Read-only volumes never change, so VMs
// share them.
package fs

import (
	"strings"

	"dormouse/vm/linux"
	"dormouse/vm/tree"
)

const rootNumber = 1

// Usage counts what a filesystem holds, or may hold.
type Usage struct {
	Bytes, Inodes int64
}

// An FS is one VM's view of files.
type FS struct {
	Root  *Inode
	Limit Usage

	now     func() int64
	volume  Volume
	inodes  tree.Tree[uint64, *Inode, inodeCodec]
	next    uint64
	used    Usage
	orphans map[uint64]struct{}

	mounts map[*Inode]*Inode // from a folder to the root that covers it
	grafts map[graft]*Inode

	changes uint64
	unsaved int64
	targets int64 // of the symbolic links in memory
	seen    int64 // inodes that have been made or loaded
	dirty   []*Inode

	lastLoaded uint64 // the latest file whose start was read and was not in memory
}

type graft struct {
	dir  *Inode
	name string
}

func newFS(now func() int64, limit Usage) *FS {
	fs := &FS{Limit: limit, now: now, orphans: map[uint64]struct{}{}, mounts: map[*Inode]*Inode{}}
	fs.volume = Volume{Device: 1, fs: fs}
	return fs
}

// New returns a filesystem that holds an empty root.
func New(now func() int64, limit Usage) *FS {
	fs := newFS(now, limit)
	fs.next = rootNumber
	fs.Root = fs.allocate(linux.S_IFDIR | 0o755)
	fs.Root.name, fs.Root.Names = "/", 2
	return fs
}

// Used returns what the writable volume holds, unlinked open files included.
func (fs *FS) Used() Usage { return fs.used }

// Changes counts modifications.
func (fs *FS) Changes() uint64 { return fs.changes }

// Unsaved returns how many bytes of contents the next Save may have to store.
func (fs *FS) Unsaved() int64 { return min(fs.unsaved, fs.used.Bytes) }

// Resident estimates the memory that it takes, apart from stored contents.
func (fs *FS) Resident() int64 {
	const perInode = 512
	inodes := min(fs.seen, fs.used.Inodes)
	inline := inodes * min(fs.used.Bytes/max(fs.used.Inodes, 1), maxInline)
	return fs.Unsaved() + inodes*perInode + inline + fs.targets
}

// Mount covers the folder that has a read-only root's path, unless that has been done.
func (fs *FS) Mount(root *Inode) (err error) {
	on := fs.Root
	for name := range strings.SplitSeq(root.Path()[1:], "/") {
		if on, err = fs.Lookup(on, name); err != nil {
			return err
		}
		if on == nil || !on.IsDir() {
			return corrupt("a mount point is missing")
		}
	}
	if on.volume.Writable() {
		fs.mounts[on] = root
	}
	return nil
}

// Graft makes a name that a read-only folder lacks lead somewhere, in this
// filesystem alone. A nil inode undoes that.
func (fs *FS) Graft(dir *Inode, name string, n *Inode) {
	if fs.grafts == nil {
		fs.grafts = map[graft]*Inode{}
	}
	fs.grafts[graft{dir, name}] = n
}

// Inode returns an inode of the writable volume by its number. A folder that is in
// use must be reached by name, or a forged checkpoint could put it beneath itself.
func (fs *FS) Inode(number uint64) (*Inode, error) {
	n, err := fs.inode(number)
	if err == nil && n.IsDir() && n.name == "" && (n.Names > 0 || !n.entries.Empty()) {
		return nil, linux.EIO
	}
	return n, err
}

func (fs *FS) inode(number uint64) (*Inode, error) {
	n, found, err := fs.inodes.Get(number)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, linux.EIO
	}
	if n.volume == nil {
		n.Number, n.volume = number, &fs.volume
		fs.seen++
		fs.targets += int64(len(n.Target))
	}
	return n, nil
}

// prepare makes sure that allocate will succeed.
func (fs *FS) prepare() error {
	if fs.used.Inodes >= fs.Limit.Inodes {
		return linux.ENOSPC
	}
	_, _, err := fs.inodes.Get(fs.next)
	return err
}

func (fs *FS) allocate(mode uint32) *Inode {
	n := &Inode{Number: fs.next, Mode: mode, volume: &fs.volume}
	fs.next++
	fs.seen++
	fs.used.Inodes++
	fs.modify(n)
	n.Accessed = n.Modified
	return n
}

// touch notes that an inode's metadata has changed. Pipes and devices have no FS.
func (fs *FS) touch(n *Inode) {
	if fs == nil {
		return
	}
	n.Changed = fs.now()
	fs.changes++
	if !n.changed {
		n.changed = true
		fs.dirty = append(fs.dirty, n)
		fs.inodes.Put(n.Number, n)
	}
}

// modify notes that an inode's contents have changed.
func (fs *FS) modify(n *Inode) {
	fs.touch(n)
	n.Modified = n.Changed
	n.version++
}

// collect frees an inode if nothing names or holds it.
func (fs *FS) collect(n *Inode) {
	switch {
	case n.Names > 0:
	case n.holds > 0:
		fs.orphans[n.Number] = struct{}{}
	default:
		delete(fs.orphans, n.Number)
		fs.inodes.Delete(n.Number)
		fs.used.Inodes--
		fs.used.Bytes -= n.allocated + int64(len(n.Target))
		fs.targets -= int64(len(n.Target))
		n.chunks = tree.Tree[uint64, *chunk, chunkCodec]{}
		n.version++
		fs.forgetDead()
	}
}

// forgetDead keeps the list of changed inodes from growing without bound in a
// VM that is never saved.
func (fs *FS) forgetDead() {
	if int64(len(fs.dirty)) < 2*fs.used.Inodes+1024 {
		return
	}
	live := fs.dirty[:0]
	for _, n := range fs.dirty {
		if n.Names > 0 || n.holds > 0 {
			live = append(live, n)
		}
	}
	clear(fs.dirty[len(live):])
	fs.dirty = live
}
