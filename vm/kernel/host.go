package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"dormouse/vm/blob"
	"dormouse/vm/engine"
	"dormouse/vm/fs"
	"dormouse/vm/image"
	"dormouse/vm/linux"
)

const (
	// ownCache is how much of its stored file contents a VM may always keep in memory.
	ownCache = 16 << 20
	// Beyond that, VMs share what is unused of the host's budget, up to a quarter of it and this.
	maxSpare = 4 << 30
)

// A Host is what the kernels of one node or tab share: compiled code, the image,
// processors and memory. It is safe for concurrent use.
type Host struct {
	image     *image.Image
	blobs     *blob.Cache
	programs  *programs
	scheduler scheduler
	cpus      int

	budget    int64
	memory    atomic.Int64
	spare     *blob.Pool
	evictable sync.Map // the kernels with Config.Evictable
}

// NewHost returns a host on which at most cpus guests compute at once, and whose
// VMs hold at most budget bytes between them.
func NewHost(e engine.Engine, img *image.Image, cpus int, budget int64) *Host {
	h := &Host{image: img, blobs: blob.NewCache(img, math.MaxInt64), programs: newPrograms(e), cpus: cpus, budget: budget}
	h.scheduler.free = cpus
	h.spare = blob.NewPool(func() int64 { return min(budget-h.Memory(), budget/4, maxSpare) })
	return h
}

// Memory returns what the host's VMs hold, but for the file contents that would make way.
func (h *Host) Memory() int64 { return h.memory.Load() }

// Warm compiles the image's programs, so that nobody waits long for them. The
// shell and its everyday tools come first, and stay in memory. The others go to
// the engine's disk cache, since together they would take most of a gigabyte:
// the largest first, which are the longest to wait for.
func (h *Host) Warm(ctx context.Context) (failures error) {
	var resident, others []*fs.Inode
	for _, pkg := range h.image.Packages {
		if pkg.Name == "bash" || pkg.Name == "coreutils" {
			resident = append(resident, pkg.Commands...)
		} else {
			others = append(others, pkg.Commands...)
		}
	}
	slices.SortStableFunc(others, func(a, b *fs.Inode) int { return cmp.Compare(b.Size, a.Size) })
	for i, command := range slices.Concat(resident, others) {
		if err := h.warm(ctx, command.Blob().Hash(), i < len(resident)); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", command.Path(), err))
		}
	}
	return failures
}

func (h *Host) warm(ctx context.Context, hash blob.Hash, resident bool) error {
	read := func() ([]byte, error) {
		_, executable, err := blob.Read(ctx, h.image, hash)
		if err != nil || !isWasm(executable) {
			return nil, err
		}
		return executable, nil
	}
	if preparer, ok := h.programs.engine.(engine.Preparer); ok && !resident {
		return preparer.Prepare(ctx, hash.String(), read)
	}
	executable, err := read()
	if executable == nil {
		return err
	}
	return h.programs.compile(ctx, hash, executable, true)
}

// afford checks more memory against the VM's limit and the host's budget.
func (k *Kernel) afford(bytes int64) error {
	if bytes > 0 && (k.memory+bytes > k.config.Limits.MemoryBytes || !k.host.fits(k, bytes)) {
		return linux.ENOMEM
	}
	return nil
}

// Overdrawn reports whether the VM or the host holds more memory than it may.
func (k *Kernel) Overdrawn() bool { return k.afford(1) != nil }

// charge counts memory if the VM can afford it.
func (k *Kernel) charge(bytes int64) error {
	err := k.afford(bytes)
	if err == nil {
		k.adjust(bytes)
	}
	return err
}

// adjust counts memory that cannot be refused, or has been freed.
func (k *Kernel) adjust(bytes int64) {
	k.memory += bytes
	k.account()
}

// account tells the host what the VM holds now.
func (k *Kernel) account() {
	held := k.memory + k.blobs.Size()
	if k.Files != nil {
		held += k.Files.Resident()
	}
	if !k.stopped {
		k.host.memory.Add(held - k.held)
		k.held = held
		k.host.spare.Reclaim()
	}
}
