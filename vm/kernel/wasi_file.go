package kernel

import (
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// WASI's flags and rights.
const (
	wasiAppend   = 1
	wasiDSync    = 2
	wasiNonblock = 4
	wasiSync     = 16

	wasiRightRead  = 1 << 1
	wasiRightSeek  = 1<<2 | 1<<5
	wasiRightWrite = 1 << 6
	wasiAllRights  = 1<<30 - 1
)

func wasiType(mode uint32) uint8 {
	switch mode & linux.S_IFMT {
	case linux.S_IFCHR:
		return 2
	case linux.S_IFDIR:
		return 3
	case linux.S_IFREG:
		return 4
	case linux.S_IFLNK:
		return 7
	}
	return 0
}

func fromWASIFlags(flags uint32) (linuxFlags uint32) {
	for bit, same := range map[uint32]uint32{wasiAppend: linux.O_APPEND, wasiNonblock: linux.O_NONBLOCK, wasiDSync | wasiSync: linux.O_DSYNC} {
		if flags&bit != 0 {
			linuxFlags |= same
		}
	}
	return linuxFlags
}

func wasiFdstatGet(p *Process, a args) error {
	f, err := p.file(a.int(0))
	if err != nil {
		return err
	}
	var flags, rights uint64 = 0, wasiAllRights
	if f.flags&linux.O_APPEND != 0 {
		flags |= wasiAppend
	}
	if f.flags&linux.O_NONBLOCK != 0 {
		flags |= wasiNonblock
	}
	if !f.readable() {
		rights &^= wasiRightRead
	}
	if !f.writable() {
		rights &^= wasiRightWrite
	}
	// A device that cannot seek is what isatty looks for.
	if _, err := f.object.seek(f, 0, linux.SEEK_CUR); err != nil {
		rights &^= wasiRightSeek
	}
	return p.store(a.u32(1), []uint64{uint64(wasiType(f.inode.Mode)) | flags<<16, rights, wasiAllRights})
}

// wasiFdstatSetFlags leaves the standard streams blocking. Go's runtime asks
// otherwise and never asks back, which would break the shell that shares them.
func wasiFdstatSetFlags(p *Process, a args) error {
	f, err := p.file(a.int(0))
	if err != nil {
		return err
	}
	flags := fromWASIFlags(a.u32(1))
	if a.int(0) <= 2 && flags&^f.flags&linux.O_NONBLOCK != 0 {
		return linux.EOPNOTSUPP
	}
	f.setFlags(flags)
	return nil
}

func wasiStat(p *Process, n *fs.Inode, a args) error {
	return p.store(a.u32(0), []uint64{
		n.Volume().Device, n.Number, uint64(wasiType(n.Mode)), uint64(n.Names), uint64(n.Size),
		uint64(n.Accessed), uint64(n.Modified), uint64(n.Changed),
	})
}

func wasiSetTimes(p *Process, n *fs.Inode, a args) error {
	const given, now = 1, 2
	times := [2]int64{n.Accessed, n.Modified}
	for i := range times {
		switch a.u32(2) >> (2 * i) & (given | now) {
		case given:
			times[i] = a.i64(i)
		case now:
			times[i] = p.k.Now()
		case given | now:
			return linux.EINVAL
		}
	}
	return n.SetTimes(times[0], times[1])
}

func wasiAllocate(p *Process, a args) error {
	_, err := sysFallocate(p, args{a[0], 0, a[1], a[2]})
	return err
}

func wasiSeek(p *Process, a args) error {
	offset, err := p.seek(a.int(0), a.i64(1), a.int(2)&0xff)
	if err != nil {
		return err
	}
	return p.store(a.u32(3), offset)
}

func wasiRenumber(p *Process, a args) error {
	if _, err := p.anyFile(a.int(1)); err != nil || a.int(0) == a.int(1) {
		return err
	}
	if _, err := sysDup3(p, args{a[0], a[1], 0}); err != nil {
		return err
	}
	return p.close(a.int(0))
}

// wasiReaddir fills the buffer to its last byte, cutting an entry if it must: a
// short answer means the end of the folder.
func wasiReaddir(p *Process, a args) (int64, error) {
	f, err := p.file(a.int(0))
	if err != nil {
		return 0, err
	}
	if p.done == 0 {
		if _, err := p.seek(a.int(0), a.i64(3), linux.SEEK_SET); err != nil {
			return 0, err
		}
	}
	dst, err := p.newSpan(vector{a.u32(1), a.u32(2)})
	if err != nil {
		return 0, err
	}
	var b []byte
	err = p.list(f, func(e fs.Entry, next int64) bool {
		b = le.AppendUint64(le.AppendUint64(b[:0], uint64(next)), e.Number)
		b = append(le.AppendUint32(le.AppendUint32(b, uint32(len(e.Name))), uint32(wasiType(e.Type))), e.Name...)
		return dst.give(b) == len(b)
	})
	p.done = dst.done
	return dst.done, err
}
