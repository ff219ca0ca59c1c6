package kernel

import (
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

func sysGetcwd(p *Process, a args) (int64, error) {
	path := p.cwd.Path() + "\x00"
	switch {
	case p.cwd.Names == 0 || len(path) == 1:
		return 0, linux.ENOENT
	case len(path) > linux.PATH_MAX:
		return 0, linux.ENAMETOOLONG
	case len(path) > int(a.u32(1)):
		return 0, linux.ERANGE
	}
	return int64(len(path)), p.copyOut(a.u32(0), []byte(path))
}

func sysChdir(p *Process, a args) (int64, error) {
	dir, err := p.inodeAt(linux.AT_FDCWD, a.u32(0), 0)
	if err != nil {
		return 0, err
	}
	return 0, p.enter(dir)
}

func sysFchdir(p *Process, a args) (int64, error) {
	f, err := p.anyFile(a.int(0))
	if err != nil {
		return 0, err
	}
	return 0, p.enter(f.inode)
}

func (p *Process) enter(dir *fs.Inode) error {
	if !dir.IsDir() {
		return linux.ENOTDIR
	}
	err := dir.Permit(linux.X_OK)
	if err == nil {
		p.chdir(dir)
	}
	return err
}

func sysMkdirat(p *Process, a args) (int64, error) {
	place, err := p.placeAt(a.int(0), a.u32(1))
	if err == nil {
		_, err = p.k.Files.Create(place, linux.S_IFDIR|a.u32(2)&0o1777&^p.umask)
	}
	return 0, err
}

func sysMknodat(p *Process, a args) (int64, error) {
	kind := a.u32(2) & linux.S_IFMT
	place, err := p.placeAt(a.int(0), a.u32(1))
	switch {
	case err != nil:
		return 0, err
	case kind == 0:
		kind = linux.S_IFREG
	case kind != linux.S_IFREG && kind != linux.S_IFIFO:
		return 0, linux.EPERM
	}
	_, err = p.k.Files.Create(place, kind|a.u32(2)&linux.S_IPERM&^p.umask)
	return 0, err
}

func sysUnlinkat(p *Process, a args) (int64, error) {
	place, err := p.placeAt(a.int(0), a.u32(1))
	switch {
	case err != nil:
		return 0, err
	case a.u32(2) == linux.AT_REMOVEDIR:
		return 0, p.k.Files.Rmdir(place)
	case a.u32(2) != 0:
		return 0, linux.EINVAL
	}
	return 0, p.k.Files.Unlink(place)
}

func sysSymlinkat(p *Process, a args) (int64, error) {
	target, err := p.path(a.u32(0))
	if err != nil {
		return 0, err
	}
	place, err := p.placeAt(a.int(1), a.u32(2))
	if err == nil {
		_, err = p.k.Files.Symlink(place, target)
	}
	return 0, err
}

func sysLinkat(p *Process, a args) (int64, error) {
	flags := a.u32(4)
	if flags&linux.AT_SYMLINK_FOLLOW == 0 {
		flags |= linux.AT_SYMLINK_NOFOLLOW
	}
	inode, err := p.inodeAt(a.int(0), a.u32(1), flags)
	if err != nil {
		return 0, err
	}
	place, err := p.placeAt(a.int(2), a.u32(3))
	if err != nil {
		return 0, err
	}
	return 0, p.k.Files.Link(place, inode)
}

func sysRenameat(p *Process, a args) (int64, error) {
	return sysRenameat2(p, args{a[0], a[1], a[2], a[3], 0})
}

func sysRenameat2(p *Process, a args) (int64, error) {
	if a.u32(4) > linux.RENAME_EXCHANGE {
		return 0, linux.EINVAL
	}
	from, err := p.placeAt(a.int(0), a.u32(1))
	if err != nil {
		return 0, err
	}
	to, err := p.placeAt(a.int(2), a.u32(3))
	if err != nil {
		return 0, err
	}
	return 0, p.k.Files.Rename(from, to, a.u32(4))
}

func sysReadlinkat(p *Process, a args) (int64, error) {
	link, err := p.inodeAt(a.int(0), a.u32(1), linux.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return 0, err
	}
	return p.readLink(link, a.u32(2), a.int(3))
}

func (p *Process) readLink(link *fs.Inode, addr uint32, size int) (int64, error) {
	if !link.IsSymlink() || size <= 0 {
		return 0, linux.EINVAL
	}
	target := link.Target[:min(len(link.Target), size)]
	return int64(len(target)), p.copyOut(addr, []byte(target))
}

func sysTruncate(p *Process, a args) (int64, error) {
	inode, err := p.inodeAt(linux.AT_FDCWD, a.u32(0), 0)
	switch {
	case err != nil:
		return 0, err
	case inode.IsDir():
		return 0, linux.EISDIR
	case !inode.IsRegular():
		return 0, linux.EINVAL
	}
	if err := inode.Permit(linux.W_OK); err != nil {
		return 0, err
	}
	if err := inode.Busy(fs.Writing); err != nil {
		return 0, err
	}
	return 0, p.truncate(inode, a.i64(1))
}
