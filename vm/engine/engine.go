// Package engine is the seam between the kernel and whatever runs WebAssembly:
// wazero on a server, the browser's own engine in a tab.
package engine

import (
	"context"
	"math"

	"dormouse/vm/wasm"
)

// An Engine turns executables into programs. It is safe for concurrent use.
type Engine interface {
	// Compile validates, rewrites and compiles an executable. The error for a
	// bad one names what is wrong with it. Only a shared program, one from the
	// image, may be kept in a disk cache or have its instances reused.
	Compile(ctx context.Context, executable []byte, shared bool) (Program, error)
}

// A Preparer is an Engine with a disk cache.
type Preparer interface {
	// Prepare makes a later Compile of a shared program quick, and keeps nothing
	// in memory. The name must identify the executable, which is asked for only if
	// there is work to do, and is nil if the file turns out not to be one.
	Prepare(ctx context.Context, name string, executable func() ([]byte, error)) error
}

// A Program is compiled code. It is safe for concurrent use.
type Program interface {
	Layout() *wasm.Layout
	// Size estimates the bytes of host memory that the code occupies.
	Size() int64
	// Instantiate returns an instance with Layout().Pages of zeroed memory and
	// an empty stack. Writing Layout().Data into it is the caller's business.
	Instantiate() (Instance, error)
	// Close frees the code once every instance has been released.
	Close()
}

// A Call is a guest's request to the kernel.
type Call struct {
	// Import indexes Layout().Imports, or is one of the constants below.
	Import int32
	// Args are the import's arguments; 32-bit ones are zero-extended. More than
	// nine that are all 32-bit come two to a word, the first in the low half.
	Args [9]uint64
}

// Calls that no module imports: the rewriter adds them.
const (
	// Safepoint arrives after about half a millisecond of computing. A result
	// of 1 makes the guest run its signal handlers before it carries on.
	Safepoint = -1 - iota
	// Grow stands for memory.grow of Args[0] pages. The kernel calls
	// Instance.Grow and answers with the old size, or refuses with -1.
	Grow
	// Return reports that _start returned.
	Return
)

// Results that make a guest leave the host's stack with its call unanswered.
const (
	// Suspend saves the guest's frames, so that Run can resume it.
	Suspend = math.MinInt64 + iota
	// Abandon drops them.
	Abandon
)

// A Stack is a suspended guest's frames and globals.
type Stack struct {
	Words []uint64
	// Floor is the address below which memory is dead.
	Floor uint32
}

// An Instance is a memory and a stack. One goroutine uses it at a time.
type Instance interface {
	// Run starts the guest if its stack is empty, and otherwise resumes it with
	// result as the answer to its last call. For each call it fills in *call,
	// and then either asks serve for the answer on top of the guest's stack, or
	// acts as if serve had said Suspend. It returns nil once the guest has left
	// the host's stack with *call unanswered, or a *Trap.
	Run(result int64, call *Call, serve func() int64) error

	// Read and Write copy from and to memory. They copy nothing and report
	// false if any byte is out of range.
	Read(addr uint32, b []byte) bool
	Write(addr uint32, b []byte) bool
	// Pages is the size of memory as the guest sees it.
	Pages() uint32
	// Grow adds zeroed pages. It may be called from serve.
	Grow(pages uint32) bool
	// Footprint is the host memory that the guest's stacks take: the used part
	// of its C stack, its frames on the host's stack and its saved frames.
	Footprint() int64

	// Stack returns a copy of a suspended guest's stack. SetStack installs one;
	// a forged stack can only make the guest misbehave or trap.
	Stack() Stack
	SetStack(Stack)
	// Clone copies a suspended guest: its stack and its memory above the floor.
	Clone() (Instance, error)
	// Release ends the instance. No later instance can see a byte of it.
	Release()
}

// A Trap is a fault in guest code.
type Trap struct {
	Kind   TrapKind
	Reason string // one line, such as "out of bounds memory access"
}

func (t *Trap) Error() string { return t.Reason }

// TrapKind sorts traps by the signal that Linux would send.
type TrapKind int

// The kinds of trap.
const (
	BadAccess      TrapKind = iota // memory, tables and stack overflow: SIGSEGV
	BadInstruction                 // unreachable: SIGILL
	BadArithmetic                  // division and conversion: SIGFPE
)
