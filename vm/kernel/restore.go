package kernel

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
	"dormouse/vm/tty"
)

// Restored is a kernel that has been read from a checkpoint, and has not started.
// Until it does, it needs no lock.
//
// A checkpoint may be forged. Counts are worked out and not read, and whatever
// could make the kernel loop, or reach outside the VM, is checked.
type Restored struct {
	*Kernel

	ctx   context.Context
	links blob.Links
	err   error // the first, after which every step does nothing much

	inodes    []*fs.Inode
	pipes     []*Pipe
	terminals []*Terminal
	jobs      []*Job
	files     []*File
	arguments map[uint32]*startBlock
	lenders   map[*Process]bool // of their space, to a vfork child
	logged    int64             // terminals' output, which the VM is not charged for
}

// ErrTooNew reports a checkpoint that a later release wrote.
var ErrTooNew = errors.New("the VM was saved by a newer Dormouse")

// Restore reads the kernel of a Capture. Files and memory load as they are used.
// Check Err, and then either Start or Stop it.
func Restore(ctx context.Context, host *Host, config Config, saved *checkpoint.Kernel, links blob.Links) *Restored {
	k := newKernel(host, config, saved.GetTime())
	r := &Restored{Kernel: k, ctx: ctx, links: links, arguments: map[uint32]*startBlock{}, lenders: map[*Process]bool{}}
	if version := saved.GetAbiVersion(); version > abiVersion {
		r.Fail(fmt.Errorf("%w: its programs use guest ABI %d, and this release runs %d", ErrTooNew, version, abiVersion))
	}
	if !r.check(saved != nil && saved.Time < maxTime && saved.BootTime >= 0 && saved.BootTime <= saved.Time, "the clock is wrong") {
		return r
	}
	k.bootTime, k.lastAnonymous = saved.BootTime, saved.LastAnonymousInode
	k.lastPID, k.captures = min(max(saved.LastPid, initPID), maxPID), saved.Captures%(1<<62)
	k.Files, r.err = fs.Restore(saved.Filesystem, links, k.Now, fileLimit(config.Limits))
	r.load(k.Files.Settle)
	r.load(k.mount)
	// /proc and /dev/pts must have their entries before names in them are looked up.
	each(r, saved.Processes, r.addProcess)
	each(r, saved.Terminals, r.addTerminal)
	each(r, saved.Inodes, r.addInode)
	each(r, saved.Pipes, r.addPipe)
	each(r, saved.Jobs, r.addJob)
	each(r, saved.Files, r.addFile)
	each(r, saved.Processes, r.connect)
	each(r, saved.Locks, r.addLock)
	r.check(r.err != nil || r.descendFromInit(), "processes are their own ancestors")
	r.load(k.Files.Sweep)
	k.durable, k.durableEffects = k.captures, k.allEffects()
	return r
}

// maxTime is in the year 2200, well before the clock would overflow.
const maxTime = 230 * 365 * 24 * int64(time.Hour)

// Start lets the processes carry on.
func (r *Restored) Start() {
	r.Inspect(func() {
		r.publish()
		for _, p := range r.processes {
			if !p.zombie {
				p.setAlarm(p.alarm.due, p.alarm.interval)
				p.start()
			}
		}
	})
}

// VerifyFiles reads all of the filesystem's metadata, and checks that it adds up.
func (r *Restored) VerifyFiles() error {
	return r.Files.Verify(func(ref *blob.Ref) error {
		_, err := r.blobs.Load(r.ctx, ref)
		return err
	})
}

// Pipe returns what Capture.Pipe recorded. If the host was draining it, it is again.
func (r *Restored) Pipe(position uint32) *Pipe {
	pipe := at(r, r.pipes, position)
	if pipe != nil && pipe.drained {
		pipe.readers = 1
	}
	return pipe
}

// Terminal returns what Capture.Terminal recorded.
func (r *Restored) Terminal(position uint32) *Terminal { return at(r, r.terminals, position) }

// Job returns what Capture.Job recorded.
func (r *Restored) Job(position uint32) *Job { return at(r, r.jobs, position) }

// Err returns what has been found wrong, such as a position that holds nothing.
func (r *Restored) Err() error { return r.err }

func each[T any](r *Restored, saved []T, restore func(T)) {
	for i := 0; i < len(saved) && r.err == nil; i++ {
		restore(saved[i])
	}
}

func at[T any](r *Restored, list []*T, position uint32) *T {
	if !r.check(position > 0 && int64(position) <= int64(len(list)) && list[position-1] != nil, "something refers to nothing") {
		return nil
	}
	return list[position-1]
}

// check reports whether all is still well.
func (r *Restored) check(ok bool, otherwise string) bool {
	if !ok && r.err == nil {
		r.err = fmt.Errorf("%w: in the kernel's state, %s", blob.ErrCorrupt, otherwise)
	}
	return r.err == nil
}

// Fail records an error, unless it is nil or comes after another.
func (r *Restored) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// load runs f, and fetches the blobs that it finds missing.
func (r *Restored) load(f func() error) {
	for r.err == nil {
		err := f()
		missing, ok := errors.AsType[*blob.Missing](err)
		if errors.Is(err, linux.EIO) {
			r.check(false, "an inode is missing")
		} else if !ok {
			r.err = err
			return
		} else {
			_, r.err = r.blobs.Load(r.ctx, missing.Ref)
		}
	}
}

func (r *Restored) read(link uint32) (*blob.Ref, []byte, error) {
	ref, err := r.links.At(link)
	if err != nil {
		return nil, nil, err
	}
	body, err := r.blobs.Read(r.ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	return ref, body.Payload, nil
}

func (r *Restored) log(saved *checkpoint.Log, limit int64) Log {
	l, err := restoreLog(saved, limit, r.read)
	r.Fail(err)
	return l
}

func (r *Restored) checkMemory() {
	r.check(r.memory+r.logged <= r.restorable(), "more memory is in use than the limit memory_bytes allows")
}

func (r *Restored) addInode(saved *checkpoint.InodeName) {
	var n, dir *fs.Inode
	switch {
	case saved.PackageLink != 0:
		n = r.packageRoot(saved.PackageLink)
	case saved.Parent == 0 && string(saved.Name) == "/":
		n = r.Files.Root
	case r.check(int64(saved.Parent) <= int64(len(r.inodes)), "an inode comes before its parent") && saved.Parent != 0:
		if dir = r.inodes[saved.Parent-1]; dir != nil && dir.IsDir() {
			r.load(func() (err error) {
				n, err = r.Files.Lookup(dir, string(saved.Name))
				return err
			})
		}
	}
	if saved.Number != 0 && (n == nil || n.Number != saved.Number || !n.Volume().Writable()) {
		// It has lost that name. If it is only on the way to another, it may be gone.
		r.load(func() (err error) {
			if n, err = r.Files.Inode(saved.Number); errors.Is(err, linux.EIO) {
				return nil
			}
			return err
		})
		if n != nil && dir != nil {
			n.WasAt(dir, string(saved.Name))
		}
	}
	r.inodes = append(r.inodes, n)
}

func (r *Restored) packageRoot(link uint32) *fs.Inode {
	const maxForeign = 100
	ref, err := r.links.At(link)
	if r.Fail(err); !r.check(len(r.foreign) < maxForeign, "there are too many packages") {
		return nil
	}
	pkg, err := r.host.image.Package(r.ctx, ref.Hash(), r.config.Blobs, r.Files)
	if r.Fail(err); err != nil {
		return nil
	}
	if !r.host.image.Holds(pkg.Hash) {
		r.foreign[pkg.Hash] = pkg
	}
	return pkg.Root
}

// inode returns one that was recorded. What has gone from /proc, or from a new
// image, is as if it had been removed.
func (r *Restored) inode(position uint32, mode uint32) *fs.Inode {
	if r.check(position > 0 && int64(position) <= int64(len(r.inodes)), "an inode is missing") && r.inodes[position-1] != nil {
		return r.inodes[position-1]
	}
	gone := r.anonymous.Anonymous(0, mode)
	gone.Names = 0
	return gone
}

func (r *Restored) addTerminal(saved *checkpoint.Terminal) {
	discipline, err := tty.Restore(saved.Discipline)
	r.Fail(err)
	t := r.newTerminal(saved.Index, discipline)
	t.Output, t.typed, t.Modes = r.log(saved.Output, 2*Scrollback), r.log(saved.Typed, 2*Scrollback), tty.RestoreModes(saved.Modes)
	t.session, t.foreground, t.missed = saved.Session, saved.Foreground, linux.Signal(saved.MissedSignal)
	r.check(t.missed == 0 || t.missed.Valid(), "a signal is unknown")
	t.hosted, t.hungUp, t.locked, t.opened = saved.Hosted, saved.HungUp, saved.Locked, saved.Opened
	if !t.hungUp && r.check(r.Kernel.terminals[t.index] == nil, "two terminals have one number") {
		t.register()
	}
	r.terminals = append(r.terminals, t)
	r.logged += t.Output.Len() + t.typed.Len()
	r.checkMemory()
}

func (r *Restored) addPipe(saved *checkpoint.Pipe) {
	var fifo *fs.Inode
	if saved.Fifo != 0 {
		fifo = r.inode(saved.Fifo, linux.S_IFIFO)
		if !r.check(fifo.Type() == linux.S_IFIFO && fifo.Object == nil, "a FIFO is something else") {
			return
		}
	}
	pipe := r.newPipe(fifo)
	pipe.Log, pipe.Dropped = r.log(saved.Contents, r.config.Limits.MemoryBytes+pipeCapacity), saved.Dropped
	pipe.readerOpens, pipe.writerOpens, pipe.drained, pipe.fed = saved.ReaderOpens, saved.WriterOpens, saved.Drained, saved.Fed
	if fifo == nil {
		pipe.inode.Number = saved.Number
	}
	if pipe.fed {
		pipe.writers++
	}
	pipe.recharge()
	r.pipes = append(r.pipes, pipe)
	r.checkMemory()
}

func (r *Restored) addJob(saved *checkpoint.Job) {
	r.jobs = append(r.jobs, &Job{k: r.Kernel, leader: saved.Leader, status: (*linux.WaitStatus)(saved.End)})
}

func (r *Restored) addFile(saved *checkpoint.File) {
	f := r.reopen(saved)
	if r.check(f != nil && saved.Offset >= 0, "an open file is malformed") {
		f.offset, f.preopen = saved.Offset, saved.Preopen
		r.files = append(r.files, f)
		r.checkMemory()
	}
}

func (r *Restored) reopen(saved *checkpoint.File) *File {
	flags := saved.Flags
	switch object := saved.Object.(type) {
	case *checkpoint.File_Pipe:
		if pipe := at(r, r.pipes, object.Pipe); pipe != nil {
			// Opening counts, but this one has been counted before.
			defer func(readers, writers uint64) { pipe.readerOpens, pipe.writerOpens = readers, writers }(pipe.readerOpens, pipe.writerOpens)
			return pipe.open(flags)
		}
	case *checkpoint.File_Terminal:
		if t := r.Terminal(object.Terminal); t != nil {
			return t.open(flags)
		}
	case *checkpoint.File_TerminalMaster:
		if t := r.Terminal(object.TerminalMaster); t != nil && !t.hosted {
			return r.newFile(r.dev.Lookup("ptmx"), master{Terminal: t}, flags)
		}
	case *checkpoint.File_Exchange:
		return r.exchange(object.Exchange, flags)
	case *checkpoint.File_Text:
		r.adjust(int64(len(object.Text)))
		return r.newFile(r.inode(saved.Inode, linux.S_IFREG), &text{contents: object.Text}, flags)
	case nil:
		switch inode := r.inode(saved.Inode, linux.S_IFDIR); {
		case flags&linux.O_PATH != 0:
			return r.newFile(inode, defaults{}, flags)
		case inode.IsDir():
			return r.newFile(inode, &directory{cursor: string(saved.Cursor), skip: saved.Skip}, flags)
		case inode.IsRegular() && (inode.Volume().Writable() || !canWrite(flags)):
			return r.openRegular(inode, flags)
		case inode.Type() == linux.S_IFCHR:
			return r.newFile(inode, memoryDevice{number: inode.Device}, flags)
		}
	}
	return nil
}

func (r *Restored) addLock(saved *checkpoint.Lock) {
	l := fileLock{lockOwner{pid: saved.Pid}, saved.Flock, saved.Exclusive, saved.Start, saved.End}
	inode := r.inode(saved.Inode, linux.S_IFREG)
	if saved.File != 0 {
		if l.owner.file = at(r, r.files, saved.File); l.owner.file != nil {
			inode = l.owner.file.inode
		}
	}
	r.setLocks(inode, append(r.locks[inode], l))
	r.check(r.lockCount <= maxLocks, "there are too many locks")
}
