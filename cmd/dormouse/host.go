package main

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/pflag"

	"dormouse/software"
	"dormouse/vm"
	"dormouse/vm/engine/wazero"
	"dormouse/vm/image"
)

// spareThreads keep the network answering while guests, which Go cannot preempt, compute on every CPU.
const spareThreads = 2

// hostFlags configure what runs this node's VMs.
type hostFlags struct {
	cache  string
	config vm.HostConfig
}

func (h *hostFlags) cacheFlag(flags *pflag.FlagSet) {
	// With no home there is no cache, and each start compiles afresh.
	if dir, err := os.UserCacheDir(); err == nil {
		h.cache = filepath.Join(dir, "dormouse", "compiled")
	}
	flags.StringVar(&h.cache, "cache", h.cache, "the `folder` for compiled guest programs")
}

func (h *hostFlags) open(ctx context.Context) (_ *vm.Host, _ *image.Image, err error) {
	if h.config.Image, err = image.Open(ctx, software.Image()); err != nil {
		return nil, nil, err
	}
	if h.config.Engine, err = wazero.New(h.cache); err != nil {
		return nil, nil, err
	}
	h.config.CPUs = runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(h.config.CPUs + spareThreads)
	return vm.NewHost(h.config), h.config.Image, nil
}
