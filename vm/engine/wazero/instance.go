package wazero

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero/api"

	"dormouse/vm/engine"
	"dormouse/vm/wasm"
)

const (
	// A native stack that has grown past this is emptied into saved frames at the next call. Those
	// are compact, and can be counted and bounded; wazero's own limit is over 100 MB.
	maxNativeStack = 2 << 20
	// A guest that is not running keeps no more native stack, or spare room for frames, than this.
	// One frame of a resumed interpreter can take a quarter of it.
	maxIdleStack = 512 << 10
)

type instance struct {
	context.Context //nolint:containedctx // wazero hands host functions nothing else of ours

	program      *program
	module       api.Module
	memory       *memory
	stackPointer api.Global // nil without Layout.StackTop
	run          api.Function
	nativeStack  reflect.Value // run's, a slice that wazero does not export
	args         [2]uint64

	saved    engine.Frames
	unwound  []uint64 // pushed since the guest began to unwind
	call     *engine.Call
	serve    func() int64
	answer   int64 // the last from serve
	panicked any   // what serve panicked with
}

func (in *instance) newNativeStack() {
	in.run = in.module.ExportedFunction(wasm.RunExport)
	in.nativeStack = reflect.ValueOf(in.run).Elem().FieldByName("stack")
}

// nativeStackSize is 0 under wazero's interpreter, which has a low limit of its own.
func (in *instance) nativeStackSize() int {
	if !in.nativeStack.IsValid() {
		return 0
	}
	return in.nativeStack.Len()
}

func (in *instance) Run(result int64, call *engine.Call, serve func() int64) error {
	in.call, in.serve = call, serve
	for {
		in.args = [2]uint64{uint64(min(len(in.saved), 1)), uint64(result)}
		err := in.run.CallWithStack(in, in.args[:])
		if in.nativeStackSize() > maxIdleStack {
			in.newNativeStack()
		}
		if err != nil || in.answer == engine.Abandon {
			in.saved, in.unwound = in.saved[:0], in.unwound[:0]
		}
		in.saved, in.unwound = in.saved.With(in.unwound), emptied(in.unwound)
		if err != nil || in.answer <= engine.Abandon {
			in.call, in.serve = nil, nil
			return in.failure(err)
		}
		result = in.answer // it unwound only to empty the native stack
	}
}

func emptied(words []uint64) []uint64 {
	if cap(words)*8 > maxIdleStack {
		return nil
	}
	return words[:0]
}

func (in *instance) enter(stack []uint64) int64 {
	in.call.Import = int32(stack[0])
	copy(in.call.Args[:], stack[1:])
	in.answer = in.ask()
	if in.answer > engine.Abandon && in.nativeStackSize() > maxNativeStack {
		return engine.Suspend
	}
	return in.answer
}

// ask keeps a panic in the kernel from wazero, which would report it as the guest's fault.
func (in *instance) ask() (answer int64) {
	defer func() {
		if cause := recover(); cause != nil {
			in.panicked, answer = withStack(cause), engine.Abandon
		}
	}()
	return in.serve()
}

func (in *instance) push(word uint64) {
	if len(in.saved)+len(in.unwound) >= engine.MaxStackWords {
		panic(engine.ErrStackOverflow)
	}
	in.unwound = append(in.unwound, word)
}

func (in *instance) pop() uint64 {
	last := len(in.saved) - 1
	if last < 0 {
		panic(engine.ErrNoFrame)
	}
	word := in.saved[last]
	in.saved = in.saved[:last]
	return word
}

// failure is what Run makes of wazero's error.
func (in *instance) failure(err error) error {
	if cause := in.panicked; cause != nil {
		in.panicked = nil
		panic(cause)
	}
	if err == nil {
		return nil
	}
	if trap, ok := errors.AsType[*engine.Trap](err); ok {
		return trap
	}
	// wazero's traps can only be told apart by their text.
	reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "wasm error: "), "\n")
	trap := &engine.Trap{Kind: engine.BadAccess, Reason: reason}
	if reason == "unreachable" {
		trap.Kind = engine.BadInstruction
	} else if strings.Contains(reason, "integer") {
		trap.Kind = engine.BadArithmetic
	}
	return trap
}

func (in *instance) span(addr uint32, length int) ([]byte, bool) {
	end := int(addr) + length
	if end > in.memory.size {
		return nil, false
	}
	return in.memory.mapped[addr:end], true
}

func (in *instance) Read(addr uint32, b []byte) bool {
	span, ok := in.span(addr, len(b))
	copy(b, span)
	return ok
}

func (in *instance) Write(addr uint32, b []byte) bool {
	span, ok := in.span(addr, len(b))
	copy(span, b)
	return ok
}

func (in *instance) Pages() uint32 { return uint32(in.memory.size / wasm.PageSize) }

func (in *instance) Grow(pages uint32) bool {
	if pages > in.program.layout.MaxPages-in.Pages() {
		return false
	}
	_, ok := in.module.Memory().Grow(pages)
	return ok
}

// floor is Stack.Floor. While the guest runs its stack pointer is in a global.
func (in *instance) floor() uint32 {
	if in.serve != nil && in.stackPointer != nil {
		return engine.Floor(in.program.layout, uint32(in.stackPointer.Get()))
	}
	return in.saved.Floor(in.program.layout)
}

func (in *instance) Footprint() int64 {
	return int64(in.program.layout.StackTop-in.floor()) + int64(in.nativeStackSize()) + 8*int64(len(in.saved))
}

func (in *instance) Stack() engine.Stack {
	return engine.Stack{Words: slices.Clone(in.saved), Floor: in.floor()}
}

func (in *instance) SetStack(s engine.Stack) { in.saved = append(in.saved[:0], s.Words...) }

func (in *instance) Clone() (engine.Instance, error) {
	child, err := in.program.take()
	if err != nil {
		return nil, err
	}
	if !child.Grow(in.Pages() - child.Pages()) {
		child.Release()
		return nil, errors.New("no memory for a copy of the process")
	}
	child.memory.copyFrom(in.memory, int(in.floor()))
	child.saved = append(child.saved, in.saved...)
	return child, nil
}

func (in *instance) Release() { in.program.release(in) }

// scrub makes the instance as good as new. Its globals are set whenever it starts or resumes.
func (in *instance) scrub() bool {
	in.saved = emptied(in.saved)
	return in.memory.scrub() && in.memory.shrink(in.module.Memory())
}

func (in *instance) free() {
	_ = in.module.Close(in) // it has no files, so it cannot fail
}

// withStack keeps the place of a panic that will be raised again from elsewhere.
func withStack(cause any) error { return fmt.Errorf("%v\n%s", cause, debug.Stack()) }
