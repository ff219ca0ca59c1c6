package fs

import (
	"cmp"
	"slices"

	"dormouse/vm/linux"
)

type entry struct {
	number uint64
	kind   uint32 // S_IFMT bits
	inode  *Inode // once it has been looked up
}

// An Entry is a line of a folder's listing.
type Entry struct {
	Name   string
	Number uint64
	Type   uint32
}

// List calls visit for each entry after the given name, in order of name, until
// it returns false. It may fail after some visits.
func (n *Inode) List(after string, visit func(Entry) bool) error {
	if n.Virtual != nil {
		return n.listVirtual(after, visit)
	}
	return n.entries.Ascend(after, func(name string, e *entry) bool {
		return name == after || visit(Entry{name, e.number, e.kind})
	})
}

// listVirtual puts shorter names first, which is numerical order for processes: ps relies on it.
func (n *Inode) listVirtual(after string, visit func(Entry) bool) error {
	order := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(slices.Values(n.Virtual.Names()), order) {
		if order(name, after) <= 0 {
			continue
		}
		if child := n.Virtual.Lookup(name); child != nil && !visit(Entry{name, child.Number, child.Type()}) {
			break
		}
	}
	return nil
}

func (p Place) special() bool { return p.Name == "." || p.Name == ".." || p.Name == "/" }

// creatable checks that a free name can be given to a file of the mode.
func (p Place) creatable(mode uint32) error {
	switch {
	case p.Inode != nil:
		return linux.EEXIST
	case p.Dir.Names == 0, p.Slash && mode&linux.S_IFMT != linux.S_IFDIR:
		return linux.ENOENT
	}
	return p.Dir.Permit(linux.W_OK)
}

// Create makes an empty file, folder or FIFO.
func (fs *FS) Create(at Place, mode uint32) (*Inode, error) {
	if err := at.creatable(mode); err != nil {
		return nil, err
	}
	if err := fs.prepare(); err != nil {
		return nil, err
	}
	n := fs.allocate(mode)
	if n.IsDir() {
		const setGID = 0o2000
		n.Names = 1 // its own "."
		n.Mode |= at.Dir.Mode & setGID
	}
	fs.attach(at, n)
	return n, nil
}

// CreateUnnamed makes a regular file that is held, and in no folder until Link.
func (fs *FS) CreateUnnamed(permissions uint32) (*Inode, error) {
	if err := fs.prepare(); err != nil {
		return nil, err
	}
	n := fs.allocate(linux.S_IFREG | permissions)
	n.Hold()
	fs.collect(n)
	return n, nil
}

// Symlink makes a symbolic link.
func (fs *FS) Symlink(at Place, target string) (*Inode, error) {
	if target == "" {
		return nil, linux.ENOENT
	}
	if len(target) >= linux.PATH_MAX {
		return nil, linux.ENAMETOOLONG
	}
	if fs.used.Bytes+int64(len(target)) > fs.Limit.Bytes {
		return nil, linux.ENOSPC
	}
	n, err := fs.Create(at, linux.S_IFLNK|0o777)
	if err != nil {
		return nil, err
	}
	fs.used.Bytes += int64(len(target))
	fs.targets += int64(len(target))
	return n.PointAt(target), nil
}

// maxNames is ext4's limit on hard links.
const maxNames = 65000

// Link gives a file another name. Each name but the first counts as an inode,
// as on tmpfs, since names take memory too.
func (fs *FS) Link(at Place, n *Inode) error {
	if err := at.creatable(linux.S_IFREG); err != nil {
		return err
	}
	switch {
	case n.volume != at.Dir.volume:
		return linux.EXDEV
	case n.IsDir():
		return linux.EPERM
	case n.Names >= maxNames:
		return linux.EMLINK
	case n.Names > 0 && fs.used.Inodes >= fs.Limit.Inodes:
		return linux.ENOSPC
	}
	delete(fs.orphans, n.Number)
	fs.attach(at, n)
	return nil
}

// Unlink removes a name of anything but a folder.
func (fs *FS) Unlink(at Place) error {
	n, err := at.Existing()
	if err != nil {
		return err
	}
	if at.special() || at.Slash {
		return linux.EISDIR
	}
	if err := at.Dir.Permit(linux.W_OK); err != nil {
		return err
	}
	if n.IsDir() {
		return linux.EISDIR
	}
	fs.remove(at)
	return nil
}

// Rmdir removes an empty folder.
func (fs *FS) Rmdir(at Place) error {
	switch {
	case at.Name == ".":
		return linux.EINVAL
	case at.Name == "..":
		return linux.ENOTEMPTY
	case at.Name == "/":
		return linux.EBUSY
	case at.Inode == nil:
		return linux.ENOENT
	}
	if err := cmp.Or(at.Dir.Permit(linux.W_OK), at.sameKind(true), at.vacant()); err != nil {
		return err
	}
	fs.remove(at)
	return nil
}

