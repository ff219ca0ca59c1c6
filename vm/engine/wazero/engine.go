// Package wazero runs guests on the server, as machine code compiled by wazero.
package wazero

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"dormouse/vm/engine"
	"dormouse/vm/wasm"
)

// codeExpansion is about how many bytes of host memory a byte of rewritten WebAssembly becomes.
const codeExpansion = 8

// Engine implements engine.Engine.
type Engine struct {
	shared   wazero.Runtime // uses the disk cache
	private  wazero.Runtime
	cache    wazero.CompilationCache // nil without a disk cache
	cacheDir string
	pruned   sync.Once
	options  wasm.Options
}

// New returns an engine that keeps the code of shared programs in cacheDir, unless that is "".
func New(cacheDir string) (*Engine, error) {
	e := &Engine{cacheDir: cacheDir, options: wasm.Options{Coax: true}}
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	sharedConfig := config
	if cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
		if err != nil {
			return nil, fmt.Errorf("open the code cache: %w", err)
		}
		e.cache, sharedConfig = cache, config.WithCompilationCache(cache)
	}
	ctx := context.Background()
	e.shared, e.private = wazero.NewRuntimeWithConfig(ctx, sharedConfig), wazero.NewRuntimeWithConfig(ctx, config)
	if err := errors.Join(addHost(ctx, e.shared), addHost(ctx, e.private)); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Close frees all compiled code. No guest may be running.
func (e *Engine) Close() error {
	ctx := context.Background()
	err := errors.Join(e.shared.Close(ctx), e.private.Close(ctx))
	if e.cache != nil {
		err = errors.Join(err, e.cache.Close(ctx))
	}
	return err
}

// addHost provides wasm.HostModule. A guest's instance is the context of its calls.
func addHost(ctx context.Context, r wazero.Runtime) error {
	const i32, i64 = api.ValueTypeI32, api.ValueTypeI64
	type types = []api.ValueType
	host := r.NewHostModuleBuilder(wasm.HostModule)
	export := func(name string, params, results types, f api.GoFunc) {
		host.NewFunctionBuilder().WithGoFunction(f, params, results).Export(name)
	}
	export("enter", types{i32, i64, i64, i64, i64, i64, i64, i64, i64, i64}, types{i64},
		func(ctx context.Context, stack []uint64) { stack[0] = uint64(ctx.(*instance).enter(stack)) })
	export("push", types{i64}, nil,
		func(ctx context.Context, stack []uint64) { ctx.(*instance).push(stack[0]) })
	export("pop", nil, types{i64},
		func(ctx context.Context, stack []uint64) { stack[0] = ctx.(*instance).pop() })
	export("pages", nil, types{i32},
		func(ctx context.Context, stack []uint64) { stack[0] = uint64(ctx.(*instance).Pages()) })
	_, err := host.Instantiate(ctx)
	return err
}

// Compile implements engine.Engine.
func (e *Engine) Compile(ctx context.Context, executable []byte, shared bool) (engine.Program, error) {
	p := &program{runtime: e.private, shared: shared}
	if shared {
		p.runtime = e.shared
		ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	}
	code, layout, err := wasm.Rewrite(ctx, executable, e.options)
	if err != nil {
		return nil, err
	}
	p.layout, p.size = layout, int64(len(code))*codeExpansion
	for _, s := range layout.Data {
		p.size += int64(len(s.Data))
	}
	if p.code, err = compile(ctx, p.runtime, code); err != nil {
		return nil, err
	}
	return p, nil
}

// compile survives a panic in the compiler. That is why untrusted code gets no worker goroutines.
func compile(ctx context.Context, r wazero.Runtime, code []byte) (compiled wazero.CompiledModule, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the WebAssembly compiler failed: %v", cause)
		}
	}()
	if compiled, err = r.CompileModule(ctx, code); err != nil {
		return nil, fmt.Errorf("cannot compile WebAssembly: %w", err)
	}
	return compiled, nil
}
