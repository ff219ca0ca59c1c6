package engine

import "dormouse/vm/wasm"

// MaxStackWords bounds a guest's saved frames. More is a stack overflow.
const MaxStackWords = 4 << 20

// Floor is Stack.Floor for a guest whose C stack pointer is sp.
func Floor(layout *wasm.Layout, sp uint32) uint32 {
	if sp > layout.StackTop {
		return 0 // it is on a stack of its own making
	}
	return sp
}
