// Package vm is a machine as its clients see it: shells, commands, files and
// checkpoints, on top of the kernel. It knows nothing of actors, networks or SQL,
// and is the same on a server and in a tab.
//
// Every call is a small message that is safe to repeat (see [Machine.Call]).
// Package session builds the API's streams out of them.
//
// A Machine has no lock of its own for its state: all of it is guarded by the
// kernel's, so a checkpoint sees shells, commands and processes at one moment.
package vm

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/vm/engine"
	"dormouse/vm/image"
	"dormouse/vm/kernel"
	"dormouse/vm/network"
)

// HostConfig describes what a node or a tab gives its VMs.
type HostConfig struct {
	Engine engine.Engine
	Image  *image.Image
	// CPUs is how many guests may compute at once. Zero means one per processor.
	CPUs int
	// MemoryBudget is the most that all VMs may hold. Zero means no limit.
	MemoryBudget int64
	// Network carries the HTTP requests that a VM's allow-list lets out. With nil, none goes out.
	Network network.Transport
}

// A Host makes machines. It is safe for concurrent use.
type Host struct {
	kernels *kernel.Host
	image   *image.Image
	network network.Transport
	grace   time.Duration
}

// NewHost returns a host.
func NewHost(c HostConfig) *Host {
	return &Host{kernel.NewHost(c.Engine, c.Image, cmp.Or(c.CPUs, runtime.NumCPU()), cmp.Or(c.MemoryBudget, math.MaxInt64)), c.Image, c.Network, defaultGrace}
}

// Warm compiles the image's programs, Bash first.
func (h *Host) Warm(ctx context.Context) error { return h.kernels.Warm(ctx) }

// Memory returns what the host's VMs hold: their processes, and those of their
// files that are in memory and would not make way for anything else.
func (h *Host) Memory() int64 { return h.kernels.Memory() }

// DefaultLimits returns the limits of a VM that has been given none.
func DefaultLimits() *api.Limits {
	return &api.Limits{
		MemoryBytes:     1 << 30,
		FileBytes:       4 << 30,
		Inodes:          1_000_000,
		Processes:       512,
		Shells:          64,
		Descriptors:     1024,
		OutputBytes:     16 << 20,
		ArgumentBytes:   2 << 20,
		ExecutableBytes: 128 << 20,
	}
}

func withDefaults(limits *api.Limits) *api.Limits {
	all := DefaultLimits()
	proto.Merge(all, limits)
	return all
}
