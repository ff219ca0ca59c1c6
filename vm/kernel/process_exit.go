package kernel

import "dormouse/vm/linux"

// end makes the process exit as soon as it can. The first status stands.
func (p *Process) end(status linux.WaitStatus) {
	if !p.ending {
		p.ending, p.status = true, status
		p.waiter.poke()
	}
}

// exit turns a process whose guest has gone into a zombie.
func (p *Process) exit() {
	k := p.k
	p.zombie, p.stopped, p.report = true, false, 0
	p.alarm.cancel()
	for fd := range p.descriptors {
		_ = p.close(fd) // most are not open
	}
	p.descriptors = nil
	p.chdir(nil)
	p.leaveSpace()
	if p.terminal != nil && p.session == p.pid {
		p.terminal.disown()
	}

	// Groups that were kept from being orphans by this process alone.
	var suspects []int32
	if p.parent != nil && p.parent.anchors(p) {
		suspects = append(suspects, p.group)
	}
	for _, child := range p.children {
		if p.anchors(child) {
			suspects = append(suspects, child.group)
		}
		if child.parent, child.vforkParent = nil, nil; child.zombie {
			child.reap()
		}
	}
	p.children = nil
	for _, group := range suspects {
		if k.hasStopped(group) && k.orphaned(group) {
			k.signalGroup(group, linux.SIGHUP)
			k.signalGroup(group, linux.SIGCONT)
		}
	}

	p.tellParent(p.status)
	if p.parent == nil || p.parent.signals.discardsChildren() {
		p.reap()
	}
	p.job.leave(p)
}

func (p *Process) tellParent(status linux.WaitStatus) {
	if p.parent == nil {
		return
	}
	if p.zombie || p.parent.signals.action(linux.SIGCHLD).Flags&linux.SA_NOCLDSTOP == 0 {
		p.parent.signal(p.childInfo(status))
	}
	p.parent.childEvents.Wake()
}

func (p *Process) childInfo(status linux.WaitStatus) linux.Siginfo {
	info := linux.Siginfo{Signal: linux.SIGCHLD, PID: p.pid, UID: userID}
	info.Code, info.Status = status.Decode()
	return info
}

// reap forgets a zombie.
func (p *Process) reap() {
	delete(p.k.processes, p.pid)
	p.k.adjust(-processOverhead)
	if p.parent != nil {
		p.parent.children = without(p.parent.children, p)
		p.parent.childrenCPU += p.cpu + p.childrenCPU
	}
}

// waitFor returns a child that matches and has news of a kind that the options
// ask for. With WNOHANG it may return none.
func (p *Process) waitFor(matches func(*Process) bool, options uint32) (*Process, linux.WaitStatus, error) {
	found := false
	for _, child := range p.children {
		if !matches(child) {
			continue
		}
		found = true
		kind, status := uint32(linux.WSTOPPED), child.report
		switch {
		case child.zombie:
			kind, status = linux.WEXITED, child.status
		case child.report == 0:
			continue
		case child.report == linux.Continued:
			kind = linux.WCONTINUED
		}
		if options&kind == 0 {
			continue
		}
		if options&linux.WNOWAIT == 0 {
			if child.report = 0; child.zombie {
				child.reap()
			}
		}
		return child, status, nil
	}
	switch {
	case !found:
		return nil, 0, linux.ECHILD
	case options&linux.WNOHANG != 0:
		return nil, 0, nil
	}
	return nil, 0, p.waiter.On(&p.childEvents)
}
