package wasm

import "slices"

// WebAssembly cannot jump into a block, but a block's opening does nothing, so it can be moved to
// the start of the enclosing loop or function. Every site there is then one forward branch away.
// A loop cannot be opened early. Either its remaining iteration is written out ahead of it, or it
// dispatches again at its own head.

// An entry is where to branch in order to reach the sites numbered up to last.
type entry struct {
	last  int
	label labelID
}

// peelBudget is how many nodes may be written a second time so that resumed loops run at full speed.
func peelBudget(b *body) int { return min(2*len(b.nodes), 100_000) }

// enterable writes a region that begins by dispatching to the sites in it. If it can also be
// entered at its top, a target of 0 means that.
func (e *emitter) enterable(fromTop bool, body func()) {
	outer := len(e.entries)
	moved := e.region(body, func() {
		entries, target := e.entries[outer:], e.local(e.b.target)
		switch {
		case len(entries) == 0:
		case fromTop:
			inside := e.newLabel()
			e.get(target)
			e.step(opIf, inside)
			e.dispatch(entries, target)
			e.step(opEnd, inside)
		default:
			e.dispatch(entries, target)
		}
	})
	e.entries = e.entries[:outer]
	e.w.spend(moved / 16)
}

// dispatch branches to an entry by binary search.
func (e *emitter) dispatch(entries []entry, target uint32) {
	for len(entries) > 1 {
		half := len(entries) / 2
		e.get(target).i32(int32(entries[half-1].last)).op(opI32LeU)
		if half == 1 {
			e.step(opBrIf, entries[0].label)
		} else {
			lower := e.newLabel()
			e.step(opIf, lower)
			e.dispatch(entries[:half], target)
			e.step(opEnd, lower)
		}
		entries = entries[half:]
	}
	e.step(opBr, entries[0].label)
}

// entryHere makes this the place where dispatching to the sites before end arrives.
func (e *emitter) entryHere(end int) {
	label := e.newLabel()
	e.land(label)
	e.entries = append(e.entries, entry{end, label})
}

// entered reports whether this copy can be entered at one of sites[first:end].
func (e *emitter) entered(first, end int) bool {
	if e.resuming {
		return first < end
	}
	i, _ := slices.BinarySearch(e.b.setjmps, first)
	return i < len(e.b.setjmps) && e.b.setjmps[i] < end
}

// reenterable writes nodes[from:to] as code that can be entered at its sites.
func (e *emitter) reenterable(from, to int) {
	for i := from; i < to; i++ {
		e.plainBefore(i)
		switch n := e.b.nodes[i]; n.op {
		case opLoop:
			e.reenterableLoop(i)
			i = e.b.labels[n.arg].end
		case opBlock, opIf:
			if l := &e.b.labels[n.arg]; !e.entered(l.firstSite, l.endSite) {
				e.node(i)
				e.straight(i+1, l.end+1)
				i = l.end
			} else if n.op == opIf && l.hasElse {
				e.op(opI32Eqz)
				e.step(opBrIf, n.arg+1)
			} else if n.op == opIf {
				e.op(opI32Eqz)
				e.step(opBrIf, n.arg)
			}
		case opElse:
			e.step(opBr, n.arg)
			e.land(n.arg + 1)
		case opEnd:
			e.land(n.arg)
		case nodeSite:
			site := int(n.arg)
			e.afterCall(site)
			if e.landingPad(site); !e.b.sites[site].setjmp {
				e.checkMode(site)
			}
		default:
			e.node(i)
		}
	}
}

func (e *emitter) reenterableLoop(i int) {
	id := e.b.nodes[i].arg
	l := &e.b.labels[id]
	safepoint := l.firstSite - 1
	if e.landingPad(safepoint) {
		e.checkMode(safepoint)
	}
	switch size := l.end - i; {
	case !e.entered(l.firstSite, l.endSite):
		e.straightLoop(i)
	case size <= e.spare:
		e.spare -= size
		done := e.newLabel()
		e.step(opBr, id)
		e.reenterable(i+1, l.end)
		e.plainBefore(l.end)
		e.step(opBr, done)
		e.land(id)
		e.straightLoop(i)
		e.land(done)
	default:
		e.entryHere(l.endSite)
		// Dispatching comes before the tick, which must not save locals that are yet to be loaded.
		e.loop(i, func(iteration func(nodes func(from, to int))) {
			e.enterable(true, func() { iteration(e.reenterable) })
		})
	}
}

// landingPad writes the way in at a site, if this copy has one. It comes before the site's check of
// the mode, so that a longjmp passes through saved frames as it does through live ones.
func (e *emitter) landingPad(site int) bool {
	if !e.entered(site, site+1) {
		return false
	}
	s, past := &e.b.sites[site], e.newLabel()
	e.step(opBr, past)
	e.entryHere(site + 1)
	if s.setjmp {
		e.getAll(s.shadows)
		e.setAll(s.saved)
	} else {
		for batch := range slices.Chunk(s.saved, maxBatch) {
			e.call(e.w.loader(e.b.typesOf(batch)))
			e.setAll(batch)
		}
	}
	e.w.takeResults(&e.code, e.b.typesOf(s.results))
	e.setAll(s.results)
	e.i32(0).set(e.local(e.b.target))
	e.land(past)
	return true
}