// sameKind checks that a place holds nothing, or else a folder just if one is expected.
func (p Place) sameKind(dir bool) error {
	switch {
	case p.Inode == nil:
	case dir && !p.Inode.IsDir():
		return linux.ENOTDIR
	case !dir && p.Inode.IsDir():
		return linux.EISDIR
	}
	return nil
}

// vacant checks that what a place holds can go.
func (p Place) vacant() error {
	switch {
	case p.Inode == nil:
	case p.Inode.volume != p.Dir.volume:
		return linux.EBUSY
	case !p.Inode.entries.Empty():
		return linux.ENOTEMPTY
	}
	return nil
}

// Rename moves a name atomically, with the flags of renameat2.
func (fs *FS) Rename(from, to Place, flags uint32) error {
	exchange := flags&linux.RENAME_EXCHANGE != 0
	if err := checkRename(from, to, flags); err != nil || from.Inode == to.Inode {
		return err
	}
	// When several things are wrong, Linux reports the first of these.
	var mismatch, occupied, backwards error
	if exchange {
		backwards = fs.movable(to, from)
	} else {
		mismatch, occupied = to.sameKind(from.Inode.IsDir()), to.vacant()
	}
	if err := cmp.Or(from.Dir.Permit(linux.W_OK), to.Dir.Permit(linux.W_OK), mismatch, fs.movable(from, to), backwards, occupied); err != nil {
		return err
	}
	// Attaching first keeps the folder's tree from needing a node that is not loaded.
	if to.Inode != nil {
		fs.unname(to)
	}
	fs.attach(to, from.Inode)
	if exchange {
		fs.unname(from)
		fs.attach(from, to.Inode)
		return nil
	}
	from.Dir.entries.Delete(from.Name)
	fs.unname(from)
	if to.Inode != nil {
		fs.discard(to.Inode)
	}
	return nil
}

func checkRename(from, to Place, flags uint32) error {
	exchange := flags&linux.RENAME_EXCHANGE != 0
	switch {
	case from.Dir.volume != to.Dir.volume:
		return linux.EXDEV
	case to.special() && !from.special() && flags&linux.RENAME_NOREPLACE != 0:
		return linux.EEXIST
	case from.special() || to.special():
		return linux.EBUSY
	case from.Inode == nil, exchange && to.Inode == nil, to.Dir.Names == 0:
		return linux.ENOENT
	case flags&linux.RENAME_NOREPLACE != 0 && to.Inode != nil:
		return linux.EEXIST
	case !from.Inode.IsDir() && (from.Slash || to.Slash && !exchange), exchange && to.Slash && !to.Inode.IsDir():
		return linux.ENOTDIR
	case from.Inode.contains(to.Dir), exchange && to.Inode.contains(from.Dir):
		return linux.EINVAL
	case to.Inode != nil && to.Inode.contains(from.Dir):
		return linux.ENOTEMPTY
	}
	return nil
}

func (fs *FS) movable(from, to Place) error {
	if !from.Inode.IsDir() {
		return nil
	}
	for on, root := range fs.mounts {
		if from.Inode == root || from.Inode.contains(on) {
			return linux.EBUSY
		}
	}
	if from.Dir != to.Dir {
		return from.Inode.Permit(linux.W_OK) // its ".." changes
	}
	return nil
}

// contains reports whether dir is n or lies beneath it.
func (n *Inode) contains(dir *Inode) bool {
	for n.IsDir() && dir != nil && dir != n {
		dir = dir.parent
	}
	return dir == n
}

func (fs *FS) attach(at Place, n *Inode) {
	at.Dir.entries.Put(at.Name, &entry{n.Number, n.Type(), n})
	n.parent, n.name = at.Dir, at.Name
	if n.IsDir() {
		at.Dir.Names++
	} else if n.Names > 0 {
		fs.used.Inodes++
	}
	n.Names++
	fs.touch(n)
	fs.modify(at.Dir)
}

// unname undoes attach's counting, and leaves the entry to the caller.
func (fs *FS) unname(at Place) {
	n := at.Inode
	n.Names--
	if n.IsDir() {
		at.Dir.Names--
	} else if n.Names > 0 {
		fs.used.Inodes--
	}
	fs.touch(n)
	fs.modify(at.Dir)
}

func (fs *FS) remove(at Place) {
	at.Dir.entries.Delete(at.Name)
	fs.unname(at)
	fs.discard(at.Inode)
}

func (fs *FS) discard(n *Inode) {
	if n.IsDir() {
		n.Names = 0
	}
	fs.collect(n)
}
