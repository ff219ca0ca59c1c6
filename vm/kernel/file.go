package kernel

import (
	"dormouse/proto/checkpoint"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

// fileOverhead is what the kernel holds for an open file.
const fileOverhead = 256

// A File is an open file description, which descriptors share.
type File struct {
	object     object
	inode      *fs.Inode
	flags      uint32
	offset     int64
	references int
	preopen    string // the name under which WASI shows it, if any
}

// An object is what a File reads and writes. Its methods may wait.
type object interface {
	// read and write use up as much of the span as they can. They return nil
	// once the call is over, however short.
	read(p *Process, f *File, dst *span) error
	write(p *Process, f *File, src *span) error
	// poll returns the events that are ready, and watches for more.
	poll(w *Waiter, f *File) uint16
	// seek returns the new offset.
	seek(f *File, offset int64, whence int) (int64, error)
	ioctl(p *Process, f *File, request, arg uint32) (int64, error)
	close(k *Kernel, f *File)
	// save records what the inode and flags do not say.
	save(c *Capture, saved *checkpoint.File)
}

// defaults is embedded by every object, which then states only what is special.
type defaults struct{}

func (defaults) read(*Process, *File, *span) error                    { return linux.EINVAL }
func (defaults) write(*Process, *File, *span) error                   { return linux.EINVAL }
func (defaults) poll(*Waiter, *File) uint16                           { return linux.POLLIN | linux.POLLOUT }
func (defaults) seek(*File, int64, int) (int64, error)                { return 0, linux.ESPIPE }
func (defaults) ioctl(*Process, *File, uint32, uint32) (int64, error) { return 0, linux.ENOTTY }
func (defaults) close(*Kernel, *File)                                 {}
func (defaults) save(*Capture, *checkpoint.File)                      {}

// statusFlags are the flags of open that stay with the file.
const statusFlags = linux.O_ACCMODE | linux.O_APPEND | linux.O_NONBLOCK | linux.O_DSYNC | linux.O_PATH |
	linux.O_DIRECTORY | linux.O_NOFOLLOW

// newFile returns a file that no descriptor refers to yet.
func (k *Kernel) newFile(inode *fs.Inode, o object, flags uint32) *File {
	inode.Hold()
	k.adjust(fileOverhead)
	return &File{object: o, inode: inode, flags: flags & statusFlags}
}

func (f *File) readable() bool { return canRead(f.flags) }
func (f *File) writable() bool { return canWrite(f.flags) }

func canRead(flags uint32) bool {
	return flags&linux.O_PATH == 0 && (flags&linux.O_ACCMODE == linux.O_RDONLY || flags&linux.O_ACCMODE == linux.O_RDWR)
}

func canWrite(flags uint32) bool {
	return flags&linux.O_PATH == 0 && (flags&linux.O_ACCMODE == linux.O_WRONLY || flags&linux.O_ACCMODE == linux.O_RDWR)
}

func (k *Kernel) release(f *File) {
	if f.references--; f.references == 0 {
		k.dropLocks(f.inode, lockOwner{file: f})
		f.object.close(k, f)
		f.inode.Release()
		k.adjust(-fileOverhead)
	}
}

type descriptor struct {
	file        *File
	closeOnExec bool
}

// anyFile returns the file of a descriptor, even one opened with O_PATH.
func (p *Process) anyFile(fd int) (*File, error) {
	if fd < 0 || fd >= len(p.descriptors) || p.descriptors[fd].file == nil {
		return nil, linux.EBADF
	}
	return p.descriptors[fd].file, nil
}

func (p *Process) file(fd int) (*File, error) {
	f, err := p.anyFile(fd)
	if err == nil && f.flags&linux.O_PATH != 0 {
		return nil, linux.EBADF
	}
	return f, err
}

func (p *Process) maxDescriptors() int {
	return int(min(p.limits[linux.RLIMIT_NOFILE].Soft, uint64(p.k.config.Limits.Descriptors)))
}

// freeDescriptor returns the lowest unused number from one on.
func (p *Process) freeDescriptor(from int) (int, error) {
	fd := from
	for fd < len(p.descriptors) && p.descriptors[fd].file != nil {
		fd++
	}
	if fd >= p.maxDescriptors() {
		return 0, linux.EMFILE
	}
	return fd, nil
}

// install makes a descriptor refer to a file, in place of any other.
func (p *Process) install(fd int, f *File, closeOnExec bool) {
	f.references++
	_ = p.close(fd) // it need not be open
	if fd >= len(p.descriptors) {
		p.descriptors = append(p.descriptors, make([]descriptor, fd+1-len(p.descriptors))...)
	}
	p.descriptors[fd] = descriptor{f, closeOnExec}
	p.descriptorCount++
}

func (p *Process) close(fd int) error {
	f, err := p.anyFile(fd)
	if err != nil {
		return err
	}
	p.descriptors[fd] = descriptor{}
	p.descriptorCount--
	p.k.dropLocks(f.inode, lockOwner{pid: p.pid})
	p.k.release(f)
	return nil
}

// noOffset makes transfer use and move the file's own offset.
const noOffset = -1

// transfer is every kind of read and write.
//
//nolint:errorlint // see wait
func (p *Process) transfer(fd int, s *span, offset int64, writing bool) (int64, error) {
	f, err := p.file(fd)
	if err != nil {
		return 0, err
	}
	if s.fd, s.offset = fd, &f.offset; offset != noOffset {
		if _, err := f.object.seek(f, 0, linux.SEEK_CUR); err != nil {
			return 0, err
		}
		s.at = offset + s.done
		s.offset = &s.at
	}
	switch {
	case writing && f.writable():
		err = f.object.write(p, f, s)
	case !writing && f.readable():
		err = f.object.read(p, f, s)
	default:
		return 0, linux.EBADF
	}
	p.done = s.done
	if err == errBlocked && f.flags&linux.O_NONBLOCK != 0 {
		err = linux.EAGAIN
	}
	// What has been moved is reported, and the error is left for the next call to meet.
	if s.done > 0 && (isErrno(err) || err == errBlocked && p.interrupted()) {
		err = nil
	}
	return s.done, err
}

func (p *Process) seek(fd int, offset int64, whence int) (int64, error) {
	f, err := p.file(fd)
	if err != nil {
		return 0, err
	}
	if offset, err = f.object.seek(f, offset, whence); err == nil {
		f.offset = offset
	}
	return offset, err
}

// seekWithin is lseek in something of a given size.
func seekWithin(f *File, size, offset int64, whence int) (int64, error) {
	switch whence {
	case linux.SEEK_SET:
	case linux.SEEK_CUR:
		offset += f.offset
	case linux.SEEK_END:
		offset += size
	default:
		return 0, linux.EINVAL
	}
	if offset < 0 {
		return 0, linux.EINVAL
	}
	return offset, nil
}

// sync waits until the VM's files are durable.
func (p *Process) sync() error {
	if p.mark == 0 && !p.k.Affected() {
		return nil
	}
	return p.outlast(p.k.Sync(&p.waiter, &p.mark))
}

// outlast waits for a store that is out of reach, as a hard NFS mount does. An
// error would only make the program give up on what is about to succeed.
func (p *Process) outlast(err error) error {
	if err == nil || status.CodeOf(err) != status.Unavailable {
		return err
	}
	p.waiter.watch(&p.k.committed)
	return errBusy
}
