// Package vmtest runs real VMs in tests: wazero, the built image, and a store
// that checks each commit against the contract.
package vmtest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/software"
	"dormouse/vm"
	"dormouse/vm/engine/wazero"
	"dormouse/vm/image"
)

// Parts returns the engine and the image that all tests of a process share. The
// engine's cache is the server's, so with the Makefile's flags `dormouse warm` fills it.
var Parts = sync.OnceValues(func() (c vm.HostConfig, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return c, err
	}
	if c.Engine, err = wazero.New(filepath.Join(cache, "dormouse", "compiled")); err != nil {
		return c, err
	}
	c.Image, err = image.Open(context.Background(), software.Image())
	return c, err
})

var sharedHost = sync.OnceValue(func() *vm.Host {
	parts, _ := Parts() // Host has checked
	parts.Network = &mocks
	return vm.NewHost(parts)
})

// Config returns Parts, for a test that builds a host of its own.
func Config(t testing.TB) vm.HostConfig {
	t.Helper()
	parts, err := Parts()
	require.NoError(t, err)
	return parts
}

// Image returns the built image.
func Image(t testing.TB) *image.Image {
	t.Helper()
	return Config(t).Image
}

// Host returns a host that tests share.
func Host(t testing.TB) *vm.Host {
	t.Helper()
	Config(t)
	return sharedHost()
}

// NewHost returns a host with a memory budget of its own.
func NewHost(t testing.TB, memoryBudget int64) *vm.Host {
	t.Helper()
	config := Config(t)
	config.MemoryBudget = memoryBudget
	return vm.NewHost(config)
}
