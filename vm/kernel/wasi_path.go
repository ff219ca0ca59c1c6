package kernel

import (
	"strings"

	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// A WASI program has no working folder, only folders opened for it in advance.
//
// Go's runtime takes its folder from PWD and asks for absolute paths under "/".
// The C library that C and Rust use strips the leading slash from a path, and asks
// for both kinds under the last of "/" and "."; see eitherOrigin.
const (
	wasiRootFD = 3
	wasiCwdFD  = 4
)

func (p *Process) preopen() {
	for fd, dir := range map[int]*fs.Inode{wasiRootFD: p.k.Files.Root, wasiCwdFD: p.cwd} {
		f := p.k.newFile(dir, new(directory), linux.O_RDONLY)
		if f.preopen = "/"; fd == wasiCwdFD {
			f.preopen = "."
		}
		p.install(fd, f, true)
	}
}

func (p *Process) preopened(fd int) (string, error) {
	f, err := p.file(fd)
	if err != nil || f.preopen == "" {
		return "", linux.EBADF
	}
	return f.preopen, nil
}

func wasiPrestatGet(p *Process, a args) error {
	name, err := p.preopened(a.int(0))
	if err != nil {
		return err
	}
	return p.store(a.u32(1), []uint32{0, uint32(len(name))})
}

func wasiPrestatDirName(p *Process, a args) error {
	name, err := p.preopened(a.int(0))
	if err != nil {
		return err
	}
	if int64(a.u32(2)) < int64(len(name)) {
		return linux.ENAMETOOLONG
	}
	return p.copyOut(a.u32(1), []byte(name))
}

func (p *Process) wasiString(addr, length uint32) (string, error) {
	if length >= linux.PATH_MAX {
		return "", linux.ENAMETOOLONG
	}
	b := p.buffer(int(length))
	if err := p.copyIn(addr, b); err != nil {
		return "", err
	}
	if text := string(b); !strings.Contains(text, "\x00") {
		return text, nil
	}
	return "", linux.EINVAL
}

func (p *Process) wasiName(fd int, addr, length uint32) (name, error) {
	f, err := p.file(fd)
	if err != nil {
		return name{}, err
	}
	path, err := p.wasiString(addr, length)
	if err != nil || f.preopen != "." {
		return name{f.inode, path}, err
	}
	from, err := p.eitherOrigin(f.inode, path)
	return name{from, path}, err
}

// eitherOrigin decides whether a path that may have lost a leading slash had one.
// It had if it leads further from the root than from the working folder.
func (p *Process) eitherOrigin(cwd *fs.Inode, path string) (*fs.Inode, error) {
	root := p.k.Files.Root
	first, _, nested := strings.Cut(path, "/")
	if top, err := p.k.Files.Lookup(root, first); top == nil || first == "." || first == ".." {
		if isErrno(err) {
			err = nil
		}
		return cwd, err
	}
	var reach [2]int
	for i, from := range []*fs.Inode{cwd, root} {
		place, err := p.k.Files.Locate(from, path, fs.Never)
		if err != nil && !isErrno(err) {
			return nil, err
		} else if place.Inode != nil {
			reach[i] = 2
		} else if err == nil && nested {
			reach[i] = 1
		}
	}
	if reach[1] > reach[0] {
		return root, nil
	}
	return cwd, nil
}

func (p *Process) wasiPlace(a args) (fs.Place, error) {
	n, err := p.wasiName(a.int(0), a.u32(1), a.u32(2))
	if err != nil {
		return fs.Place{}, err
	}
	return p.k.Files.Locate(n.from, n.path, fs.Never)
}

// wasiInode takes a descriptor, lookup flags and a path.
func (p *Process) wasiInode(a args) (*fs.Inode, error) {
	n, err := p.wasiName(a.int(0), a.u32(2), a.u32(3))
	if err != nil {
		return nil, err
	}
	return p.k.Files.Find(n.from, n.path, followUnless(a.u32(1)&1 == 0))
}

func wasiOnPath(act func(*Process, *fs.Inode, args) error) wasiCall {
	return func(p *Process, a args) error {
		n, err := p.wasiInode(a)
		if err != nil {
			return err
		}
		return act(p, n, a[4:])
	}
}

func wasiOpen(p *Process, a args) (int64, error) {
	n, err := p.wasiName(a.int(0), a.u32(2), a.u32(3))
	if err != nil {
		return 0, err
	}
	flags := fromWASIFlags(a.u32(7))
	for bit, same := range []uint32{linux.O_CREAT, linux.O_DIRECTORY, linux.O_EXCL, linux.O_TRUNC} {
		if a.u32(4)&(1<<bit) != 0 {
			flags |= same
		}
	}
	if a.u32(1)&1 == 0 {
		flags |= linux.O_NOFOLLOW
	}
	switch rights := a[5]; {
	case rights&wasiRightWrite == 0, flags&linux.O_DIRECTORY != 0:
	case rights&wasiRightRead == 0:
		flags |= linux.O_WRONLY
	default:
		flags |= linux.O_RDWR
	}
	fd, err := p.open(n, flags, 0o666)
	return int64(fd), err
}

func wasiCreateDirectory(p *Process, a args) error {
	place, err := p.wasiPlace(a)
	if err == nil {
		_, err = p.k.Files.Create(place, linux.S_IFDIR|0o777&^p.umask)
	}
	return err
}

func wasiRemoveDirectory(p *Process, a args) error {
	place, err := p.wasiPlace(a)
	if err != nil {
		return err
	}
	return p.k.Files.Rmdir(place)
}

func wasiUnlinkFile(p *Process, a args) error {
	place, err := p.wasiPlace(a)
	if err != nil {
		return err
	}
	return p.k.Files.Unlink(place)
}

func wasiRename(p *Process, a args) error {
	from, err := p.wasiPlace(a)
	if err != nil {
		return err
	}
	to, err := p.wasiPlace(a[3:])
	if err != nil {
		return err
	}
	return p.k.Files.Rename(from, to, 0)
}

func wasiLink(p *Process, a args) error {
	n, err := p.wasiInode(a)
	if err != nil {
		return err
	}
	place, err := p.wasiPlace(a[4:])
	if err != nil {
		return err
	}
	return p.k.Files.Link(place, n)
}

func wasiSymlink(p *Process, a args) error {
	target, err := p.wasiString(a.u32(0), a.u32(1))
	if err != nil {
		return err
	}
	place, err := p.wasiPlace(a[2:])
	if err == nil {
		_, err = p.k.Files.Symlink(place, target)
	}
	return err
}

func wasiReadlink(p *Process, a args) (int64, error) {
	link, err := p.wasiInode(args{a[0], 0, a[1], a[2]})
	if err != nil {
		return 0, err
	}
	return p.readLink(link, a.u32(3), a.int(4))
}
