package fs

import (
	"hash/fnv"
	"strings"

	"dormouse/vm/blob"
	"dormouse/vm/linux"
)

// A Volume is a set of inodes with one device number. All but an FS's own are
// read-only, and are built with the methods here before anyone sees them.
type Volume struct {
	Device    uint64
	RootOwned bool
	// Time is the timestamp of its inodes.
	Time int64
	// Tag belongs to whoever made the volume.
	Tag any

	fs *FS
}

// Writable reports whether it is a VM's own volume.
func (v *Volume) Writable() bool { return v.fs != nil }

// Anonymous returns an inode that is in no folder.
func (v *Volume) Anonymous(number uint64, mode uint32) *Inode {
	n := &Inode{Number: number, Mode: mode, Names: 1, Times: Times{v.Time, v.Time, v.Time}, volume: v}
	if n.IsDir() {
		n.Names = 2
	}
	return n
}

// Root returns a folder that is to be mounted at an absolute path.
func (v *Volume) Root(path string) *Inode {
	n := &Inode{name: "/", volume: v}
	for name := range strings.SplitSeq(path[1:], "/") {
		n = v.Child(n, name, linux.S_IFDIR|0o755)
	}
	return n
}

// Child returns an inode that says it is in dir, without changing dir. Its
// number follows from its path, so it is the same each time.
func (v *Volume) Child(dir *Inode, name string, mode uint32) *Inode {
	h := fnv.New32a()
	h.Write([]byte(name))
	n := v.Anonymous((dir.Number*0x9e3779b97f4a7c15+uint64(h.Sum32()))>>1|1, mode)
	n.parent, n.name = dir, name
	return n
}

// Add is Child that also lists the inode in dir.
func (v *Volume) Add(dir *Inode, name string, mode uint32) *Inode {
	n := v.Child(dir, name, mode)
	dir.Adopt(n)
	return n
}

// Adopt lists a Child in a read-only folder.
func (n *Inode) Adopt(child *Inode) {
	n.entries.Put(child.name, &entry{child.Number, child.Type(), child})
	if child.IsDir() {
		n.Names++
	}
}

// Listed returns an entry of a read-only folder, or nil.
func (n *Inode) Listed(name string) *Inode {
	if e, found, _ := n.entries.Get(name); found {
		return e.inode
	}
	return nil
}

// PointAt sets the target of a read-only symbolic link.
func (n *Inode) PointAt(target string) *Inode {
	n.Target, n.Size = target, int64(len(target))
	return n
}

// Fill sets the contents of a read-only file.
func (n *Inode) Fill(contents *blob.Ref, size int64) {
	n.whole, n.Size, n.allocated = contents, size, size
}
