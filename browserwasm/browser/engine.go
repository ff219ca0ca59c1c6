//go:build js

// Package browser runs guests on the browser's own WebAssembly engine, in the kernel's Worker.
//
// Go cannot block beneath a JavaScript frame, so a guest unwinds for every call. That leaves nothing
// of a process in its WebAssembly instance, and lets it move between a few pooled memories.
package browser

import (
	"context"
	"fmt"
	"sync"
	"syscall/js"

	"dormouse/vm/engine"
	"dormouse/vm/wasm"
)

const (
	// nativeStack is well within a Worker's stack, which is 500 KB at the least.
	nativeStack = 160 << 10
	// maxUnwound is more words than such a stack can hold.
	maxUnwound = 256 << 10
	// codeExpansion allows for the module's bytes and for the part of it that gets compiled.
	codeExpansion = 3
)

// Engine implements engine.Engine.
type Engine struct {
	host js.Value
	gate gate

	// There is one thread, but any allocation can let another goroutine run, since it may
	// have to wait for the collector. This guards all that follows, and every instance.
	mu      sync.Mutex
	pool    pool
	state   wasm.HostState
	unwound []uint64
}

// New returns an engine whose other half is host, the Engine of frontend/src/tab/engine.ts.
func New(host js.Value) *Engine {
	e := &Engine{host: host, unwound: make([]uint64, maxUnwound)}
	e.gate.init()
	host.Call("link", Bytes(wasm.Host(address(&e.state))))
	return e
}

// Compile implements engine.Engine.
func (e *Engine) Compile(ctx context.Context, executable []byte, shared bool) (engine.Program, error) {
	code, layout, err := wasm.Rewrite(ctx, executable, wasm.Options{ImportMemory: true, NativeStack: nativeStack, Yield: e.gate.yield})
	if err != nil {
		return nil, err
	}
	module, err := Await(e.host.Call("compile", Bytes(code)))
	if err != nil {
		return nil, fmt.Errorf("cannot compile WebAssembly: %w", err)
	}
	return &program{engine: e, module: uint32(module.Int()), layout: layout, size: int64(len(code)) * codeExpansion, shared: shared, users: 1}, nil
}

type program struct {
	engine *Engine
	module uint32
	layout *wasm.Layout
	size   int64
	shared bool
	users  int // its instances, and its owner until Close
}

func (p *program) Layout() *wasm.Layout { return p.layout }
func (p *program) Size() int64          { return p.size }

func (p *program) Instantiate() (engine.Instance, error) {
	defer p.lock().Unlock()
	return p.instantiate(p.layout.Pages, nil)
}

func (p *program) lock() *sync.Mutex {
	p.engine.mu.Lock()
	return &p.engine.mu
}

// instantiate makes an instance without parking keep.
func (p *program) instantiate(pages uint32, keep *instance) (engine.Instance, error) {
	in := &instance{program: p, pages: pages}
	if !p.engine.pool.bind(in, keep) {
		return nil, errNoMemory
	}
	p.users++
	return in, nil
}

func (p *program) Close() {
	defer p.lock().Unlock()
	p.release()
}

func (p *program) release() {
	if p.users--; p.users == 0 {
		p.engine.pool.forget(p.module)
	}
}
