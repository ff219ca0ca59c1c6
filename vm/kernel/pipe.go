package kernel

import (
	"dormouse/proto/checkpoint"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

const pipeCapacity = 64 << 10

// A Pipe joins writers to readers. The host may be one of either.
type Pipe struct {
	Log Log
	// Changed is woken when it is read, written, opened or closed.
	Changed Queue
	// Room, on a pipe that the host drains, says how much more it may take, and
	// whether more than that is dropped or has to wait. With none, all is
	// dropped. It is not saved.
	Room func() (bytes int64, drop bool)
	// Dropped is set once something has been.
	Dropped bool

	k                        *Kernel
	inode                    *fs.Inode
	fifo                     bool
	readers, writers         int
	readerOpens, writerOpens uint64
	drained, fed             bool // by the host
	charged                  int64
}

func (k *Kernel) newPipe(inode *fs.Inode) *Pipe {
	pipe := &Pipe{k: k, inode: inode, fifo: inode != nil}
	if inode == nil {
		k.lastAnonymous++
		pipe.inode = k.anonymous.Anonymous(k.lastAnonymous, linux.S_IFIFO|0o600)
	}
	pipe.inode.Object = pipe
	pipe.recharge()
	return pipe
}

// recharge counts a pipe as full from the start, so that writing never fails
// for want of memory. Only one that the host drains can hold more.
func (pipe *Pipe) recharge() {
	size := max(pipeCapacity, pipe.Log.Len())
	if pipe.inode.Object != pipe {
		size = 0
	}
	if size != pipe.charged {
		pipe.k.adjust(size - pipe.charged)
		pipe.charged = size
	}
}

// NewInput returns a pipe that the host writes, with Feed, until Close.
func (k *Kernel) NewInput() *Pipe {
	pipe := k.newPipe(nil)
	pipe.fed, pipe.writers, pipe.writerOpens = true, 1, 1
	return pipe
}

// NewOutput returns a pipe whose Log the host reads and trims, until Close.
func (k *Kernel) NewOutput() *Pipe {
	pipe := k.newPipe(nil)
	pipe.drained, pipe.readers = true, 1
	return pipe
}

// Full reports whether Feed should wait.
func (pipe *Pipe) Full() bool { return pipe.readers > 0 && pipe.Log.Len() >= pipeCapacity }

// Feed adds input, however much. If nobody can read it, it is dropped.
func (pipe *Pipe) Feed(b []byte) {
	if pipe.fed && pipe.readers > 0 {
		pipe.Log.Append(b)
		pipe.changed()
		pipe.k.Touch()
	}
}

// Trim lets go of output before an offset, and lets writers see if there is Room.
func (pipe *Pipe) Trim(offset uint64) {
	pipe.Log.Trim(offset)
	pipe.changed()
}

// Open reports whether any process can still write to it.
func (pipe *Pipe) Open() bool { return pipe.writers > 0 }

// Close ends the host's part. A pipe that it fed reaches its end. One that it
// drained drops what comes later, so that a process left in the background is
// not killed by SIGPIPE.
func (pipe *Pipe) Close() {
	if pipe.fed {
		pipe.fed = false
		pipe.writers--
	} else if pipe.drained {
		pipe.Room, pipe.readers = nil, 0
		pipe.Log.Trim(pipe.Log.End())
	}
	pipe.changed()
	pipe.k.Touch()
}

func (pipe *Pipe) changed() {
	if pipe.readers == 0 && pipe.writers == 0 && pipe.inode.Object == pipe {
		pipe.inode.Object = nil
		pipe.Log.Trim(pipe.Log.End())
	}
	pipe.recharge()
	pipe.Changed.Wake()
}

func (k *Kernel) openFIFO(inode *fs.Inode, flags uint32) (*File, error) {
	pipe, _ := inode.Object.(*Pipe)
	switch {
	case flags&linux.O_ACCMODE == linux.O_ACCMODE:
		return nil, linux.EINVAL
	case flags&(linux.O_ACCMODE|linux.O_NONBLOCK) == linux.O_WRONLY|linux.O_NONBLOCK && (pipe == nil || pipe.readers == 0):
		return nil, linux.ENXIO
	case pipe == nil && k.afford(pipeCapacity) != nil:
		return nil, linux.ENOMEM
	case pipe == nil:
		pipe = k.newPipe(inode)
	case pipe.drained && canRead(flags):
		return nil, linux.EACCES
	}
	if pipe.fifo {
		k.Affect() // it may reach a process that outlives this command
	}
	return pipe.open(flags), nil
}

func (pipe *Pipe) open(flags uint32) *File {
	if canRead(flags) {
		pipe.readers++
		pipe.readerOpens++
	}
	if canWrite(flags) {
		pipe.writers++
		pipe.writerOpens++
	}
	pipe.Changed.Wake()
	return pipe.k.newFile(pipe.inode, pipeEnd{Pipe: pipe}, flags)
}

type pipeEnd struct {
	defaults
	*Pipe
}

// peers returns how often the other end has been opened, and how many have it open.
func (end pipeEnd) peers(f *File) (opens uint64, open int) {
	if f.readable() {
		return end.writerOpens, end.writers
	}
	return end.readerOpens, end.readers
}

func (end pipeEnd) close(_ *Kernel, f *File) {
	if f.readable() {
		end.readers--
	}
	if f.writable() {
		end.writers--
	}
	end.changed()
}

func (end pipeEnd) read(p *Process, _ *File, dst *span) error {
	if end.Log.Len() == 0 && end.writers > 0 && dst.left > 0 {
		return p.waiter.On(&end.Changed)
	}
	end.Log.drain(dst)
	end.changed()
	return nil
}

func (end pipeEnd) room() (bytes int64, drop bool) {
	switch {
	case !end.drained:
		return pipeCapacity - end.Log.Len(), false
	case end.Room == nil:
		return 0, true
	}
	return end.Room()
}

func (end pipeEnd) write(p *Process, _ *File, src *span) error {
	if src.left == 0 {
		return nil
	}
	if end.readers == 0 && !end.drained {
		p.raise(linux.SIGPIPE)
		return linux.EPIPE
	}
	room, drop := end.room()
	// A write of up to PIPE_BUF bytes is never split.
	if room > 0 && (drop || room >= src.left || src.done+src.left > linux.PIPE_BUF) {
		end.Log.fill(src, room)
		end.changed()
	}
	if drop && src.left > 0 {
		end.Dropped = true
		src.discard(src.left)
	}
	if src.left > 0 {
		return p.waiter.On(&end.Changed)
	}
	return nil
}

func (end pipeEnd) poll(w *Waiter, f *File) (events uint16) {
	w.watch(&end.Changed)
	if f.readable() && end.Log.Len() > 0 {
		events |= linux.POLLIN
	}
	if f.readable() && end.writers == 0 && end.writerOpens > 0 {
		events |= linux.POLLHUP
	}
	if room, drop := end.room(); f.writable() && (drop || room >= linux.PIPE_BUF) {
		events |= linux.POLLOUT
	}
	if f.writable() && end.readers == 0 && !end.drained {
		events |= linux.POLLERR
	}
	return events
}

func (end pipeEnd) ioctl(p *Process, _ *File, request, arg uint32) (int64, error) {
	if request != linux.FIONREAD {
		return 0, linux.ENOTTY
	}
	return 0, p.store(arg, int32(end.Log.Len()))
}

func (end pipeEnd) save(c *Capture, saved *checkpoint.File) {
	saved.Object = &checkpoint.File_Pipe{Pipe: c.Pipe(end.Pipe)}
}
