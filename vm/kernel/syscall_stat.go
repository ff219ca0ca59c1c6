package kernel

import (
	"math"

	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

const (
	// blockSize is the unit of statfs, and of a file's share of the disk.
	blockSize = 4096
	// folderSize is what stat says of any folder.
	folderSize = 4096
)

func owner(n *fs.Inode) uint32 {
	if n.Volume().RootOwned {
		return 0
	}
	return userID
}

// storeStat lays out struct stat by hand, since programs call it so often.
func (p *Process) storeStat(addr uint32, n *fs.Inode) error {
	size, preferred := n.Size, uint32(blockSize)
	if n.IsDir() {
		size = folderSize
	} else if n.IsRegular() {
		preferred = fs.ChunkSize
	}
	b := p.buffer(128)
	clear(b)
	le.PutUint64(b, n.Volume().Device)
	le.PutUint64(b[8:], n.Number)
	le.PutUint32(b[16:], n.Mode)
	le.PutUint32(b[20:], n.Names)
	le.PutUint32(b[24:], owner(n))
	le.PutUint32(b[28:], owner(n))
	le.PutUint64(b[32:], uint64(n.Device))
	le.PutUint64(b[48:], uint64(size))
	le.PutUint32(b[56:], preferred)
	le.PutUint64(b[64:], uint64((n.Allocated()+blockSize-1)/blockSize*(blockSize/512)))
	for i, ns := range [...]int64{n.Accessed, n.Modified, n.Changed} {
		t := linux.NewTimespec(ns)
		le.PutUint64(b[72+16*i:], uint64(t.Sec))
		le.PutUint32(b[80+16*i:], uint32(t.Nsec))
	}
	return p.copyOut(addr, b)
}

// onFile returns the handler of a call on a descriptor's inode.
func onFile(act func(*Process, *fs.Inode, args) error) handler {
	return func(p *Process, a args) (int64, error) {
		f, err := p.anyFile(a.int(0))
		if err != nil {
			return 0, err
		}
		return 0, act(p, f.inode, a[1:])
	}
}

// onPath returns the handler of an *at call on a path's inode. Its flags, if it
// has any, are the argument with that index.
func onPath(flagsAt int, act func(*Process, *fs.Inode, args) error) handler {
	return func(p *Process, a args) (int64, error) {
		var flags uint32
		if flagsAt != noFlags {
			flags = a.u32(flagsAt)
		}
		n, err := p.inodeAt(a.int(0), a.u32(1), flags)
		if err != nil {
			return 0, err
		}
		return 0, act(p, n, a[2:])
	}
}

const noFlags = 0

var (
	sysFstat      = onFile(stat)
	sysNewfstatat = onPath(3, stat)
	sysFaccessat  = onPath(noFlags, access)
	sysFaccessat2 = onPath(3, access)
	sysFchmod     = onFile(chmod)
	sysFchmodat   = onPath(noFlags, chmod)
	sysFchmodat2  = onPath(3, chmod)
	sysFchown     = onFile(chown)
	sysFchownat   = onPath(4, chown)
	sysFstatfs    = onFile(statfs)
)

func stat(p *Process, n *fs.Inode, a args) error { return p.storeStat(a.u32(0), n) }

func access(_ *Process, n *fs.Inode, a args) error {
	if a.u32(0) > linux.R_OK|linux.W_OK|linux.X_OK {
		return linux.EINVAL
	}
	return n.Permit(a.u32(0))
}

func chmod(_ *Process, n *fs.Inode, a args) error {
	if n.IsSymlink() {
		return linux.EOPNOTSUPP
	}
	return n.Chmod(a.u32(0))
}

// chown can only leave a file with the owner that it has.
func chown(_ *Process, n *fs.Inode, a args) error {
	if !unchangedIDs(a[:2]) {
		return linux.EPERM
	}
	mode := n.Mode
	if !n.IsDir() {
		const setUID, setGID, groupExecute = 0o4000, 0o2000, 0o010
		if mode &^= setUID; mode&groupExecute != 0 {
			mode &^= setGID
		}
	}
	return n.Chmod(mode)
}

func unchangedIDs(ids args) bool {
	for i := range ids {
		if ids.int(i) != -1 && ids.int(i) != userID {
			return false
		}
	}
	return true
}

func sysUtimensat(p *Process, a args) (int64, error) {
	if a.u32(1) == 0 {
		return onFile(utimes)(p, args{a[0], a[2]})
	}
	return onPath(3, utimes)(p, a)
}

func utimes(p *Process, n *fs.Inode, a args) error {
	given := [2]linux.Timespec{{Nsec: linux.UTIME_NOW}, {Nsec: linux.UTIME_NOW}}
	if a.u32(0) != 0 {
		if err := p.load(a.u32(0), &given); err != nil {
			return err
		}
	}
	now, times := p.k.Now(), [2]int64{n.Accessed, n.Modified}
	for i, t := range given {
		var err error
		if t.Nsec == linux.UTIME_NOW {
			times[i] = now
		} else if t.Nsec != linux.UTIME_OMIT {
			if times[i], err = t.Nanoseconds(); err != nil {
				return err
			}
		}
	}
	return n.SetTimes(times[0], times[1])
}

func sysStatfs(p *Process, a args) (int64, error) {
	return onPath(noFlags, statfs)(p, args{linux.AT_FDCWD & math.MaxUint32, a[0], a[1]})
}

func statfs(p *Process, n *fs.Inode, a args) error {
	const tmpfsMagic, readOnly, noAccessTime = 0x01021994, 1, 0x400
	s := linux.Statfs{
		Type: tmpfsMagic, BlockSize: blockSize, FragmentSize: blockSize, ID: n.Volume().Device,
		NameLength: linux.NAME_MAX, Flags: readOnly,
	}
	if n.Volume().Writable() {
		limit, used := p.k.Files.Limit, p.k.Files.Used()
		s.Blocks, s.FreeBlocks = uint64(limit.Bytes/blockSize), uint64(max(limit.Bytes-used.Bytes, 0)/blockSize)
		s.Files, s.FreeFiles = uint64(limit.Inodes), uint64(max(limit.Inodes-used.Inodes, 0))
		s.AvailBlocks, s.Flags = s.FreeBlocks, noAccessTime
	}
	return p.store(a.u32(0), &s)
}
