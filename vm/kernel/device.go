package kernel

import (
	"crypto/rand"
	"maps"
	"slices"
	"strconv"

	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// Device numbers, as on Linux.
const (
	devNull    = 1<<8 | 3
	devZero    = 1<<8 | 5
	devFull    = 1<<8 | 7
	devRandom  = 1<<8 | 8
	devURandom = 1<<8 | 9
	devTTY     = 5 << 8
	devPTMX    = 5<<8 | 2
	ptsMajor   = 136
)

var (
	devices = map[string]uint32{
		"null": devNull, "zero": devZero, "full": devFull, "random": devRandom, "urandom": devURandom,
		"tty": devTTY, "ptmx": devPTMX,
	}
	deviceLinks = map[string]string{
		"fd": "/proc/self/fd", "stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2",
		"shm": "/tmp",
	}
)

// devFolder is /dev.
type devFolder struct {
	volume, ptsVolume fs.Volume
	root, pts         *fs.Inode
}

func newDevFolder(k *Kernel) *devFolder {
	d := &devFolder{volume: fs.Volume{Device: 5, RootOwned: true, Time: k.clockBase}}
	d.ptsVolume = fs.Volume{Device: 6, Time: k.clockBase}
	d.root = d.volume.Root("/dev")
	d.pts = d.volume.Child(d.root, "pts", linux.S_IFDIR|0o755)
	d.root.Virtual, d.pts.Virtual = d, ptsFolder{k}
	return d
}

func (d *devFolder) Names() []string {
	return slices.AppendSeq(slices.AppendSeq([]string{"pts"}, maps.Keys(devices)), maps.Keys(deviceLinks))
}

func (d *devFolder) Lookup(name string) *fs.Inode {
	if number, ok := devices[name]; ok {
		n := d.volume.Child(d.root, name, linux.S_IFCHR|0o666)
		n.Device = number
		return n
	}
	if target, ok := deviceLinks[name]; ok {
		return d.volume.Child(d.root, name, linux.S_IFLNK|0o777).PointAt(target)
	}
	if name == "pts" {
		return d.pts
	}
	return nil
}

// ptsFolder is /dev/pts.
type ptsFolder struct{ k *Kernel }

func (d ptsFolder) Names() (names []string) {
	for _, t := range d.k.terminals {
		names = append(names, t.inode.Name())
	}
	return names
}

func (d ptsFolder) Lookup(name string) *fs.Inode {
	index, _ := strconv.ParseUint(name, 10, 32)
	if t := d.k.terminals[uint32(index)]; t != nil && t.inode.Name() == name {
		return t.inode
	}
	return nil
}

func (p *Process) openDevice(inode *fs.Inode, flags uint32) (*File, error) {
	t, isTerminal := inode.Object.(*Terminal)
	switch {
	case inode.Device == devPTMX:
		return p.k.openMaster(inode, flags)
	case inode.Device == devTTY && p.terminal == nil:
		return nil, linux.ENXIO
	case inode.Device == devTTY:
		return p.terminal.open(flags), nil
	case !isTerminal:
		return p.k.newFile(inode, memoryDevice{number: inode.Device}, flags), nil
	case t.locked || t.hungUp:
		return nil, linux.EIO
	}
	if flags&linux.O_NOCTTY == 0 && canRead(flags) && p.mayAdopt(t) {
		t.adopt(p)
	}
	return t.open(flags), nil
}

// A memoryDevice is /dev/null or one of its kin.
type memoryDevice struct {
	defaults
	number uint32
}

var zeros [64 << 10]byte

func (d memoryDevice) read(_ *Process, _ *File, dst *span) error {
	if d.number == devNull {
		return nil
	}
	contents := zeros[:min(dst.left, int64(len(zeros)))]
	if d.number == devRandom || d.number == devURandom {
		contents = make([]byte, len(contents))
		rand.Read(contents)
	}
	if dst.give(contents); dst.left > 0 {
		return errAgain
	}
	return nil
}

func (d memoryDevice) write(_ *Process, _ *File, src *span) error {
	if d.number == devFull {
		return linux.ENOSPC
	}
	src.discard(src.left)
	return nil
}

func (memoryDevice) seek(*File, int64, int) (int64, error) { return 0, nil }
