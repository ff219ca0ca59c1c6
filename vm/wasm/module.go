// Package wasm rewrites a WebAssembly module so that the kernel can stop it
// anywhere, write its call stack down and carry on from that record.
package wasm

// PageSize is the unit in which linear memory grows.
const PageSize = 64 << 10

// Import is a function that the original module expects from its host.
type Import struct {
	Module, Name string
}

// Segment is a run of bytes that a fresh memory starts with.
type Segment struct {
	Addr uint32
	Data []byte
}

// Layout is what the kernel needs to know about a module besides its code.
type Layout struct {
	Imports  []Import
	Data     []Segment
	Pages    uint32 // initial size of memory
	MaxPages uint32
	// StackTop is where the C stack starts when it is the first thing in
	// memory, so that all below the stack pointer is dead. Otherwise it is 0.
	StackTop uint32
}
