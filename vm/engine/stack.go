package engine

import (
	"slices"

	"dormouse/vm/wasm"
)

// MaxStackWords bounds a guest's saved frames.
const MaxStackWords = 4 << 20

// Traps that come from the saved frames.
var (
	ErrStackOverflow = &Trap{BadAccess, "stack overflow"}
	ErrNoFrame       = &Trap{BadAccess, "no frame to return or jump to"}
)

// Frames are the words of a Stack, as every engine keeps them: the next to be popped is last.
type Frames []uint64

// With adds the words of one unwinding, given in the order in which they were pushed.
func (f Frames) With(unwound []uint64) Frames {
	f = append(f, unwound...)
	slices.Reverse(f[len(f)-len(unwound):])
	return f
}

// Floor is Stack.Floor for a guest that is suspended, or has not started.
func (f Frames) Floor(layout *wasm.Layout) uint32 {
	if len(f) == 0 {
		return layout.StackTop
	}
	return Floor(layout, uint32(f[len(f)-1]))
}

// Floor is Stack.Floor for a guest whose C stack pointer is sp.
func Floor(layout *wasm.Layout, sp uint32) uint32 {
	if sp > layout.StackTop {
		return 0 // it is on a stack of its own making
	}
	return sp
}
