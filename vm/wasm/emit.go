package wasm

import "slices"

// maxBatch is the most values that one call saves or loads.
const maxBatch = 24

// An emitter writes the two copies of a body. Both have this form:
//
//	dispatch to the site being entered, if that is possible
//	the function's own code, with "if mode: goto stub n" after each call that may unwind
//	stub 1: save(function, site, live locals); goto leave
//	stub 2: …
//	leave:  if this is a longjmp to here, dispatch again; otherwise return zeros
type emitter struct {
	assembler
	w *rewriter
	b *body

	resuming bool                // this is the resume copy
	stubs    labelID             // the first site's stub; the others follow
	entries  []entry             // where the open regions can be entered
	ramps    map[labelID]labelID // for open blocks that have some, the last one taken
	spare    int                 // nodes that may still be duplicated
}

// fastCopy is the copy that calls reach.
func (e *emitter) fastCopy(w *rewriter, b *body) code {
	e.w, e.b, e.resuming = w, b, false
	var out code
	return e.function(*out.locals(b.locals[len(b.sig.params):]...))
}

// resumeCopy takes the number of a site, loads the frame that was saved there and carries on. It
// leaves its results in globals.
func (e *emitter) resumeCopy(w *rewriter, b *body) code {
	e.w, e.b, e.resuming = w, b, true
	var out code
	return e.function(*out.locals(b.locals...).get(0).set(e.local(b.target)))
}

// local gives a local's index in this copy.
func (e *emitter) local(index uint32) uint32 {
	if e.resuming {
		return index + 1
	}
	return index
}

func (e *emitter) getAll(locals []uint32) {
	for _, local := range locals {
		e.get(e.local(local))
	}
}

func (e *emitter) setAll(locals []uint32) {
	for _, local := range slices.Backward(locals) {
		e.set(e.local(local))
	}
}

func (e *emitter) function(out code) code {
	b := e.b
	e.reset(len(b.labels) + len(b.sites))
	e.stubs, e.spare = labelID(len(b.labels)), peelBudget(b)
	e.ramps = map[labelID]labelID{}
	again := e.newLabel()
	if len(b.setjmps) > 0 {
		e.step(opLoop, again)
	}
	e.enterable(!e.resuming, func() {
		e.reenterable(0, len(b.nodes))
		e.writeStubs()
	})
	if len(b.setjmps) > 0 {
		e.catch(again)
		e.step(opEnd, again)
	}
	if !e.resuming {
		for i := range len(b.sig.results) {
			e.zero(b.sig.results.at(i))
		}
	}
	e.op(opEnd)
	out, depths := e.link(out)
	e.w.spend(depths / 256) // wazero walks the open blocks for each branch
	return out
}

// writeStubs puts all the code for unwinding after the function's own, out of the way.
func (e *emitter) writeStubs() {
	leave := e.newLabel()
	for i, s := range e.b.sites {
		if s.setjmp {
			continue
		}
		e.land(e.stubs + labelID(i))
		e.i64(int64(e.b.index)<<32 | int64(i+1))
		first := types(i64)
		for batch := range slices.Chunk(s.saved, maxBatch) {
			e.getAll(batch)
			e.call(e.w.saver(first + e.b.typesOf(batch)))
			first = ""
		}
		if first != "" {
			e.call(e.w.saver(first))
		}
		e.step(opBr, leave)
	}
	e.land(leave)
}

func (e *emitter) checkMode(site int) {
	e.global(e.w.mode)
	e.step(opBrIf, e.stubs+labelID(site))
}

// plainBefore copies the plain code that precedes a node.
func (e *emitter) plainBefore(i int) {
	if i > 0 {
		e.op(e.b.plain[e.b.nodes[i-1].plainEnd:e.b.nodes[i].plainEnd]...)
	}
}

// straight writes nodes[from:to] as code that is only ever entered at its top.
func (e *emitter) straight(from, to int) {
	for i := from; i < to; i++ {
		e.plainBefore(i)
		i = e.node(i)
	}
}

