package wazero

import (
	"bytes"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"

	"dormouse/vm/wasm"
)

// A reused memory keeps the pages around the top of the C stack, where nearly every short process
// lives: clearing a page costs a tenth of faulting it in again.
const (
	warmStack = 64 << 10
	warmHeap  = 2 << 20
)

// hugeHeap is the size from which a heap gets huge pages, each of which saves 511 faults. Its two ends
// may then take 4 MiB that nobody is charged for, which must stay a small part of it.
const hugeHeap = 32 << 20

var zeroPage [4096]byte

// A memory is a guest's linear memory, mapped outside Go's heap so that untouched pages cost
// nothing. All of mapped beyond size is zero.
type memory struct {
	layout    *wasm.Layout
	mapped    []byte
	size      int
	huge      bool
	shrinking bool
}

func newMemory(layout *wasm.Layout) (*memory, error) {
	mapped, err := reserve(int(layout.Pages)*wasm.PageSize, int(layout.MaxPages)*wasm.PageSize)
	return &memory{layout: layout, mapped: mapped}, err
}

func (m *memory) initial() int { return int(m.layout.Pages) * wasm.PageSize }

// Allocate implements experimental.MemoryAllocator.
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements experimental.LinearMemory.
func (m *memory) Reallocate(size uint64) []byte {
	if m.shrinking {
		size = uint64(m.initial())
	}
	if int(size) > len(m.mapped) {
		mapped, err := extend(m.mapped, int(m.layout.MaxPages)*wasm.PageSize)
		if err != nil {
			return nil
		}
		m.mapped = mapped
	}
	m.size = int(size)
	if huge := m.size-m.initial() >= hugeHeap; huge != m.huge {
		m.huge = huge
		useHugePages(m.mapped, huge)
	}
	return m.mapped[:size:size]
}

// Free implements experimental.LinearMemory.
func (m *memory) Free() {
	if m.mapped != nil {
		_ = unix.Munmap(m.mapped) // fails only at the limit on mappings, where nothing can be done
		m.mapped, m.size = nil, 0
	}
}

// shrink returns to the initial size. wazero only knows growing, but takes the new bounds from the
// slice that Reallocate returns.
func (m *memory) shrink(guest api.Memory) bool {
	if m.size > m.initial() {
		m.shrinking = true
		guest.Grow(1)
		m.shrinking = false
	}
	return int(guest.Size()) == m.initial()
}

// scrub zeroes the memory.
func (m *memory) scrub() bool {
	if m.huge {
		return discard(m.mapped) == nil
	}
	top := int(m.layout.StackTop) &^ (wasm.PageSize - 1)
	from, to := max(0, top-warmStack), min(m.size, top+warmHeap)
	for at := from; at < to; at += len(zeroPage) {
		if page := m.mapped[at:][:len(zeroPage)]; !bytes.Equal(page, zeroPage[:]) {
			clear(page)
		}
	}
	return (from == 0 || discard(m.mapped[:from]) == nil) && (to == m.size || discard(m.mapped[to:m.size]) == nil)
}

// copyFrom fills a zeroed memory from another of its size, above floor. It leaves pages of zeros untouched.
func (m *memory) copyFrom(other *memory, floor int) {
	for at := floor; at < m.size; {
		page := other.mapped[at : at+len(zeroPage)-at%len(zeroPage)]
		if !bytes.Equal(page, zeroPage[:len(page)]) {
			copy(m.mapped[at:], page)
		}
		at += len(page)
	}
}
