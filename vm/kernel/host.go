package kernel

import (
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
	evictable sync.Map // the kernels with Config.Evictable
}

// NewHost returns a host on which at most cpus guests compute at once, and whose
// VMs hold at most budget bytes between them.
func NewHost(e engine.Engine, img *image.Image, cpus int, budget int64) *Host {
	h := &Host{image: img, blobs: blob.NewCache(img, math.MaxInt64), programs: newPrograms(e), cpus: cpus, budget: budget}
	h.scheduler.free = cpus
	return h
}

// Memory returns what the host's VMs hold.
func (h *Host) Memory() int64 { return h.memory.Load() }

// Warm compiles the image's programs, the shell first, so that nobody waits for them.
func (h *Host) Warm(ctx context.Context) error {
	var commands []*fs.Inode
	for _, pkg := range h.image.Packages {
		if pkg.Name == "bash" || pkg.Name == "coreutils" {
			commands = slices.Concat(pkg.Commands, commands)
		} else {
			commands = append(commands, pkg.Commands...)
		}
	}
	var failures error
	for _, command := range commands {
		_, executable, err := blob.Read(ctx, h.image, command.Blob().Hash())
		if err == nil && isWasm(executable) {
			err = h.programs.compile(ctx, command.Blob().Hash(), executable, true)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", command.Path(), err))
		}
	}
	return failures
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
		if k.held == 0 && held > 0 && k.config.Evictable {
			k.host.evictable.Store(k, nil)
		}
		k.host.memory.Add(held - k.held)
		k.held = held
	}
}
