//go:build js

package browser

import (
	"slices"

	"dormouse/vm/engine"
	"dormouse/vm/wasm"
)

var errNoMemory = &engine.Trap{Kind: engine.BadAccess, Reason: "the browser has no more memory to give"}

type instance struct {
	program *program
	pages   uint32
	saved   engine.Frames

	// Its bytes are in a memory, or else parked holds those from parkedAt on.
	memory   *memory
	parked   []byte
	parkedAt uint32
}

func (in *instance) size() uint32 { return in.pages * wasm.PageSize }

// resident gives the instance a memory if it has none.
func (in *instance) resident() bool { return in.program.engine.pool.bind(in, nil) }

func (in *instance) Run(result int64, call *engine.Call, _ func() int64) error {
	e := in.program.engine
	if call.Import == engine.Safepoint {
		e.gate.yield()
	} else {
		e.gate.pass()
	}
	defer in.program.lock().Unlock()
	if !in.resident() {
		return errNoMemory
	}
	state := &e.state
	state.Pages = in.pages
	state.Bottom, state.Top = bounds(in.saved)
	state.Next, state.End = bounds(e.unwound)
	start := state.Next
	lowWater := run(in.program.module, in.memory.id, uint32(len(in.saved)), result)
	if lowWater == trapped {
		in.saved = nil
		trap := e.host.Get("trap")
		return &engine.Trap{Kind: engine.TrapKind(trap.Get("kind").Int()), Reason: trap.Get("reason").String()}
	}
	in.memory.touch(lowWater)
	if in.saved = in.saved[:(state.Top-state.Bottom)/8].With(e.unwound[:(state.Next-start)/8]); len(in.saved) > engine.MaxStackWords {
		in.saved = nil
		return engine.ErrStackOverflow
	}
	call.Import, call.Args = state.Call, state.Args
	return nil
}

func (in *instance) holds(addr uint32, b []byte) bool {
	return uint64(addr)+uint64(len(b)) <= uint64(in.size()) && in.resident()
}

func (in *instance) Read(addr uint32, b []byte) bool {
	defer in.program.lock().Unlock()
	ok := in.holds(addr, b)
	if ok {
		read(in.memory.id, addr, pointer(b), uint32(len(b)))
	}
	return ok
}

func (in *instance) Write(addr uint32, b []byte) bool {
	defer in.program.lock().Unlock()
	ok := in.holds(addr, b)
	if ok {
		in.memory.touch(addr)
		write(in.memory.id, addr, pointer(b), uint32(len(b)))
	}
	return ok
}

func (in *instance) Pages() uint32 { return in.pages }

func (in *instance) Grow(pages uint32) bool {
	defer in.program.lock().Unlock()
	if pages > in.program.layout.MaxPages-in.pages || !in.resident() || !in.memory.ensure(in.pages+pages) {
		return false
	}
	in.pages += pages
	return true
}

func (in *instance) floor() uint32 { return in.saved.Floor(in.program.layout) }

func (in *instance) Footprint() int64 {
	return int64(in.program.layout.StackTop-in.floor()) + 8*int64(len(in.saved))
}

func (in *instance) Stack() engine.Stack {
	return engine.Stack{Words: slices.Clone(in.saved), Floor: in.floor()}
}

func (in *instance) SetStack(s engine.Stack) {
	defer in.program.lock().Unlock()
	in.saved = append(in.saved[:0], s.Words...)
}

func (in *instance) Clone() (engine.Instance, error) {
	defer in.program.lock().Unlock()
	if !in.resident() {
		return nil, errNoMemory
	}
	made, err := in.program.instantiate(in.pages, in)
	if err != nil {
		return nil, err
	}
	child := made.(*instance)
	child.saved = slices.Clone(in.saved)
	child.memory.touch(in.floor())
	copyRange(child.memory.id, in.memory.id, in.floor(), in.size())
	return child, nil
}

func (in *instance) Release() {
	defer in.program.lock().Unlock()
	if in.memory != nil {
		in.program.engine.pool.unbind(in)
	}
	in.parked, in.saved = nil, nil
	in.program.release()
}
