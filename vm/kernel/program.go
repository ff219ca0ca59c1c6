package kernel

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"dormouse/vm/blob"
	"dormouse/vm/engine"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
	"dormouse/vm/wasm"
)

const (
	// maxIdlePrograms is how many of users' programs stay compiled while nothing runs them.
	maxIdlePrograms = 8
	// maxIdleCode bounds them by size too.
	maxIdleCode = 256 << 20
)

func isWasm(executable []byte) bool { return bytes.HasPrefix(executable, []byte("\x00asm")) }

// A program is compiled code, and the handler of each of its imports.
type program struct {
	engine.Program
	imports []handler
	wasi    bool
	shared  bool // it is in the image, and stays for ever

	hash  blob.Hash
	users int
	ready chan struct{}
	err   error
}

// programs is a host's compiled code, by the hash of its executable.
type programs struct {
	engine engine.Engine
	// Users' executables take turns to compile, so that they cannot take all of the
	// host's processors and memory. A VM holds one turn at most, and there is always
	// a second: a compilation cannot be interrupted, and must not hold up other VMs.
	compiling chan struct{}

	mu     sync.Mutex
	byHash map[blob.Hash]*program
	idle   []*program
}

func newPrograms(e engine.Engine) *programs {
	turns := max(2, runtime.GOMAXPROCS(0)/4)
	return &programs{engine: e, compiling: make(chan struct{}, turns), byHash: map[blob.Hash]*program{}}
}

// A badExecutable says more about why a file cannot be run than its errno does.
type badExecutable struct {
	errno linux.Errno
	why   string
}

func (e *badExecutable) Error() string { return e.why }
func (e *badExecutable) Unwrap() error { return e.errno }

// compile makes sure that an executable is compiled, once however many ask.
func (ps *programs) compile(ctx context.Context, hash blob.Hash, executable []byte, shared bool) error {
	ps.mu.Lock()
	prog := ps.byHash[hash]
	if prog == nil && !shared {
		// A caller that gives up while it queues leaves nothing behind.
		ps.mu.Unlock()
		select {
		case ps.compiling <- struct{}{}:
			defer func() { <-ps.compiling }()
		case <-ctx.Done():
			return ctx.Err()
		}
		ps.mu.Lock()
		prog = ps.byHash[hash]
	}
	if prog != nil {
		ps.mu.Unlock()
		select {
		case <-prog.ready:
			return prog.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	prog = &program{hash: hash, shared: shared, ready: make(chan struct{})}
	ps.byHash[hash] = prog
	ps.mu.Unlock()

	// Others may be waiting for this, so neither its first caller nor a panic may strand it.
	var compiled engine.Program
	defer func() { ps.settle(prog, compiled) }()
	compiled, prog.err = prog.build(context.WithoutCancel(ctx), ps.engine, executable)
	return prog.err
}

func (prog *program) build(ctx context.Context, e engine.Engine, executable []byte) (engine.Program, error) {
	compiled, err := e.Compile(ctx, executable, prog.shared)
	if err == nil {
		if err = prog.link(compiled.Layout()); err == nil {
			return compiled, nil
		}
		compiled.Close()
	}
	return nil, &badExecutable{linux.ENOEXEC, "not a WebAssembly program that can run here: " + err.Error()}
}

// settle ends the wait for a program. One that has no code is forgotten, and can be tried again.
func (ps *programs) settle(prog *program, compiled engine.Program) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	defer close(prog.ready)
	if prog.Program = compiled; compiled == nil {
		delete(ps.byHash, prog.hash)
	} else {
		ps.rest(prog)
	}
}

// abis holds the handlers of imports, by module and name.
var abis = map[string]map[string]handler{}

func (prog *program) link(layout *wasm.Layout) error {
	for _, imported := range layout.Imports {
		h := abis[imported.Module][imported.Name]
		if h == nil && imported.Module == "linux" {
			// The rewriter has dealt with setjmp and longjmp.
			h = func(*Process, args) (int64, error) { return 0, linux.ENOSYS }
		} else if h == nil {
			return fmt.Errorf("it imports %q from %q, which is part of neither WASI preview 1 nor the guest ABI", imported.Name, imported.Module)
		}
		prog.imports = append(prog.imports, h)
		prog.wasi = prog.wasi || imported.Module == wasiModule
	}
	return nil
}

// acquire returns a compiled program, which must be released, or nil.
func (ps *programs) acquire(hash blob.Hash) *program {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	prog := ps.byHash[hash]
	if prog == nil || prog.Program == nil {
		return nil
	}
	if prog.users++; !prog.shared {
		ps.idle = without(ps.idle, prog)
	}
	return prog
}

func (ps *programs) release(prog *program) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	prog.users--
	ps.rest(prog)
}

