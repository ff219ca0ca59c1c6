package kernel

import (
	"math"

	"dormouse/proto/checkpoint"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// maxStride is how much one attempt moves before it lets others have the lock.
const maxStride = 1 << 20

// regular is an open regular file.
type regular struct{ defaults }

func (k *Kernel) openRegular(inode *fs.Inode, flags uint32) *File {
	if canWrite(flags) {
		inode.Begin(fs.Writing)
	}
	return k.newFile(inode, regular{}, flags)
}

func (regular) close(_ *Kernel, f *File) {
	if f.writable() {
		f.inode.End(fs.Writing)
	}
}

func (regular) read(_ *Process, f *File, dst *span) error {
	for stop := dst.done + maxStride; dst.left > 0; {
		if dst.done >= stop {
			return errAgain
		}
		view, err := f.inode.View(*dst.offset)
		if len(view) == 0 {
			return err
		}
		*dst.offset += int64(dst.give(view))
	}
	return nil
}

func (regular) write(p *Process, f *File, src *span) error {
	if err := p.outlast(p.k.Throttle(&p.waiter)); err != nil && src.left > 0 {
		return err
	}
	for stop := src.done + maxStride; src.left > 0; {
		if src.done >= stop {
			return errAgain
		}
		if f.flags&linux.O_APPEND != 0 {
			*src.offset = f.inode.Size
		}
		room := p.maxFileSize() - *src.offset
		if room <= 0 {
			if src.done > 0 {
				return nil
			}
			return p.tooBig()
		}
		window, err := f.inode.Window(*src.offset, min(src.left, room))
		if err != nil {
			return err
		}
		*src.offset += int64(src.take(window))
	}
	if f.flags&linux.O_DSYNC != 0 {
		return p.sync()
	}
	return nil
}

func (p *Process) maxFileSize() int64 {
	return int64(min(p.limits[linux.RLIMIT_FSIZE].Soft, math.MaxInt64))
}

func (p *Process) tooBig() error {
	p.raise(linux.SIGXFSZ)
	return linux.EFBIG
}

func (p *Process) truncate(inode *fs.Inode, size int64) error {
	if size < 0 {
		return linux.EINVAL
	}
	if size > inode.Size && size > p.maxFileSize() {
		return p.tooBig()
	}
	return inode.Truncate(size)
}

func (regular) seek(f *File, offset int64, whence int) (int64, error) {
	switch {
	case whence != linux.SEEK_DATA && whence != linux.SEEK_HOLE:
		return seekWithin(f, f.inode.Size, offset, whence)
	case offset < 0 || offset >= f.inode.Size:
		return 0, linux.ENXIO
	case whence == linux.SEEK_DATA:
		return f.inode.SeekData(offset)
	}
	return f.inode.SeekHole(offset)
}

func (regular) ioctl(p *Process, f *File, request, arg uint32) (int64, error) {
	if request != linux.FIONREAD {
		return 0, linux.ENOTTY
	}
	return 0, p.store(arg, int32(min(f.inode.Size-f.offset, math.MaxInt32)))
}

// A generator makes the contents of a file in /proc.
type generator func() []byte

// text is an open file of /proc: what its generator said when it was opened.
type text struct {
	defaults
	contents []byte
}

func (k *Kernel) openText(inode *fs.Inode, contents []byte, flags uint32) (*File, error) {
	if err := k.charge(int64(len(contents))); err != nil {
		return nil, err
	}
	return k.newFile(inode, &text{contents: contents}, flags), nil
}

func (t *text) close(k *Kernel, _ *File) { k.adjust(-int64(len(t.contents))) }

func (t *text) read(_ *Process, f *File, dst *span) error {
	// Programs such as top rewind a file to see it afresh.
	if generate, ok := f.inode.Object.(generator); ok && *dst.offset == 0 {
		fresh := generate()
		dst.p.k.adjust(int64(len(fresh) - len(t.contents)))
		t.contents = fresh
	}
	*dst.offset += int64(dst.give(t.contents[min(*dst.offset, int64(len(t.contents))):]))
	return nil
}

func (t *text) seek(f *File, offset int64, whence int) (int64, error) {
	return seekWithin(f, 0, offset, whence)
}

func (t *text) save(_ *Capture, saved *checkpoint.File) {
	saved.Object = &checkpoint.File_Text{Text: t.contents}
}
