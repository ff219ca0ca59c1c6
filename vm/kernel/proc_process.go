package kernel

import (
	"fmt"

	"dormouse/vm/fs"
	"dormouse/vm/linux"
	"dormouse/vm/wasm"
)

// pageSize is the unit of /proc's memory figures, and what libc says it is.
const pageSize = 4096

// procDir is /proc/PID, or without tasks the one thread's folder in it. A guest
// can hold it open after the process has gone, so everything is looked up late.
func (p *Process) procDir(withTasks bool) procEntry {
	entries := map[string]procEntry{
		"cmdline": procFile(func() []byte { argv, _ := p.startLists(); return argv }),
		"environ": procFile(func() []byte { _, env := p.startLists(); return env }),
		"comm":    procFile(func() []byte { return []byte(p.name + "\n") }),
		"mounts":  procText(mounts),
		"stat":    procFile(p.procStat),
		"status":  procFile(p.procStatus),
		"statm": procFile(func() []byte {
			return fmt.Appendf(nil, "%d %d 0 0 0 %[2]d 0\n", p.virtualSize()/pageSize, p.residentSize()/pageSize)
		}),
		"root": procLink("/", nil),
		"cwd":  lateJump(func() *fs.Inode { return p.cwd }),
		"exe": lateJump(func() *fs.Inode {
			if p.space == nil {
				return nil
			}
			return p.space.executable
		}),
		"fd": procDir(procFolder{numbers: p.openDescriptors, numbered: func(fd int) procEntry {
			if f, err := p.anyFile(fd); err == nil {
				return procJump(f.inode)
			}
			return nil
		}}),
	}
	if withTasks {
		entries["task"] = procDir(procFolder{
			numbers: func() []int { return []int{int(p.pid)} },
			numbered: func(tid int) procEntry {
				if tid != int(p.pid) {
					return nil
				}
				return p.procDir(false)
			},
		})
	}
	return procDir(procFolder{entries: entries})
}

func lateJump(target func() *fs.Inode) procEntry {
	return func(dir *fs.Inode, name string) *fs.Inode {
		if to := target(); to != nil {
			return procJump(to)(dir, name)
		}
		return nil
	}
}

func (p *Process) openDescriptors() (fds []int) {
	for fd, d := range p.descriptors {
		if d.file != nil {
			fds = append(fds, fd)
		}
	}
	return fds
}

func (p *Process) startLists() (argv, env []byte) {
	if p.space == nil {
		return nil, nil
	}
	return p.space.arguments.lists()
}

func (p *Process) virtualSize() int64 {
	if p.space == nil {
		return 0
	}
	return int64(p.space.pages) * wasm.PageSize
}

func (p *Process) residentSize() int64 {
	if p.space == nil {
		return 0
	}
	return p.space.charged
}

func (p *Process) state() string {
	switch {
	case p.zombie:
		return "Z (zombie)"
	case p.stopped:
		return "T (stopped)"
	case p.resting:
		return "S (sleeping)"
	}
	return "R (running)"
}

func (s *signals) ignored() (set linux.SignalSet) {
	for i, action := range s.actions {
		if action.Handler == linux.SIG_IGN {
			set |= 1 << i
		}
	}
	return set
}

// procStat has the 52 fields of proc_pid_stat(5).
func (p *Process) procStat() []byte {
	device, foreground := uint32(0), int32(-1)
	if t := p.terminal; t != nil {
		device, foreground = t.inode.Device, t.foreground
	}
	s := &p.signals
	return fmt.Appendf(nil, "%d (%s) %c %d %d %d %d %d 0 0 0 0 0 %d 0 %d 0 %d %d 1 0 %d %d %d %d 0 0 0 0 0 %d %d %d %d 0 0 0 %d 0 0 0 0 0 0 0 0 0 0 0 0 0 %d\n",
		p.pid, p.name, p.state()[0], p.parentPID(), p.group, p.session, device, foreground,
		p.cpuTime()/linux.Tick, p.childrenCPU/linux.Tick, 20+p.nice, p.nice,
		(p.startTime-p.k.bootTime)/linux.Tick, p.virtualSize(), p.residentSize()/pageSize, p.k.config.Limits.MemoryBytes,
		uint32(s.pending), uint32(s.blocked), uint32(s.ignored()), uint32(s.caught), linux.SIGCHLD, p.status)
}

func (p *Process) procStatus() []byte {
	s := &p.signals
	text := fmt.Appendf(nil, "Name:\t%s\nUmask:\t%04o\nState:\t%s\nTgid:\t%d\nPid:\t%[4]d\nPPid:\t%d\nTracerPid:\t0\n", p.name, p.umask, p.state(), p.pid, p.parentPID())
	text = fmt.Appendf(text, "Uid:\t%[1]d\t%[1]d\t%[1]d\t%[1]d\nGid:\t%[1]d\t%[1]d\t%[1]d\t%[1]d\nFDSize:\t%d\nGroups:\t%[1]d \n", userID, len(p.descriptors))
	text = fmt.Appendf(text, "VmSize:\t%8d kB\nVmRSS:\t%8d kB\nThreads:\t1\n", p.virtualSize()>>10, p.residentSize()>>10)
	return fmt.Appendf(text, "SigPnd:\t%016x\nShdPnd:\t%016x\nSigBlk:\t%016x\nSigIgn:\t%016x\nSigCgt:\t%016x\n", 0, s.pending, s.blocked, s.ignored(), s.caught)
}
