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

// run is a module's wasm.RunExport in some memory. It returns trapped if the guest did.
//
//go:wasmimport engine run
func run(module, memory, resume uint32, result int64) uint32

const trapped = 1<<32 - 1

func address[T any](p *T) uint32 { return uint32(uintptr(unsafe.Pointer(p))) }

// bounds are the addresses at which words start and end.
func bounds(words []uint64) (start, end uint32) {
	start = address(unsafe.SliceData(words))
	return start, start + 8*uint32(len(words))
}

func pointer(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }
