package kernel

import (
	"runtime"

	"dormouse/vm/linux"
)

func sysClone(p *Process, a args) (int64, error) {
	const vfork = linux.CLONE_VM | linux.CLONE_VFORK
	flags := a.u32(0) &^ linux.CSIGNAL
	if flags != 0 && flags != vfork {
		return 0, linux.ENOSYS
	}
	child, err := p.fork(flags == vfork)
	if err != nil {
		return 0, err
	}
	return int64(child.pid), nil
}

func sysExecve(p *Process, a args) (int64, error) {
	if p.onStack {
		return 0, errUnwind
	}
	path, err := p.path(a.u32(0))
	if err != nil {
		return 0, err
	}
	room := p.k.config.Limits.ArgumentBytes
	argv, err := p.strings(a.u32(1), room)
	if err != nil {
		return 0, err
	}
	env, err := p.strings(a.u32(2), room-argumentSize(argv))
	if err != nil {
		return 0, err
	}
	return 0, p.execute(path, argv, env)
}

// strings reads an array of C strings that must fit in some room.
func (p *Process) strings(addr uint32, room int64) (list []string, err error) {
	var text []byte
	for ; addr != 0; addr += 4 {
		pointer := p.buffer(4)
		if err := p.copyIn(addr, pointer); err != nil {
			return nil, err
		}
		if le.Uint32(pointer) == 0 {
			break
		}
		if text, err = p.appendString(text[:0], le.Uint32(pointer), int(room-4), linux.E2BIG); err != nil {
			return nil, err
		}
		list = append(list, string(text))
		room -= argumentSize(list[len(list)-1:])
	}
	return list, nil
}

func sysStart(p *Process, a args) (int64, error) {
	block := p.space.arguments.data
	if p.space.pendingWord = a.u32(0); int64(len(block)) > int64(a.u32(2)) {
		return int64(len(block)), nil
	}
	return int64(len(block)), p.copyOut(a.u32(1), block)
}

func sysExit(p *Process, a args) (int64, error) {
	p.end(linux.Exited(a.int(0)))
	return 0, nil
}

// selection returns the test for the pid argument of wait4 and kill.
func (p *Process) selection(pid int32) func(*Process) bool {
	return func(other *Process) bool {
		return pid == -1 || pid == other.pid || pid == 0 && other.group == p.group || pid < -1 && other.group == -pid
	}
}

func sysWait4(p *Process, a args) (int64, error) {
	const known = linux.WNOHANG | linux.WSTOPPED | linux.WCONTINUED
	child, status, err := p.waitFor(p.selection(int32(a[0])), a.u32(2)&known|linux.WEXITED)
	if child == nil {
		return 0, err
	}
	if err := p.storeIf(a.u32(1), int32(status)); err != nil {
		return 0, err
	}
	return int64(child.pid), p.storeUsage(a.u32(3), child.cpu+child.childrenCPU, 0)
}

func sysWaitid(p *Process, a args) (int64, error) {
	pid, options := int32(a[1]), a.u32(3)
	switch kind := a.int(0); {
	case options&(linux.WEXITED|linux.WSTOPPED|linux.WCONTINUED) == 0:
		return 0, linux.EINVAL
	case kind == linux.P_ALL:
		pid = -1
	case kind == linux.P_PGID && pid >= 0:
		pid = -pid
	case kind != linux.P_PID || pid <= 0:
		return 0, linux.EINVAL
	}
	child, status, err := p.waitFor(p.selection(pid), options)
	if err != nil {
		return 0, err
	}
	var info linux.Siginfo
	if child != nil {
		info, err = child.childInfo(status), p.storeUsage(a.u32(4), child.cpu+child.childrenCPU, 0)
	}
	if err != nil {
		return 0, err
	}
	return 0, p.storeIf(a.u32(2), &info)
}

func (p *Process) storeUsage(addr uint32, cpu, memory int64) error {
	if addr == 0 {
		return nil
	}
	return p.store(addr, &linux.Rusage{User: linux.NewTimeval(cpu), MaxRSS: int32(memory >> 10)})
}

func sysGetrusage(p *Process, a args) (int64, error) {
	const self, children, thread = 0, -1, 1
	switch a.int(0) {
	case self, thread:
		return 0, p.storeUsage(a.u32(1), p.cpuTime(), p.residentSize())
	case children:
		return 0, p.storeUsage(a.u32(1), p.childrenCPU, 0)
	}
	return 0, linux.EINVAL
}

// other returns the process that a pid argument names, where zero is the caller.
func (p *Process) other(pid int) (*Process, error) {
	if pid == 0 {
		return p, nil
	}
	if other := p.k.processes[int32(pid)]; other != nil {
		return other, nil
	}
	return nil, linux.ESRCH
}

func sysGetpid(p *Process, _ args) (int64, error)  { return int64(p.pid), nil }
func sysGetppid(p *Process, _ args) (int64, error) { return int64(p.parentPID()), nil }

func sysGetpgid(p *Process, a args) (int64, error) {
	other, err := p.other(a.int(0))
	if err != nil {
		return 0, err
	}
	return int64(other.group), nil
}

func sysGetsid(p *Process, a args) (int64, error) {
	other, err := p.other(a.int(0))
	if err != nil {
		return 0, err
	}
	return int64(other.session), nil
}

func sysSetpgid(p *Process, a args) (int64, error) {
	target, err := p.other(a.int(0))
	group := int32(a[1])
	switch {
	case group < 0:
		return 0, linux.EINVAL
	case err != nil || target != p && target.parent != p:
		return 0, linux.ESRCH
	case target.session != p.session, target.session == target.pid:
		return 0, linux.EPERM
	case target != p && target.hasExecuted:
		return 0, linux.EACCES
	case group == 0:
		group = target.pid
	}
	if group != target.pid {
		if member := p.k.memberOf(group); member == nil || member.session != p.session {
			return 0, linux.EPERM
		}
	}
	target.group = group
	return 0, nil
}

func sysSetsid(p *Process, _ args) (int64, error) {
	if p.k.memberOf(p.pid) != nil {
		return 0, linux.EPERM
	}
	p.session, p.group, p.terminal = p.pid, p.pid, nil
	return int64(p.pid), nil
}

func sysUmask(p *Process, a args) (int64, error) {
	old := p.umask
	p.umask = a.u32(0) & 0o777
	return int64(old), nil
}

func sysPrlimit64(p *Process, a args) (int64, error) {
	target, err := p.other(a.int(0))
	if err != nil {
		return 0, err
	}
	if a.u32(1) >= linux.RLIM_NLIMITS {
		return 0, linux.EINVAL
	}
	limit := &target.limits[a.u32(1)]
	old, wanted := *limit, *limit
	if a.u32(2) != 0 {
		err = p.load(a.u32(2), &wanted)
	}
	switch {
	case err != nil:
		return 0, err
	case wanted.Soft > wanted.Hard:
		return 0, linux.EINVAL
	case wanted.Hard > old.Hard:
		return 0, linux.EPERM
	}
	*limit = wanted
	return 0, p.storeIf(a.u32(3), &old)
}

func (p *Process) prioritized(a args) (*Process, error) {
	const oneProcess = 0
	if a.int(0) != oneProcess {
		return nil, linux.EINVAL
	}
	return p.other(a.int(1))
}

func sysGetpriority(p *Process, a args) (int64, error) {
	target, err := p.prioritized(a)
	if err != nil {
		return 0, err
	}
	return int64(20 - target.nice), nil
}

func sysSetpriority(p *Process, a args) (int64, error) {
	target, err := p.prioritized(a)
	if err != nil {
		return 0, err
	}
	nice := min(int32(a[2]), 19)
	if nice < target.nice {
		return 0, linux.EACCES
	}
	target.nice = nice
	return 0, nil
}

func sysSchedYield(p *Process, _ args) (int64, error) {
	if p.done == 0 {
		p.done = 1
		p.k.outsideLock(runtime.Gosched)
		return 0, errAgain
	}
	return 0, nil
}
