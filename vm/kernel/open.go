package kernel

import (
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// origin returns the folder that a relative path starts from.
func (p *Process) origin(dirfd int, path string) (*fs.Inode, error) {
	if dirfd == linux.AT_FDCWD || path != "" && path[0] == '/' {
		return p.cwd, nil
	}
	f, err := p.anyFile(dirfd)
	if err != nil {
		return nil, err
	}
	return f.inode, nil
}

// A name is a path and the folder that it starts from.
type name struct {
	from *fs.Inode
	path string
}

// nameAt reads the first two arguments of an *at call.
func (p *Process) nameAt(dirfd int, addr uint32) (name, error) {
	path, err := p.path(addr)
	if err != nil {
		return name{}, err
	}
	from, err := p.origin(dirfd, path)
	return name{from, path}, err
}

// placeAt resolves the path of a call that makes or removes a name.
func (p *Process) placeAt(dirfd int, addr uint32) (fs.Place, error) {
	n, err := p.nameAt(dirfd, addr)
	if err != nil {
		return fs.Place{}, err
	}
	return p.k.Files.Locate(n.from, n.path, fs.Never)
}

// inodeAt resolves the path of a call that takes AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
func (p *Process) inodeAt(dirfd int, addr, flags uint32) (*fs.Inode, error) {
	n, err := p.nameAt(dirfd, addr)
	if err != nil {
		return nil, err
	}
	if n.path == "" && flags&linux.AT_EMPTY_PATH != 0 {
		return n.from, nil
	}
	return p.k.Files.Find(n.from, n.path, followUnless(flags&linux.AT_SYMLINK_NOFOLLOW != 0))
}

func followUnless(noFollow bool) fs.Follow {
	if noFollow {
		return fs.IfSlash
	}
	return fs.Always
}

// open returns a new descriptor.
func (p *Process) open(n name, flags, mode uint32) (int, error) {
	if p.mark != 0 {
		return p.awaitPeer(int(p.done))
	}
	fd, err := p.freeDescriptor(0)
	if err != nil {
		return 0, err
	}
	if p.k.afford(fileOverhead) != nil {
		return 0, linux.ENOMEM
	}
	if flags&linux.O_PATH != 0 {
		flags &= linux.O_PATH | linux.O_DIRECTORY | linux.O_NOFOLLOW | linux.O_CLOEXEC
	}
	f, err := p.openName(n, flags, mode&linux.S_IPERM&^p.umask)
	if err != nil {
		return 0, err
	}
	p.install(fd, f, flags&linux.O_CLOEXEC != 0)
	if end, ok := f.object.(pipeEnd); ok && end.fifo && flags&linux.O_NONBLOCK == 0 {
		if count, peers := end.peers(f); peers == 0 {
			// The descriptor is already open, as it must be for the peer to find it.
			p.done, p.mark = int64(fd), count+1
			return p.awaitPeer(fd)
		}
	}
	return fd, nil
}

// awaitPeer finishes opening a FIFO, once its other end has been opened.
func (p *Process) awaitPeer(fd int) (int, error) {
	f, err := p.file(fd)
	if err != nil {
		return 0, err
	}
	end, ok := f.object.(pipeEnd)
	if !ok {
		return 0, linux.EBADF
	}
	if count, _ := end.peers(f); count >= p.mark {
		return fd, nil
	}
	if p.interrupted() {
		_ = p.close(fd) // it is open
	}
	return 0, p.waiter.On(&end.Changed)
}

func (p *Process) openName(n name, flags, mode uint32) (*File, error) {
	k := p.k
	create, exclusive := flags&linux.O_CREAT != 0, flags&(linux.O_CREAT|linux.O_EXCL) == linux.O_CREAT|linux.O_EXCL
	if create && flags&linux.O_DIRECTORY != 0 {
		return nil, linux.EINVAL
	}
	follow := followUnless(flags&linux.O_NOFOLLOW != 0)
	if exclusive || create && follow != fs.Always {
		follow = fs.Never
	} else if create {
		follow = fs.UnlessSlash
	}
	place, err := k.Files.Locate(n.from, n.path, follow)
	switch {
	case err != nil:
		return nil, err
	case create && place.Slash:
		return nil, linux.EISDIR
	case create && place.Inode == nil:
		inode, err := k.Files.Create(place, linux.S_IFREG|mode)
		if err != nil {
			return nil, err
		}
		return k.openRegular(inode, flags), nil
	case exclusive:
		return nil, linux.EEXIST
	}
	inode, err := place.Existing()
	switch {
	case err != nil:
		return nil, err
	case flags&linux.O_DIRECTORY != 0 && !inode.IsDir():
		return nil, linux.ENOTDIR
	case flags&linux.O_TMPFILE != 0:
		return k.openUnnamed(inode, flags, mode)
	case flags&linux.O_PATH != 0:
		return k.newFile(inode, defaults{}, flags), nil
	case inode.IsSymlink():
		return nil, linux.ELOOP
	case inode.IsDir() && flags&(linux.O_ACCMODE|linux.O_CREAT|linux.O_TRUNC) != 0:
		return nil, linux.EISDIR
	}
	var access uint32
	if flags&linux.O_ACCMODE != linux.O_WRONLY {
		access |= linux.R_OK
	}
	if flags&(linux.O_ACCMODE|linux.O_TRUNC) != 0 {
		access |= linux.W_OK
	}
	if err := inode.Permit(access); err != nil {
		return nil, err
	}
	return p.openInode(inode, flags)
}

func (p *Process) openInode(inode *fs.Inode, flags uint32) (*File, error) {
	switch inode.Type() {
	case linux.S_IFDIR:
		return p.k.newFile(inode, new(directory), flags), nil
	case linux.S_IFIFO:
		return p.k.openFIFO(inode, flags)
	case linux.S_IFCHR:
		return p.openDevice(inode, flags)
	}
	if generate, ok := inode.Object.(generator); ok {
		return p.k.openText(inode, generate(), flags)
	}
	if canWrite(flags) || flags&linux.O_TRUNC != 0 {
		if err := inode.Busy(fs.Writing); err != nil {
			return nil, err
		}
	}
	if flags&linux.O_TRUNC != 0 {
		if err := inode.Truncate(0); err != nil {
			return nil, err
		}
	}
	return p.k.openRegular(inode, flags), nil
}

func (k *Kernel) openUnnamed(dir *fs.Inode, flags, mode uint32) (*File, error) {
	if !canWrite(flags) {
		return nil, linux.EINVAL
	}
	if err := dir.Permit(linux.W_OK | linux.X_OK); err != nil {
		return nil, err
	}
	inode, err := k.Files.CreateUnnamed(mode)
	if err != nil {
		return nil, err
	}
	defer inode.Release()
	return k.openRegular(inode, flags&^linux.O_DIRECTORY), nil
}
