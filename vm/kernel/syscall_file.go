package kernel

import (
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// The two directions of a transfer.
const (
	reads  = false
	writes = true
)

func plainBuffer(p *Process, a args) (*span, error)  { return p.newSpan(vector{a.u32(1), a.u32(2)}) }
func vectorBuffer(p *Process, a args) (*span, error) { return p.vectorSpan(a.u32(1), a.int(2)) }

// transferring returns the handler of one of the eight calls that read and write.
func transferring(writing bool, buffer func(*Process, args) (*span, error), positioned bool) handler {
	return func(p *Process, a args) (int64, error) {
		offset := int64(noOffset)
		if positioned {
			if offset = a.i64(3); offset < 0 || offset > fs.MaxSize-1<<31 {
				return 0, linux.EINVAL
			}
		}
		s, err := buffer(p, a)
		if err != nil {
			return 0, err
		}
		return p.transfer(a.int(0), s, offset, writing)
	}
}

func sysOpenat(p *Process, a args) (int64, error) {
	n, err := p.nameAt(a.int(0), a.u32(1))
	if err != nil {
		return 0, err
	}
	fd, err := p.open(n, a.u32(2), a.u32(3))
	return int64(fd), err
}

func sysClose(p *Process, a args) (int64, error) { return 0, p.close(a.int(0)) }

func sysCloseRange(p *Process, a args) (int64, error) {
	const closeOnExec = 4
	first, last, flags := int64(a.u32(0)), int64(a.u32(1)), a.u32(2)
	if first > last || flags&^closeOnExec != 0 {
		return 0, linux.EINVAL
	}
	for fd := first; fd <= last && fd < int64(len(p.descriptors)); fd++ {
		if flags == 0 {
			_ = p.close(int(fd)) // it need not be open
		} else if d := &p.descriptors[fd]; d.file != nil {
			d.closeOnExec = true
		}
	}
	return 0, nil
}

func sysLseek(p *Process, a args) (int64, error) { return p.seek(a.int(0), a.i64(1), a.int(2)) }

func sysPipe2(p *Process, a args) (int64, error) {
	flags := a.u32(1)
	if flags&^(linux.O_CLOEXEC|linux.O_NONBLOCK) != 0 {
		return 0, linux.EINVAL
	}
	reader, err := p.freeDescriptor(0)
	if err != nil {
		return 0, err
	}
	writer, err := p.freeDescriptor(reader + 1)
	if err != nil {
		return 0, err
	}
	if p.k.afford(pipeCapacity+2*fileOverhead) != nil {
		return 0, linux.ENFILE
	}
	if err := p.store(a.u32(0), []int32{int32(reader), int32(writer)}); err != nil {
		return 0, err
	}
	pipe := p.k.newPipe(nil)
	p.install(reader, pipe.open(flags|linux.O_RDONLY), flags&linux.O_CLOEXEC != 0)
	p.install(writer, pipe.open(flags|linux.O_WRONLY), flags&linux.O_CLOEXEC != 0)
	return 0, nil
}

func (p *Process) duplicate(old, from int, closeOnExec bool) (int64, error) {
	f, err := p.anyFile(old)
	if err != nil {
		return 0, err
	}
	if from < 0 || from >= p.maxDescriptors() {
		return 0, linux.EINVAL
	}
	fd, err := p.freeDescriptor(from)
	if err == nil {
		p.install(fd, f, closeOnExec)
	}
	return int64(fd), err
}

func sysDup(p *Process, a args) (int64, error) { return p.duplicate(a.int(0), 0, false) }

func sysDup3(p *Process, a args) (int64, error) {
	old, fd, flags := a.int(0), a.int(1), a.u32(2)
	if old == fd || flags&^linux.O_CLOEXEC != 0 {
		return 0, linux.EINVAL
	}
	f, err := p.anyFile(old)
	if err != nil || fd < 0 || fd >= p.maxDescriptors() {
		return 0, linux.EBADF
	}
	p.install(fd, f, flags != 0)
	return int64(fd), nil
}

func sysFcntl(p *Process, a args) (int64, error) {
	fd, command, arg := a.int(0), a.int(1), a.u32(2)
	f, err := p.anyFile(fd)
	if err != nil {
		return 0, err
	}
	switch command {
	case linux.F_DUPFD, linux.F_DUPFD_CLOEXEC:
		return p.duplicate(fd, a.int(2), command == linux.F_DUPFD_CLOEXEC)
	case linux.F_GETFD:
		if p.descriptors[fd].closeOnExec {
			return linux.FD_CLOEXEC, nil
		}
		return 0, nil
	case linux.F_SETFD:
		p.descriptors[fd].closeOnExec = arg&linux.FD_CLOEXEC != 0
		return 0, nil
	case linux.F_GETFL:
		return int64(f.flags), nil
	}
	if f.flags&linux.O_PATH != 0 {
		return 0, linux.EBADF
	}
	switch command {
	case linux.F_SETFL:
		f.setFlags(arg)
		return 0, nil
	case linux.F_GETLK, linux.F_SETLK, linux.F_SETLKW:
		return 0, p.recordLock(f, lockOwner{pid: p.pid}, command, arg)
	case linux.F_GETLK64, linux.F_SETLK64, linux.F_SETLKW64:
		return 0, p.recordLock(f, lockOwner{pid: p.pid}, command-linux.F_GETLK64+linux.F_GETLK, arg)
	case linux.F_OFD_GETLK, linux.F_OFD_SETLK, linux.F_OFD_SETLKW:
		return 0, p.recordLock(f, lockOwner{file: f}, command-linux.F_OFD_GETLK+linux.F_GETLK, arg)
	case linux.F_GETPIPE_SZ:
		if f.inode.Type() != linux.S_IFIFO {
			return 0, linux.EBADF
		}
		return pipeCapacity, nil
	}
	return 0, linux.EINVAL
}

func (f *File) setFlags(flags uint32) {
	const settable = linux.O_APPEND | linux.O_NONBLOCK
	f.flags = f.flags&^settable | flags&settable
}

func sysIoctl(p *Process, a args) (int64, error) {
	fd, request, arg := a.int(0), a.u32(1), a.u32(2)
	f, err := p.file(fd)
	if err != nil {
		return 0, err
	}
	switch request {
	case linux.FIOCLEX, linux.FIONCLEX:
		p.descriptors[fd].closeOnExec = request == linux.FIOCLEX
		return 0, nil
	case linux.FIONBIO:
		var on int32
		if err := p.load(arg, &on); err != nil {
			return 0, err
		}
		if f.flags &^= linux.O_NONBLOCK; on != 0 {
			f.flags |= linux.O_NONBLOCK
		}
		return 0, nil
	}
	return f.object.ioctl(p, f, request, arg)
}

func sysFtruncate(p *Process, a args) (int64, error) {
	f, err := p.file(a.int(0))
	if err != nil {
		return 0, err
	}
	if f.object != (regular{}) || !f.writable() {
		return 0, linux.EINVAL
	}
	return 0, p.truncate(f.inode, a.i64(1))
}

func sysFallocate(p *Process, a args) (int64, error) {
	f, err := p.file(a.int(0))
	offset, length := a.i64(2), a.i64(3)
	switch {
	case err != nil || !f.writable():
		return 0, linux.EBADF
	case offset < 0 || length <= 0 || p.done < 0:
		return 0, linux.EINVAL
	case a.u32(1) != 0:
		return 0, linux.EOPNOTSUPP
	case f.object != (regular{}):
		return 0, linux.ENODEV
	case offset > p.maxFileSize()-length:
		return 0, p.tooBig()
	case length-f.inode.Allocated() > p.k.Files.Limit.Bytes-p.k.Files.Used().Bytes:
		return 0, linux.ENOSPC
	case p.done >= length:
		return 0, nil
	}
	// Writing back what is there, or zeros, makes the space the file's own.
	if err := p.outlast(p.k.Throttle(&p.waiter)); err != nil {
		return 0, err
	}
	contents, err := f.inode.View(offset + p.done)
	if err != nil {
		return 0, err
	}
	if len(contents) == 0 {
		contents = zeros[:]
	}
	window, err := f.inode.Window(offset+p.done, min(length-p.done, int64(len(contents))))
	if err != nil {
		return 0, err
	}
	p.done += int64(copy(window, contents))
	return 0, errAgain
}

func sysFadvise64(p *Process, a args) (int64, error) {
	f, err := p.file(a.int(0))
	if err == nil && f.inode.Type() == linux.S_IFIFO {
		err = linux.ESPIPE
	}
	return 0, err
}

func sysSync(p *Process, _ args) (int64, error) { return 0, p.sync() }

func sysFsync(p *Process, a args) (int64, error) {
	f, err := p.file(a.int(0))
	if err != nil {
		return 0, err
	}
	if !f.inode.IsRegular() && !f.inode.IsDir() {
		return 0, linux.EINVAL
	}
	return 0, p.sync()
}

func sysGetdents64(p *Process, a args) (int64, error) {
	const header = 19
	f, err := p.file(a.int(0))
	if err != nil {
		return 0, err
	}
	if err := p.valid(a.u32(1), uint64(a.u32(2))); err != nil {
		return 0, err
	}
	var b []byte
	room, declined := int(min(a.u32(2), maxStride)), false
	err = p.list(f, func(e fs.Entry, next int64) bool {
		size := (header + len(e.Name) + 8) &^ 7
		if declined = len(b)+size > room; declined {
			return false
		}
		b = le.AppendUint16(le.AppendUint64(le.AppendUint64(b, e.Number), uint64(next)), uint16(size))
		b = append(append(append(b, byte(e.Type>>12)), e.Name...), zeros[:size-header-len(e.Name)]...)
		return true
	})
	if len(b) > 0 {
		return int64(len(b)), p.copyOut(a.u32(1), b)
	}
	if declined {
		return 0, linux.EINVAL
	}
	return 0, err
}

func sysGetpeername(p *Process, a args) (int64, error) {
	if _, err := p.file(a.int(0)); err != nil {
		return 0, err
	}
	return 0, linux.ENOTSOCK
}
