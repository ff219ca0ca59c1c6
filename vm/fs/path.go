package fs

import (
	"strings"

	"dormouse/vm/linux"
)

// maxLinks is how many symbolic links one path may go through, as on Linux.
const maxLinks = 40

// A Place is what a path leads to: a name in a folder, and what it holds.
type Place struct {
	Dir   *Inode
	Name  string
	Inode *Inode // nil if the name is free
	Slash bool   // the path ended in a slash
}

// Follow says whether a symbolic link at the end of a path is followed.
type Follow int

// The ways to treat the last link.
const (
	// Always follows it.
	Always Follow = iota
	// IfSlash follows it only if a slash comes after it, as lstat does.
	IfSlash
	// Never is for calls that act on the name itself.
	Never
	// UnlessSlash is for open with O_CREAT, which has failed once it meets one.
	UnlessSlash
)

func (f Follow) follows(slash bool) bool {
	return f == Always || f == IfSlash && slash || f == UnlessSlash && !slash
}

// Locate resolves a path from a folder. Only its last name may be absent.
func (fs *FS) Locate(from *Inode, path string, follow Follow) (Place, error) {
	budget := maxLinks
	return fs.locate(from, path, follow, &budget)
}

// Find resolves a path that must lead to something.
func (fs *FS) Find(from *Inode, path string, follow Follow) (*Inode, error) {
	place, err := fs.Locate(from, path, follow)
	if err != nil {
		return nil, err
	}
	return place.Existing()
}

// Existing returns what the place holds, if the path can mean it.
func (p Place) Existing() (*Inode, error) {
	if p.Inode == nil {
		return nil, linux.ENOENT
	}
	if p.Slash && !p.Inode.IsDir() {
		return nil, linux.ENOTDIR
	}
	return p.Inode, nil
}

func (fs *FS) locate(dir *Inode, path string, follow Follow, budget *int) (Place, error) {
	if path == "" {
		return Place{}, linux.ENOENT
	}
	if len(path) >= linux.PATH_MAX {
		return Place{}, linux.ENAMETOOLONG
	}
	if path[0] == '/' {
		dir = fs.Root
		if path = strings.TrimLeft(path, "/"); path == "" {
			return Place{Dir: dir, Name: "/", Inode: dir}, nil
		}
	}
	for {
		name, rest, slash := strings.Cut(path, "/")
		path = strings.TrimLeft(rest, "/")
		if !dir.IsDir() {
			return Place{}, linux.ENOTDIR
		}
		if err := dir.Permit(linux.X_OK); err != nil {
			return Place{}, err
		}
		n, err := fs.Lookup(dir, name)
		if err != nil {
			return Place{}, err
		}
		place := Place{dir, name, n, slash}
		if n != nil && n.IsSymlink() && (path != "" || follow.follows(slash)) {
			onward := Always
			if path == "" && follow == UnlessSlash {
				onward = follow
			}
			if place, err = fs.follow(place, onward, budget); err != nil {
				return Place{}, err
			}
		}
		if path == "" {
			return place, nil
		}
		if dir = place.Inode; dir == nil {
			return Place{}, linux.ENOENT
		}
	}
}

func (fs *FS) follow(link Place, follow Follow, budget *int) (Place, error) {
	if *budget--; *budget < 0 {
		return Place{}, linux.ELOOP
	}
	if link.Inode.Jump != nil {
		link.Inode = link.Inode.Jump
		return link, nil
	}
	place, err := fs.locate(link.Dir, link.Inode.Target, follow, budget)
	place.Slash = place.Slash || link.Slash
	return place, err
}

// Lookup returns what one name in a folder holds, or nil. It checks no permission.
func (fs *FS) Lookup(dir *Inode, name string) (*Inode, error) {
	switch {
	case name == ".":
		return dir, nil
	case name == "..":
		return fs.parentOf(dir), nil
	case len(name) > linux.NAME_MAX:
		return nil, linux.ENAMETOOLONG
	case dir.Virtual != nil:
		if n := dir.Virtual.Lookup(name); n != nil {
			return n, nil
		}
	}
	e, found, err := dir.entries.Get(name)
	if err != nil {
		return nil, err
	}
	if !found {
		return fs.grafts[graft{dir, name}], nil
	}
	if !dir.volume.Writable() {
		return e.inode, nil
	}
	if e.inode == nil {
		n, err := fs.inode(e.number)
		if err != nil {
			return nil, err
		}
		// A forged checkpoint must not give a folder two parents, and so a cycle.
		if n.IsDir() && n.name != "" {
			return nil, linux.EIO
		}
		e.inode = n
	}
	e.inode.parent, e.inode.name = dir, name
	if e.inode.IsDir() {
		if root := fs.mounts[e.inode]; root != nil {
			return root, nil
		}
	}
	return e.inode, nil
}

func (fs *FS) parentOf(dir *Inode) *Inode {
	if !dir.volume.Writable() {
		for on, root := range fs.mounts {
			if root == dir {
				return on.parent
			}
		}
	}
	if dir.parent == nil && dir.Names > 0 {
		return dir
	}
	if dir.parent == nil || dir.parent.Names == 0 {
		return nil // both have been removed
	}
	return dir.parent
}
