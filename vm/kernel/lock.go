package kernel

import (
	"math"
	"slices"

	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// maxLocks bounds the ranges that a VM may have locked.
const maxLocks = 10_000

// A lockOwner is a process, for the locks of POSIX, or an open file description.
type lockOwner struct {
	pid  int32
	file *File
}

// A fileLock covers the bytes from start up to end. Those of flock cover all,
// and never meet those of fcntl.
type fileLock struct {
	owner      lockOwner
	flock      bool
	exclusive  bool
	start, end int64
}

func (l fileLock) overlaps(other fileLock) bool {
	return l.flock == other.flock && l.start < other.end && other.start < l.end
}

// conflict returns a lock that keeps another from being taken.
func (k *Kernel) conflict(inode *fs.Inode, wanted fileLock) (fileLock, bool) {
	for _, held := range k.locks[inode] {
		if held.owner != wanted.owner && held.overlaps(wanted) && (held.exclusive || wanted.exclusive) {
			return held, true
		}
	}
	return fileLock{}, false
}

func (k *Kernel) setLocks(inode *fs.Inode, locks []fileLock) {
	k.lockCount += len(locks) - len(k.locks[inode])
	if k.locks[inode] = locks; len(locks) == 0 {
		delete(k.locks, inode)
	}
	k.unlocked.Wake()
}

func (k *Kernel) dropLocks(inode *fs.Inode, owner lockOwner) {
	if k.lockCount > 0 && len(k.locks[inode]) > 0 {
		k.setLocks(inode, slices.DeleteFunc(slices.Clone(k.locks[inode]), func(l fileLock) bool { return l.owner == owner }))
	}
}

// lock takes a range, or with unlock gives it up.
func (p *Process) lock(inode *fs.Inode, wanted fileLock, unlock, wait bool) error {
	k := p.k
	if _, blocked := k.conflict(inode, wanted); blocked && !unlock {
		if !wait {
			return linux.EAGAIN
		}
		// Two that both upgrade would wait for each other, so Linux drops the old one first.
		if wanted.flock && slices.ContainsFunc(k.locks[inode], func(l fileLock) bool { return l.flock && l.owner == wanted.owner }) {
			_ = p.lock(inode, wanted, true, false) // unlocking all of a file cannot fail
		}
		return p.waiter.On(&k.unlocked)
	}
	var locks []fileLock
	for _, held := range k.locks[inode] {
		if held.owner != wanted.owner || !held.overlaps(wanted) {
			locks = append(locks, held)
			continue
		}
		before, after := held, held
		before.end, after.start = wanted.start, wanted.end
		for _, rest := range []fileLock{before, after} {
			if rest.start < rest.end {
				locks = append(locks, rest)
			}
		}
	}
	if !unlock {
		locks = append(locks, wanted)
	}
	if k.lockCount+len(locks)-len(k.locks[inode]) > maxLocks {
		return linux.ENOLCK
	}
	k.setLocks(inode, locks)
	return nil
}

func sysFlock(p *Process, a args) (int64, error) {
	f, err := p.file(a.int(0))
	if err != nil {
		return 0, err
	}
	kind := a.u32(1) &^ linux.LOCK_NB
	if kind != linux.LOCK_SH && kind != linux.LOCK_EX && kind != linux.LOCK_UN {
		return 0, linux.EINVAL
	}
	wanted := fileLock{owner: lockOwner{file: f}, flock: true, exclusive: kind == linux.LOCK_EX, end: math.MaxInt64}
	return 0, p.lock(f.inode, wanted, kind == linux.LOCK_UN, a.u32(1)&linux.LOCK_NB == 0)
}

// recordLock serves F_GETLK, F_SETLK and F_SETLKW.
func (p *Process) recordLock(f *File, owner lockOwner, command int, addr uint32) error {
	var request linux.Flock
	if err := p.load(addr, &request); err != nil {
		return err
	}
	start, err := seekWithin(f, f.inode.Size, request.Start, int(request.Whence))
	if err != nil {
		return err
	}
	wanted := fileLock{owner: owner, exclusive: request.Type == linux.F_WRLCK, start: start, end: math.MaxInt64}
	if request.Len > 0 {
		wanted.end = start + min(request.Len, math.MaxInt64-start)
	} else if request.Len < 0 {
		wanted.start, wanted.end = start+request.Len, start
	}
	switch {
	case wanted.start < 0, request.Type < 0, request.Type > linux.F_UNLCK:
		return linux.EINVAL
	case command == linux.F_GETLK:
		request.Type = linux.F_UNLCK
		if held, found := p.k.conflict(f.inode, wanted); found {
			request = held.describe()
		}
		return p.store(addr, &request)
	case request.Type == linux.F_RDLCK && !f.readable(), request.Type == linux.F_WRLCK && !f.writable():
		return linux.EBADF
	}
	return p.lock(f.inode, wanted, request.Type == linux.F_UNLCK, command == linux.F_SETLKW)
}

func (l fileLock) describe() linux.Flock {
	described := linux.Flock{Type: linux.F_RDLCK, Start: l.start, PID: l.owner.pid}
	if l.exclusive {
		described.Type = linux.F_WRLCK
	}
	if l.end != math.MaxInt64 {
		described.Len = l.end - l.start
	}
	if l.owner.file != nil {
		described.PID = -1
	}
	return described
}