// node writes one node, or a whole loop, and returns the index of the last node that it wrote.
func (e *emitter) node(i int) int {
	switch n := e.b.nodes[i]; n.op {
	case opLocalGet, opLocalSet, opLocalTee:
		e.op(n.op).u32(e.local(n.arg))
	case opLoop:
		e.straightLoop(i)
		return e.b.labels[n.arg].end
	case opBlock:
		e.openBlock(n.arg)
	case opEnd:
		e.closeBlock(n.arg)
	case opBrIf:
		e.branchIf(n)
	case opIf, opBr:
		e.step(n.op, n.arg)
	case nodeProbe:
		e.writeProbe(e.b.probes[n.arg])
	case nodeZero:
		if n.arg == 0 {
			e.i32(0)
		} else {
			e.get(e.local(e.b.zero))
		}
	case opBrTable:
		table := e.b.tables[n.arg]
		e.op(opBrTable).len(len(table) - 1)
		for _, id := range table {
			e.step(stepDepth, id)
		}
	case opReturn:
		if e.resuming && e.b.sig.results != "" {
			e.call(e.w.giver(e.b.sig.results))
		}
		if !e.resuming && e.b.deposit > 0 && i < e.b.labels[0].end {
			e.w.burn(&e.code, -e.b.deposit)
		}
		e.op(opReturn)
	case nodeEntry:
		if e.b.charge > 0 {
			e.tick(n.arg, e.b.charge+e.b.deposit)
		}
	case nodeSite:
		if e.afterCall(int(n.arg)); !e.b.sites[n.arg].setjmp {
			e.checkMode(int(n.arg))
		}
	default:
		e.op(n.op)
	}
	return i
}

// afterCall moves a site's results from the stack to their locals.
func (e *emitter) afterCall(site int) {
	s := &e.b.sites[site]
	if s.setjmp {
		token := e.local(e.b.token)
		e.i32(int32(site + 1)).get(token).call(e.w.mark).set(token)
		e.getAll(s.saved)
		e.setAll(s.shadows)
		e.i32(0)
	}
	e.setAll(s.results)
}

func (e *emitter) tick(outOfFuel labelID, charge int) {
	e.w.outOfFuel(&e.code)
	e.step(opBrIf, outOfFuel)
	e.w.burn(&e.code, charge)
}

func (e *emitter) straightLoop(i int) {
	e.loop(i, func(iteration func(nodes func(from, to int))) { iteration(e.straight) })
}

// loop writes the loop that starts at node i. The call of its safepoint stays outside it, where it
// cannot make the compiler keep the loop's variables in memory. The argument decides how the code
// of an iteration is written, and what surrounds it.
func (e *emitter) loop(i int, around func(iteration func(nodes func(from, to int)))) {
	id := e.b.nodes[i].arg
	l := &e.b.labels[id]
	done, refuelled, outOfFuel := e.newLabel(), e.newLabel(), e.newLabel()
	e.step(opBlock, done)
	e.step(opLoop, refuelled)
	e.step(opBlock, outOfFuel)
	e.step(opLoop, id)
	around(func(nodes func(from, to int)) {
		e.tick(outOfFuel, l.charge)
		nodes(i+1, l.end)
		e.plainBefore(l.end)
	})
	e.step(opBr, done)
	e.step(opEnd, id)
	e.step(opEnd, outOfFuel)
	e.call(e.w.safepoint)
	e.checkMode(l.firstSite - 1)
	e.step(opBr, refuelled)
	e.step(opEnd, refuelled)
	e.step(opEnd, done)
}

// catch stops a longjmp whose buffer was marked by this activation.
func (e *emitter) catch(again labelID) {
	w, other := e.w, e.newLabel()
	e.step(opBlock, other)
	e.global(w.mode).i32(modeJump).op(opI32Ne)
	e.step(opBrIf, other)
	e.global(w.jumpBuffer).mem(opI64Load, bufferToken).get(e.local(e.b.token)).op(opI64Eq, opI32Eqz)
	e.step(opBrIf, other)
	e.i32(modeRun).setGlobal(w.mode)
	e.global(w.jumpBuffer).mem(opI32Load, bufferSite).set(e.local(e.b.target))
	// The guest can write the buffer. Only a setjmp is sure to be followed by a tick.
	for _, site := range e.b.setjmps {
		e.get(e.local(e.b.target)).i32(int32(site + 1)).op(opI32Eq)
		e.step(opBrIf, again)
	}
	e.op(opUnreachable)
	e.step(opEnd, other)
}