// rest keeps a program that nothing runs, at the cost of older ones.
func (ps *programs) rest(prog *program) {
	if prog.shared || prog.users > 0 {
		return
	}
	size := prog.Size()
	for i, older := range slices.Backward(ps.idle) {
		if size += older.Size(); size > maxIdleCode || len(ps.idle)-i >= maxIdlePrograms {
			ps.idle = slices.Delete(ps.idle, i, i+1)
			delete(ps.byHash, older.hash)
			older.Close()
		}
	}
	ps.idle = append(ps.idle, prog)
}

// An identity is the hash of a user's executable, kept as its inode's Object.
type identity struct {
	version uint64
	hash    blob.Hash
}

// hashOf returns the hash of an executable, if that is known.
func hashOf(file *fs.Inode) (blob.Hash, bool) {
	if ref := file.Blob(); ref != nil {
		return ref.Hash(), true
	}
	id, _ := file.Object.(identity)
	return id.hash, file.Object != nil && id.version == file.Version()
}

// compiled returns an executable's program if it is ready, or nil.
func (k *Kernel) compiled(file *fs.Inode) *program {
	if hash, known := hashOf(file); known {
		return k.host.programs.acquire(hash)
	}
	return nil
}

// program returns the compiled code of an executable, which must be released.
func (k *Kernel) program(w *Waiter, file *fs.Inode) (*program, error) {
	if prog := k.compiled(file); prog != nil {
		return prog, nil
	}
	ref, version := file.Blob(), file.Version()
	if k.host.image.Owns(ref) {
		return nil, w.background(func(ctx context.Context) error {
			body, err := k.fetch(ctx, ref)
			if err != nil {
				return err
			}
			return k.host.programs.compile(ctx, ref.Hash(), body.Payload, true)
		})
	}
	if limit := k.config.Limits.ExecutableBytes; file.Size > limit {
		return nil, &badExecutable{linux.ENOMEM, fmt.Sprintf("it is larger than the limit executable_bytes (%d)", limit)}
	}
	return nil, w.background(func(ctx context.Context) error { return k.compileFile(ctx, file, version) })
}

// compileFile takes one file at a time, so however many processes start at once,
// the VM holds one copy of an executable outside its limits.
func (k *Kernel) compileFile(ctx context.Context, file *fs.Inode, version uint64) error {
	select {
	case k.compiling <- struct{}{}:
		defer func() { <-k.compiling }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var done *program
	if k.Inspect(func() { done = k.compiled(file) }); done != nil {
		k.host.programs.release(done)
		return nil
	}
	executable, err := k.readAll(ctx, file, version)
	if executable == nil {
		return err
	}
	hash := blob.Sum(nil, executable)
	if err := k.host.programs.compile(ctx, hash, executable, k.host.image.Holds(hash)); err != nil {
		return err
	}
	if file.Blob() == nil {
		k.Inspect(func() { file.Object = identity{version, hash} })
	}
	return nil
}

// readAll copies a file from outside the lock. It returns nil if the file changes meanwhile.
func (k *Kernel) readAll(ctx context.Context, file *fs.Inode, version uint64) ([]byte, error) {
	contents := []byte{}
	err := k.Do(ctx, func(w *Waiter) error {
		if file.Version() != version {
			contents = nil
			return nil
		}
		view, err := file.View(int64(len(contents)))
		if len(view) == 0 {
			return err
		}
		contents = append(slices.Grow(contents, int(file.Size)-len(contents)), view...)
		return w.Yield()
	})
	if err != nil {
		return nil, err
	}
	return contents, nil
}
