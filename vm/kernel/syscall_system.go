package kernel

import "dormouse/vm/linux"

// The user's group has the user's number, so the calls for either are the same.

func sysGetuid(*Process, args) (int64, error) { return userID, nil }

func sysGetresuid(p *Process, a args) (_ int64, err error) {
	for i := 0; i < 3 && err == nil; i++ {
		err = p.store(a.u32(i), uint32(userID))
	}
	return 0, err
}

func sysGetgroups(p *Process, a args) (int64, error) {
	switch {
	case a.int(0) < 0:
		return 0, linux.EINVAL
	case a.int(0) == 0:
		return 1, nil
	}
	return 1, p.store(a.u32(1), uint32(userID))
}

// settingIDs returns the handler of a call that sets so many user or group IDs.
func settingIDs(count int) handler {
	return func(_ *Process, a args) (int64, error) {
		if !unchangedIDs(a[:count]) {
			return 0, linux.EPERM
		}
		return 0, nil
	}
}

func sysUname(p *Process, a args) (int64, error) {
	var u linux.Utsname
	copy(u.System[:], "Linux")
	copy(u.Node[:len(u.Node)-1], p.k.config.Hostname)
	copy(u.Release[:], systemRelease)
	copy(u.Version[:], systemVersion)
	copy(u.Machine[:], systemMachine)
	copy(u.Domain[:], "(none)")
	return 0, p.store(a.u32(0), &u)
}

func sysSysinfo(p *Process, a args) (int64, error) {
	k := p.k
	load := uint32(max(k.awake-1, 0)) << 16
	return 0, p.store(a.u32(0), &linux.Sysinfo{
		Uptime: int32((k.Now() - k.bootTime) / 1e9), Loads: [3]uint32{load, load, load}, Processes: uint16(len(k.processes)),
		TotalRAM: uint32(k.config.Limits.MemoryBytes / pageSize), FreeRAM: uint32(k.freeMemory() / pageSize), Unit: pageSize,
	})
}

func sysSchedGetaffinity(p *Process, a args) (int64, error) {
	if _, err := p.other(a.int(0)); err != nil {
		return 0, err
	}
	set := make([]byte, (p.k.host.cpus+63)/64*8)
	if int64(a.u32(1)) < int64(len(set)) {
		return 0, linux.EINVAL
	}
	for cpu := range p.k.host.cpus {
		set[cpu/8] |= 1 << (cpu % 8)
	}
	return int64(len(set)), p.copyOut(a.u32(2), set)
}

func sysGetrandom(p *Process, a args) (int64, error) {
	dst, err := p.newSpan(vector{a.u32(0), a.u32(1)})
	if err != nil {
		return 0, err
	}
	err = memoryDevice{number: devURandom}.read(p, nil, dst)
	p.done = dst.done
	return dst.done, err
}

// sysPrctl lets a program turn off core dumps, which are never written.
func sysPrctl(_ *Process, a args) (int64, error) {
	const setDumpable = 4
	if a.int(0) != setDumpable || a.u32(1) != 0 {
		return 0, linux.EINVAL
	}
	return 0, nil
}
