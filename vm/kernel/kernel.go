// Package kernel is the Linux that guests see: processes, signals, descriptors,
// pipes, terminals and the system calls on them.
//
// # Locking
//
// One mutex guards all of a kernel and its filesystem. The host's scheduler and
// its table of programs have locks that may be taken under it, never the other
// way round. Nothing is loaded, hashed or compiled under it. Outside code runs
// under it through [Kernel.Do], and unless a method says otherwise that is the
// only place to call it from.
//
// # Waiting
//
// Nothing waits in the middle of an operation. One that cannot finish says what
// it is waiting for, returns errBlocked and is run again from its start; what it
// has already achieved is plain data in the process. So a process is never more
// than its memory, its saved stack and that data, and can be written down at any
// time. See wait.go and run.go.
package kernel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"dormouse/proto/api"
	"dormouse/vm/blob"
	"dormouse/vm/fs"
	"dormouse/vm/image"
	"dormouse/vm/network"
)

// The VM's one user.
const (
	userID   = 1000
	userName = "user"
)

// ErrStopped is what Do returns once the kernel has stopped.
var ErrStopped = errors.New("the VM has stopped")

// Config describes a kernel.
type Config struct {
	Hostname string
	// Limits has every field set.
	Limits *api.Limits
	// Blobs holds whatever the kernel's checkpoints refer to.
	Blobs blob.Source
	// Changed is called, under the lock, at the first change after a capture.
	Changed func()
	// Commit asks, under the lock, for a capture and a commit at once. It is nil
	// if the VM lives in memory alone.
	Commit func()
	// Evictable promises that it is put to sleep if it is idle when memory is short.
	Evictable bool
	// Network carries requests to AllowedHosts. It may be nil.
	Network      network.Transport
	AllowedHosts []string
}

// A Kernel is one VM.
type Kernel struct {
	// Files is the VM's filesystem. Call Touch after changing it.
	Files *fs.FS

	host      *Host
	config    Config
	blobs     *blob.Cache
	share     share
	compiling chan struct{} // held while one of its own executables is read and compiled

	ctx        context.Context // ends when the kernel stops, with the cause
	cancel     context.CancelCauseFunc
	goroutines sync.WaitGroup

	mu      sync.Mutex
	stopped bool
	frozen  bool
	thawed  Queue

	clockBase  int64
	clockStart time.Time
	caughtUp   atomic.Int64
	bootTime   int64

	processes map[int32]*Process
	lastPID   int32
	caller    *Process // whose call is being served, for /proc/self
	awake     int      // processes that are not waiting for an event
	idleSince int64

	memory int64 // charged against the limit
	held   int64 // reported to the host: that, and the files in memory

	dev           *devFolder
	anonymous     fs.Volume
	lastAnonymous uint64
	terminals     map[uint32]*Terminal
	locks         map[*fs.Inode][]fileLock
	lockCount     int
	unlocked      Queue
	exchanges     map[*exchange]bool           // those in flight
	foreign       map[blob.Hash]*image.Package // from other images, for restored processes

	durability
}

func newKernel(host *Host, config Config, notBefore int64) *Kernel {
	k := &Kernel{
		host:       host,
		config:     config,
		blobs:      host.spare.NewCache(blob.Sources{host.image, config.Blobs}, ownCache),
		compiling:  make(chan struct{}, 1),
		clockStart: time.Now(),
		processes:  map[int32]*Process{},
		lastPID:    initPID,
		terminals:  map[uint32]*Terminal{},
		locks:      map[*fs.Inode][]fileLock{},
		exchanges:  map[*exchange]bool{},
		foreign:    map[blob.Hash]*image.Package{},
	}
	k.ctx, k.cancel = context.WithCancelCause(context.Background())
	// A VM that moves to a node with a slower clock must not see time go back.
	k.clockBase = max(k.clockStart.UnixNano(), notBefore)
	k.bootTime, k.idleSince = k.clockBase, k.clockBase
	k.dev = newDevFolder(k)
	k.anonymous = fs.Volume{Device: 12, Time: k.clockBase}
	return k
}

// Limits returns the limits in force.
func (k *Kernel) Limits() *api.Limits { return k.config.Limits }

