//go:build js

package browser

import "unsafe"

// These are implemented in frontend/src/tab/engine.ts. They are plain imports because a call through
// syscall/js costs a hundred times as much. Memories and modules go by number; 0 is none.

//go:wasmimport engine newMemory
func newMemory() uint32

//go:wasmimport engine dropMemory
func dropMemory(memory uint32)

// ensure grows a memory to at least so many pages, and returns its size, which is less if it failed.
//
//go:wasmimport engine ensure
func ensure(memory, pages uint32) uint32

//go:wasmimport engine read
func read(memory, addr uint32, to unsafe.Pointer, length uint32)

//go:wasmimport engine write
func write(memory, addr uint32, from unsafe.Pointer, length uint32)

//go:wasmimport engine copy
func copyRange(to, from, start, end uint32)

//go:wasmimport engine zero
func zero(memory, start, end uint32)

//go:wasmimport engine dropModule
func dropModule(module uint32)

// run runs a module in a memory until it has unwound. It reports false after a trap.
//
//go:wasmimport engine run
func run(module, memory uint32, state unsafe.Pointer) bool

// A runState is what run reads and writes, in the layout that engine.ts expects.
type runState struct {
	result uint64
	args   [9]uint64
	call   int32
	pages  uint32

	saved      uint32 // the address of the saved words
	savedCount uint32 // lowered as they are popped
	unwound    uint32 // the address of room for pushed words
	room       uint32
	pushed     uint32
	lowWater   uint32
}

func address(words []uint64) uint32 { return uint32(uintptr(unsafe.Pointer(unsafe.SliceData(words)))) }

func pointer(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }
