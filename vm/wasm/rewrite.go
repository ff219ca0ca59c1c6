package wasm

import (
	"context"
	"fmt"
)

// Version names the meaning of saved stacks. It changes whenever the same
// executable would get other sites, or other words in a frame.
const Version = 1

// HostModule is the module name of everything that a rewritten module imports:
//
//	enter(call i32, 9 × i64) → i64  a request to the kernel
//	push(i64)                       saves a word of the stack
//	pop() → i64                     takes words back in the order they were pushed, latest unwinding first
//	pages() → i32                   stands for memory.size
//	memory                          only with Options.ImportMemory
const HostModule = "dormouse"

// What a rewritten module exports.
const (
	// RunExport is run(resume i32, result i64) → i32. It returns once the guest has unwound. With
	// Options.ImportMemory and a Layout.StackTop, its result is the lowest that the C stack pointer has
	// been meanwhile, which tells the host how much to scrub. Otherwise it is 0.
	RunExport = "run"
	// MemoryExport is the memory.
	MemoryExport = "memory"
	// StackPointerExport is the C stack pointer. It is there if Layout.StackTop is not 0,
	// and is then also the first word that an unwinding guest pushes.
	StackPointerExport = "__stack_pointer"
)

// Options fit a module to its engine. None of them changes what a saved stack means.
type Options struct {
	// ImportMemory takes the memory from the host, which may hand over a larger one.
	ImportMemory bool
	// Fuel is roughly the number of instructions between safepoints; 0 is half a millisecond's worth.
	Fuel int32
	// NativeStack, unless it is 0, brings a safepoint forward when about so many bytes of frames
	// have piled up. It is for a host that has a small stack and unwinds at every safepoint.
	NativeStack int
	// Coax shapes the code for wazero's compiler, which does little to it by itself.
	Coax bool
	// Yield, if there is one, is called between functions, for a host that cannot preempt.
	Yield func()
}

// Limits on an executable. Together they bound the time and memory that rewriting and compiling take.
const (
	maxExecutable = 128 << 20
	maxCode       = 32 << 20
	maxBody       = 1 << 20
	maxOutput     = 128 << 20
	maxOutputBody = 7 << 20 // browsers refuse more
	maxFunctions  = 200_000
	maxTypes      = 10_000
	maxImports    = 1_000
	maxGlobals    = 100 // wazero revisits each after every call
	maxSegments   = 100_000
	maxTable      = 200_000
	maxParams     = 128
	maxResults    = 16
	maxLocals     = 45_000 // with the rewriter's own; browsers stop at 50,000
	maxNesting    = 20_000
	maxPages      = 1<<16 - 1 // wazero keeps a memory's length in 32 bits

	// Work counts the steps, here and in the compiler, that grow faster than the code does.
	maxFunctionWork = 1 << 23
	maxModuleWork   = 1 << 27
)

// Rewrite returns a module that does what executable does, and that can be stopped, saved and
// resumed. The executable is untrusted. Rewrite checks whatever it relies on, and leaves the rest of
// type checking to the engine that compiles the result.
func Rewrite(ctx context.Context, executable []byte, opts Options) (code []byte, layout *Layout, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			code, layout, err = nil, nil, r.error
		default:
			panic(r)
		}
	}()
	m := parse(executable)
	w := newRewriter(m, opts)
	for _, index := range w.calleesFirst() {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if w.rewrite(index); opts.Yield != nil {
			opts.Yield()
		}
	}
	return w.encode(), &m.layout, nil
}

// A refusal carries an error from deep in the decoder up to Rewrite.
type refusal struct{ error }

func malformed(format string, args ...any) {
	panic(refusal{fmt.Errorf("malformed WebAssembly: "+format, args...)})
}

func unsupported(feature string) {
	panic(refusal{fmt.Errorf("unsupported WebAssembly feature: %s", feature)})
}

func limit(n, most int, what string) {
	if n > most {
		panic(refusal{fmt.Errorf("WebAssembly module is over the limit of %d %s", most, what)})
	}
}

// A rewriter holds the module while its functions are replaced one by one.
type rewriter struct {
	*module
	runtime
	opts Options

	resumable    []resumable
	output       int // bytes of code so far
	work         int // in the current function
	finishedWork int // in those before it

	// These keep their buffers from one function to the next.
	lowerer lowerer
	emitter emitter
}

// resumable pairs a function that can unwind with the copy that continues it.
type resumable struct{ original, resume uint32 }

// rewrite replaces one function. Its callees have been rewritten, or tick on entry.
func (w *rewriter) rewrite(index uint32) {
	w.finishedWork, w.work = w.finishedWork+w.work, 0
	b := w.lowerer.lower(w, index)
	if len(b.sites) > 0 {
		w.findLiveLocals(b)
	}
	f := w.funcs[index]
	f.unwinds = len(b.sites) > 0
	f.body = w.emitter.fastCopy(w, b)
	w.count(f.body)
	if f.unwinds {
		resume := w.add(signature{params: types(i32)}, w.emitter.resumeCopy(w, b))
		if f.name != "" {
			w.funcs[resume].name = f.name + ".resumed"
		}
		w.resumable = append(w.resumable, resumable{index, resume})
	}
}

// add appends a finished function.
func (w *rewriter) add(sig signature, body code) uint32 {
	w.count(body)
	w.funcs = append(w.funcs, &function{typ: w.typeIndex(sig), body: body})
	return uint32(len(w.funcs) - 1)
}

func (w *rewriter) count(body code) {
	w.output += len(body)
	limit(len(body), maxOutputBody, "bytes in a function once it is made resumable")
	limit(w.output, maxOutput, "bytes of code once it is made resumable")
}

func (w *rewriter) spend(work int) {
	w.work += work
	limit(w.work, maxFunctionWork, "steps to analyse a function")
	limit(w.work+w.finishedWork, maxModuleWork, "steps to analyse its code")
}