// SetLimits replaces them. What is already in use stays.
func (k *Kernel) SetLimits(limits *api.Limits) {
	k.config.Limits = limits
	k.Files.Limit = fileLimit(limits)
}

func fileLimit(limits *api.Limits) fs.Usage {
	return fs.Usage{Bytes: limits.FileBytes, Inodes: limits.Inodes}
}

// Usage returns what the VM uses, shells aside.
func (k *Kernel) Usage() *api.Usage {
	files := k.Files.Used()
	usage := &api.Usage{MemoryBytes: k.memory, FileBytes: files.Bytes, Inodes: files.Inodes, Processes: int64(len(k.processes))}
	for _, p := range k.processes {
		usage.Descriptors = max(usage.Descriptors, p.descriptorCount)
	}
	return usage
}

// Activity returns since when no process has run, and when one next will if
// nothing disturbs it. While one is running, or a request is in flight, the first
// is zero and the second is now; if none ever will, the second is zero.
func (k *Kernel) Activity() (idleSince, wakeAt int64) {
	if k.awake > 0 || len(k.exchanges) > 0 {
		return 0, k.Now()
	}
	for _, p := range k.processes {
		wakeAt = Earliest(wakeAt, p.alarm.due)
		switch {
		case p.zombie:
		case len(p.waiter.wake) > 0 || !p.resting:
			return 0, k.Now()
		case !p.stopped:
			wakeAt = Earliest(wakeAt, p.waiter.until)
		}
	}
	if wakeAt == math.MaxInt64 {
		wakeAt = 0
	}
	return k.idleSince, wakeAt
}

// Do runs f under the lock, again and again for as long as it returns the result
// of [Waiter.On] or finds a blob missing. Call it from outside the lock.
func (k *Kernel) Do(ctx context.Context, f func(*Waiter) error) error {
	return k.do(ctx, false, f)
}

// Inspect is Do for a function that neither waits nor changes what a checkpoint
// holds. It runs even if the kernel is frozen or has stopped.
func (k *Kernel) Inspect(f func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	defer k.contain(nil)
	f()
}

func (k *Kernel) do(ctx context.Context, evenFrozen bool, f func(*Waiter) error) (err error) {
	w := &Waiter{k: k}
	k.mu.Lock()
	defer k.mu.Unlock()
	defer k.contain(func() { err = ErrStopped })
	defer w.finish()
	k.catchUp()
	for !k.stopped {
		if k.caller = nil; k.frozen && !evenFrozen {
			err = w.On(&k.thawed)
		} else if err = w.load(f(w)); !isWaiting(err) {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if !errors.Is(err, errAgain) {
			w.sleep(ctx.Done())
		} else {
			k.outsideLock(func() {})
		}
	}
	return ErrStopped
}

// outsideLock lets go of the lock while f runs. Anything may change meanwhile.
func (k *Kernel) outsideLock(f func()) {
	k.mu.Unlock()
	defer k.mu.Lock()
	f()
}

// contain is deferred under the lock, so that a bug ends only the VM that met it.
func (k *Kernel) contain(then func()) {
	if r := recover(); r != nil {
		k.stop(fmt.Errorf("kernel panic: %v\n%s", r, debug.Stack()))
		if then != nil {
			then()
		}
	}
}

// Contain is contain for work outside the lock. Every goroutine that works for
// one VM defers it. After a panic the error, if there is one to set, is ErrStopped.
func (k *Kernel) Contain(err *error) {
	if r := recover(); r != nil {
		k.Inspect(func() { panic(r) })
		if err != nil {
			*err = ErrStopped
		}
	}
}

func (k *Kernel) stop(cause error) {
	if k.stopped {
		return
	}
	k.stopped = true
	k.cancel(cause)
	k.host.memory.Add(-k.held)
	k.blobs.Close()
	k.host.evictable.Delete(k)
	for _, p := range k.processes {
		p.alarm.cancel()
	}
}

// Stop ends every process where it stands, and returns once their memory is
// free. Call it from outside the lock.
func (k *Kernel) Stop(cause error) {
	k.Inspect(func() { k.stop(cause) })
	k.goroutines.Wait()
}

// Context ends when the kernel stops. Its cause is ErrStopped unless something
// went wrong. It needs no lock.
func (k *Kernel) Context() context.Context { return k.ctx }
