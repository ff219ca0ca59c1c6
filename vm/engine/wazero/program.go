package wazero

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"dormouse/vm/engine"
	"dormouse/vm/wasm"
)

// Modules have no name, so that there can be many. No guest can reach the random source; giving one
// saves wazero seeding its own for each.
var moduleConfig = wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(rand.Reader)

// maxIdle is how many scrubbed instances a shared program keeps.
var maxIdle = 4 + 2*runtime.GOMAXPROCS(0)

type program struct {
	runtime wazero.Runtime
	code    wazero.CompiledModule
	layout  *wasm.Layout
	size    int64
	shared  bool

	mu     sync.Mutex
	idle   []*instance
	live   int
	closed bool
}

func (p *program) Layout() *wasm.Layout { return p.layout }
func (p *program) Size() int64          { return p.size }

func (p *program) Instantiate() (engine.Instance, error) {
	in, err := p.take()
	if err != nil {
		return nil, err
	}
	return in, nil
}

func (p *program) take() (in *instance, err error) {
	p.mu.Lock()
	p.live++
	if n := len(p.idle); n > 0 {
		in, p.idle[n-1], p.idle = p.idle[n-1], nil, p.idle[:n-1]
	}
	p.mu.Unlock()
	if in == nil {
		if in, err = p.newInstance(); err != nil {
			p.forget()
		}
	}
	return in, err
}

func (p *program) newInstance() (*instance, error) {
	mem, err := newMemory(p.layout)
	if err != nil {
		return nil, fmt.Errorf("map a process's memory: %w", err)
	}
	ctx := experimental.WithMemoryAllocator(context.Background(), mem)
	module, err := p.runtime.InstantiateModule(ctx, p.code, moduleConfig)
	if err != nil {
		mem.Free()
		return nil, fmt.Errorf("instantiate WebAssembly: %w", err)
	}
	in := &instance{Context: context.Background(), program: p, module: module, memory: mem}
	in.stackPointer = module.ExportedGlobal(wasm.StackPointerExport)
	in.newNativeStack()
	return in, nil
}

// release keeps an instance for reuse, or frees it.
func (p *program) release(in *instance) {
	p.mu.Lock()
	wanted := p.shared && !p.closed && len(p.idle) < maxIdle
	p.mu.Unlock()
	if wanted && in.scrub() {
		p.mu.Lock()
		p.idle = append(p.idle, in)
		p.mu.Unlock()
	} else {
		in.free()
	}
	p.forget()
}

// forget counts an instance out.
func (p *program) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.live--
	p.freeIfDone()
}

func (p *program) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.closed = true
		p.freeIfDone()
	}
}

func (p *program) freeIfDone() {
	if !p.closed || p.live > 0 {
		return
	}
	for _, in := range p.idle {
		in.free()
	}
	p.idle = nil
	_ = p.code.Close(context.Background()) // it cannot fail
}
