package kernel

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"dormouse/vm/fs"
	"dormouse/vm/image"
	"dormouse/vm/linux"
)

// What uname and /proc call the system. Programs compare the release with Linux's.
const (
	systemRelease = "6.1.0-dormouse"
	systemVersion = "#1 Dormouse"
	systemMachine = "wasm32"
)

// A procEntry makes the inode of a name in a folder of /proc.
type procEntry func(dir *fs.Inode, name string) *fs.Inode

// A procFolder has fixed entries, and perhaps numbered ones.
type procFolder struct {
	inode    *fs.Inode
	entries  map[string]procEntry
	numbers  func() []int
	numbered func(int) procEntry // nil if there is none
}

func (d *procFolder) Names() []string {
	names := slices.Collect(maps.Keys(d.entries))
	if d.numbers != nil {
		for _, n := range d.numbers() {
			names = append(names, strconv.Itoa(n))
		}
	}
	return names
}

func (d *procFolder) Lookup(name string) *fs.Inode {
	entry := d.entries[name]
	if n, err := strconv.Atoi(name); err == nil && d.numbered != nil && strconv.Itoa(n) == name {
		entry = d.numbered(n)
	}
	if entry == nil {
		return nil
	}
	return entry(d.inode, name)
}

func procDir(d procFolder) procEntry {
	return func(dir *fs.Inode, name string) *fs.Inode {
		own := d
		own.inode = dir.Volume().Child(dir, name, linux.S_IFDIR|0o555)
		own.inode.Virtual = &own
		return own.inode
	}
}

func procFile(generate generator) procEntry {
	return func(dir *fs.Inode, name string) *fs.Inode {
		n := dir.Volume().Child(dir, name, linux.S_IFREG|0o444)
		n.Object = generate
		return n
	}
}

func procText(format string, args ...any) procEntry {
	return procFile(func() []byte { return fmt.Appendf(nil, format, args...) })
}

func procLink(target string, jump *fs.Inode) procEntry {
	return func(dir *fs.Inode, name string) *fs.Inode {
		n := dir.Volume().Child(dir, name, linux.S_IFLNK|0o777).PointAt(target)
		n.Jump = jump
		return n
	}
}

// procJump is a link that leads to an inode itself, whether or not it has a name.
func procJump(to *fs.Inode) procEntry {
	target := to.Path()
	switch {
	case target == "" && to.Type() == linux.S_IFIFO:
		target = fmt.Sprintf("pipe:[%d]", to.Number)
	case target == "" && to.Type() == linux.S_IFSOCK:
		target = fmt.Sprintf("socket:[%d]", to.Number)
	case target == "":
		target = fmt.Sprintf("/#%d (deleted)", to.Number)
	case to.Names == 0:
		target += " (deleted)"
	}
	return procLink(target, to)
}

// procRoot builds its entries at first use, which in most VMs never comes.
type procRoot struct {
	k *Kernel
	procFolder
}

func (k *Kernel) newProc() *fs.Inode {
	volume := &fs.Volume{Device: 4, Time: k.bootTime}
	root := &procRoot{k: k}
	root.inode = volume.Root("/proc")
	root.inode.Mode, root.inode.Virtual = linux.S_IFDIR|0o555, root
	return root.inode
}

func (r *procRoot) Names() []string              { return r.folder().Names() }
func (r *procRoot) Lookup(name string) *fs.Inode { return r.folder().Lookup(name) }

