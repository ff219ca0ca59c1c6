package kernel

// anchors reports whether p, as a parent, keeps a child's group from being orphaned.
func (p *Process) anchors(child *Process) bool {
	return p.group != child.group && p.session == child.session
}

// orphaned reports whether no shell is left that could resume a group.
func (k *Kernel) orphaned(group int32) bool {
	for _, p := range k.processes {
		if p.group == group && !p.zombie && p.parent != nil && p.parent.anchors(p) {
			return false
		}
	}
	return true
}

func (k *Kernel) hasStopped(group int32) bool {
	for _, p := range k.processes {
		if p.group == group && p.stopped {
			return true
		}
	}
	return false
}

// memberOf returns some process in a group, or nil.
func (k *Kernel) memberOf(group int32) *Process {
	if p := k.processes[group]; p != nil && p.group == group {
		return p
	}
	for _, p := range k.processes {
		if p.group == group {
			return p
		}
	}
	return nil
}
