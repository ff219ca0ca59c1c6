//go:build js

package browser

import (
	"slices"

	"dormouse/vm/wasm"
)

const (
	// A browser has address space for about 120 memories, which the site's other tabs may share.
	maxMemories = 48
	// A memory cannot shrink, so one that has grown past this is not reused, nor parked if another can be.
	largePages = 512
	// nullBytes is where writes through a null pointer land.
	nullBytes = 4096
)

// A memory is a WebAssembly.Memory. It is all zeros unless it has a user.
type memory struct {
	id       uint32
	pages    uint32 // at least as many as its user sees
	dirty    uint32 // the lowest address that may have been written
	user     *instance
	modules  map[uint32]bool // those that have been instantiated on it
	lastUsed uint64
}

func (m *memory) touch(addr uint32) { m.dirty = min(m.dirty, addr) }

func (m *memory) ensure(pages uint32) bool {
	if pages > m.pages {
		m.pages = ensure(m.id, pages)
	}
	return pages <= m.pages
}

// A pool lends memories to instances. When it has none left it parks the instance that has been idle
// longest, by copying its bytes out.
type pool struct {
	free, used []*memory
	clock      uint64
}

// bind makes sure that an instance has a memory, without parking keep.
func (p *pool) bind(in, keep *instance) bool {
	if in.memory == nil {
		m := p.take(in.program.module, keep)
		if m == nil {
			return false
		}
		if !m.ensure(in.pages) {
			p.free = append(p.free, m)
			return false
		}
		m.user, m.dirty, in.memory, p.used = in, in.size(), m, append(p.used, m)
		if m.modules[in.program.module] = true; len(in.parked) > 0 {
			m.touch(in.parkedAt)
			write(m.id, in.parkedAt, pointer(in.parked), uint32(len(in.parked)))
			in.parked = nil
		}
	}
	p.clock++
	in.memory.lastUsed = p.clock
	return true
}

// take prefers a memory that the module has run in, since instantiating costs more than most processes do.
func (p *pool) take(module uint32, keep *instance) *memory {
	for len(p.free) == 0 {
		if len(p.used) < maxMemories {
			if id := newMemory(); id != 0 {
				return &memory{id: id, modules: map[uint32]bool{}}
			}
		}
		if !p.park(keep) {
			return nil
		}
	}
	best := len(p.free) - 1
	for i, m := range p.free {
		if m.modules[module] {
			best = i
		}
	}
	m := p.free[best]
	p.free = slices.Delete(p.free, best, best+1)
	return m
}

// forget drops a module that nothing uses any more.
func (p *pool) forget(module uint32) {
	for _, m := range slices.Concat(p.free, p.used) {
		delete(m.modules, module)
	}
	dropModule(module)
}

func (p *pool) park(keep *instance) bool {
	rank := func(m *memory) uint64 {
		if m.pages > largePages {
			return p.clock + uint64(m.pages)
		}
		return m.lastUsed
	}
	var idlest *memory
	for _, m := range p.used {
		if m.user != keep && (idlest == nil || rank(m) < rank(idlest)) {
			idlest = m
		}
	}
	if idlest == nil {
		return false
	}
	in := idlest.user
	// What is being loaded may lie below the floor until its stack arrives.
	if in.parkedAt = in.floor(); len(in.saved) == 0 {
		in.parkedAt = idlest.dirty
	}
	in.parked = make([]byte, in.size()-in.parkedAt)
	read(idlest.id, in.parkedAt, pointer(in.parked), uint32(len(in.parked)))
	p.unbind(in)
	return true
}

// unbind takes an instance's memory back. Clearing all of a C stack's reserve would cost more than
// most processes do, so the image's programs are trusted to have kept to what they asked for.
func (p *pool) unbind(in *instance) {
	m := in.memory
	m.user, in.memory = nil, nil
	p.used = slices.DeleteFunc(p.used, func(other *memory) bool { return other == m })
	switch {
	case m.pages > largePages:
		dropMemory(m.id)
		return
	case in.program.shared && len(in.saved) > 0:
		zero(m.id, 0, min(nullBytes, m.dirty))
		zero(m.id, m.dirty, in.size())
	default:
		zero(m.id, 0, m.pages*wasm.PageSize)
	}
	p.free = append(p.free, m)
}
