package fs

import (
	"slices"
	"strings"

	"dormouse/vm/blob"
	"dormouse/vm/linux"
	"dormouse/vm/tree"
)

// An Inode is a file of any type. Change its fields only through its methods.
type Inode struct {
	Number uint64
	Mode   uint32
	Names  uint32 // st_nlink
	Size   int64
	Times
	Target string // of a symbolic link
	Device uint32 // of a device file

	// Object belongs to the kernel: a FIFO's pipe, an executable's hash, or
	// what a file in /proc shows. It is not saved.
	Object any
	// Virtual, if set, supplies a folder's entries.
	Virtual Virtual
	// Jump, if set, is where a link leads whatever its Target says, as those in
	// /proc/PID/fd do.
	Jump *Inode

	volume *Volume
	// Where it was last seen. For a folder this is exact.
	parent *Inode
	name   string

	entries   tree.Tree[string, *entry, entryCodec]
	chunks    tree.Tree[uint64, *chunk, chunkCodec]
	whole     *blob.Ref // the contents of a file in the image, in place of chunks
	allocated int64
	version   uint64

	holds   int32
	writers int32 // negative while it is being executed
	changed bool  // since the last Save
}

// Times are a file's timestamps, in nanoseconds since 1970.
type Times struct {
	Accessed, Modified, Changed int64
}

// Virtual is a folder whose entries are made up when they are asked for.
type Virtual interface {
	// Lookup returns nil for a name that is not there.
	Lookup(name string) *Inode
	Names() []string
}

// Type returns the S_IFMT bits of the mode.
func (n *Inode) Type() uint32 { return n.Mode & linux.S_IFMT }

// IsDir reports whether it is a folder.
func (n *Inode) IsDir() bool { return n.Type() == linux.S_IFDIR }

// IsRegular reports whether it is a regular file.
func (n *Inode) IsRegular() bool { return n.Type() == linux.S_IFREG }

// IsSymlink reports whether it is a symbolic link.
func (n *Inode) IsSymlink() bool { return n.Type() == linux.S_IFLNK }

// Volume returns what it is part of.
func (n *Inode) Volume() *Volume { return n.volume }

// Allocated returns the bytes that it takes, which holes do not.
func (n *Inode) Allocated() int64 { return n.allocated }

// Version changes whenever the contents do.
func (n *Inode) Version() uint64 { return n.version }

// Blob returns the one blob that holds a file of the image, and otherwise nil.
func (n *Inode) Blob() *blob.Ref { return n.whole }

// Parent returns the folder that it was last seen in, if any.
func (n *Inode) Parent() *Inode { return n.parent }

// Name returns the name that it was last seen under. That of a root is "/".
func (n *Inode) Name() string { return n.name }

// WasAt gives an unlinked file back the name that it last had. It goes only from
// nowhere to a folder that is somewhere, so a forged checkpoint cannot make a cycle.
func (n *Inode) WasAt(dir *Inode, name string) {
	if n.Names == 0 && n.name == "" && dir.IsDir() && dir.name != "" && len(name) < linux.PATH_MAX {
		n.parent, n.name = dir, name
	}
}

// Path returns the absolute path that it was last seen at, or "" if it has none.
func (n *Inode) Path() string {
	var names []string
	for ; n.parent != nil; n = n.parent {
		names = append(names, n.name)
	}
	if n.name != "/" {
		return ""
	}
	slices.Reverse(names)
	return "/" + strings.Join(names, "/")
}

// Permit checks access by the VM's one user, who owns all but the image.
func (n *Inode) Permit(access uint32) error {
	granted := n.Mode >> 6
	if n.volume.RootOwned {
		granted = n.Mode
	}
	if access&^granted != 0 {
		return linux.EACCES
	}
	if access&linux.W_OK != 0 && n.readOnly() {
		return linux.EROFS
	}
	return nil
}

// readOnly is false for pipes and devices: though they are on no writable
// volume, no other VM sees them.
func (n *Inode) readOnly() bool {
	return n.volume.fs == nil && n.Type() != linux.S_IFIFO && n.Type() != linux.S_IFCHR
}

// Hold keeps an inode alive without a name, until Release.
func (n *Inode) Hold() {
	if n.volume.fs != nil {
		n.holds++
	}
}

// Release undoes Hold.
func (n *Inode) Release() {
	if fs := n.volume.fs; fs != nil {
		n.holds--
		fs.collect(n)
	}
}

// Use is what keeps a file from being both written and executed.
type Use int32

// The two uses.
const (
	Writing   Use = 1
	Executing Use = -1
)

// Busy returns ETXTBSY if the file is in the other use.
func (n *Inode) Busy(u Use) error {
	if n.writers*int32(u) < 0 {
		return linux.ETXTBSY
	}
	return nil
}

// Begin holds the file for a use that Busy has allowed.
func (n *Inode) Begin(u Use) {
	if n.volume.fs != nil {
		n.holds++
		n.writers += int32(u)
	}
}

// End undoes Begin.
func (n *Inode) End(u Use) {
	if n.volume.fs != nil {
		n.writers -= int32(u)
		n.Release()
	}
}

// Chmod sets the permission bits.
func (n *Inode) Chmod(mode uint32) error {
	if n.readOnly() || n.volume.RootOwned {
		return linux.EPERM
	}
	n.Mode = n.Type() | mode&linux.S_IPERM
	n.volume.fs.touch(n)
	return nil
}

// SetTimes sets when it was accessed and modified.
func (n *Inode) SetTimes(accessed, modified int64) error {
	if n.readOnly() {
		return linux.EACCES
	}
	n.Accessed, n.Modified = accessed, modified
	n.volume.fs.touch(n)
	return nil
}