func (r *procRoot) folder() *procFolder {
	k := r.k
	if r.entries != nil {
		return &r.procFolder
	}
	r.numbers = func() (pids []int) {
		for pid := range k.processes {
			pids = append(pids, int(pid))
		}
		return pids
	}
	r.numbered = func(pid int) procEntry {
		if p := k.processes[int32(pid)]; p != nil && int(p.pid) == pid {
			return p.procDir(true)
		}
		return nil
	}
	r.entries = map[string]procEntry{
		"self": func(dir *fs.Inode, name string) *fs.Inode {
			if k.caller == nil {
				return nil
			}
			return procLink(strconv.Itoa(int(k.caller.pid)), nil)(dir, name)
		},
		"cpuinfo": procFile(k.cpuInfo),
		"loadavg": procFile(k.loadAverage),
		"meminfo": procFile(k.memoryInfo),
		"mounts":  procText(mounts),
		"stat":    procFile(k.systemStat),
		"uptime":  procFile(func() []byte { return fmt.Appendf(nil, "%.2f 0.00\n", float64(k.Now()-k.bootTime)/1e9) }),
		"version": procText("Linux version %s %s\n", systemRelease, systemVersion),
		"tty": procDir(procFolder{entries: map[string]procEntry{
			"drivers": procText("pty_slave            /dev/pts      %d 0-1048575 pty:slave\n", ptsMajor),
		}}),
		"sys": procDir(procFolder{entries: map[string]procEntry{"kernel": procDir(procFolder{entries: map[string]procEntry{
			"hostname":  procText("%s\n", k.config.Hostname),
			"osrelease": procText(systemRelease + "\n"),
			"pid_max":   procText("%d\n", maxPID),
			"random":    procDir(procFolder{entries: map[string]procEntry{"uuid": procFile(randomUUID)}}),
		}})}}),
	}
	return &r.procFolder
}

const mounts = "dormouse / tmpfs rw,noatime 0 0\n" +
	"dev /dev devtmpfs ro 0 0\n" +
	"proc /proc proc ro 0 0\n" +
	"image " + image.Prefix + " squashfs ro 0 0\n"

func randomUUID() []byte {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Appendf(nil, "%x-%x-%x-%x-%x\n", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (k *Kernel) cpuInfo() (text []byte) {
	for i := range k.host.cpus {
		text = fmt.Appendf(text, "processor\t: %d\nmodel name\t: WebAssembly\n\n", i)
	}
	return text
}

// loadAverage keeps no history: each of its three figures is the load now.
func (k *Kernel) loadAverage() []byte {
	load := max(k.awake-1, 0)
	return fmt.Appendf(nil, "%[1]d.00 %[1]d.00 %[1]d.00 %d/%d %d\n", load, k.awake, len(k.processes), k.lastPID)
}

func (k *Kernel) freeMemory() int64 { return max(k.config.Limits.MemoryBytes-k.memory, 0) }

func (k *Kernel) memoryInfo() (text []byte) {
	for _, line := range []struct {
		name  string
		bytes int64
	}{
		{"MemTotal", k.config.Limits.MemoryBytes}, {"MemFree", k.freeMemory()}, {"MemAvailable", k.freeMemory()},
		{"Buffers", 0}, {"Cached", 0}, {"SwapTotal", 0}, {"SwapFree", 0}, {"Shmem", 0},
	} {
		text = fmt.Appendf(text, "%-16s%8d kB\n", line.name+":", line.bytes>>10)
	}
	return text
}

func (k *Kernel) systemStat() []byte {
	var busy int64
	for _, p := range k.processes {
		busy += p.cpuTime() + p.childrenCPU
	}
	cpus := int64(k.host.cpus)
	busy, idle := busy/linux.Tick, max((k.Now()-k.bootTime)/linux.Tick*cpus-busy/linux.Tick, 0)
	text := fmt.Appendf(nil, "cpu  %d 0 0 %d 0 0 0 0 0 0\n", busy, idle)
	for i := range cpus {
		text = fmt.Appendf(text, "cpu%d %d 0 0 %d 0 0 0 0 0 0\n", i, busy/cpus, idle/cpus)
	}
	return fmt.Appendf(text, "btime %d\nprocesses %d\nprocs_running %d\nprocs_blocked 0\n", k.bootTime/1e9, k.lastPID, k.awake)
}
