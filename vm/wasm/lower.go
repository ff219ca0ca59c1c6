package wasm

import "slices"

const (
	// A copy or fill of a constant length up to this needs no safepoint.
	maxInlineBytes = 512
	// frameBytes is about what a native frame takes besides its locals.
	frameBytes = 96
)

// A lowerer turns a function's source into a body.
type lowerer struct {
	operands
	prober
	w        *rewriter
	f        *function
	declared int // locals that the source may name
	frames   []frame

	dead    bool // the current instruction cannot be reached
	skipped int  // blocks opened in dead code
	cost    cost // of getting here, from the entry or from a tick in the middle
	total   cost // of the whole function

	edges       int
	calleeStack int       // the most of any callee
	history     [3]recent // the latest first
}

// recent is what is remembered of an instruction.
type recent struct {
	op    byte
	index uint32
	value int64
}

// A frame is an open block of the source.
type frame struct {
	label     labelID
	op        byte
	sig       signature
	floor     int
	entryCost cost
	cost      cost // of reaching its label by a branch
}

func (f *frame) carried() typeList {
	if f.op == opLoop {
		return f.sig.params
	}
	return f.sig.results
}

// lower returns a body that is valid until the next call.
func (l *lowerer) lower(w *rewriter, index uint32) *body {
	old := l.body
	*l = lowerer{w: w, total: noPath, f: w.funcs[index], frames: l.frames[:0], operands: operands{
		stack: l.stack[:0], origins: l.origins[:0], temps: map[temp]uint32{},
		body: body{
			index: index, sig: w.signature(index),
			nodes: old.nodes[:0], plain: old.plain[:0], labels: old.labels[:0], sites: old.sites[:0], probes: old.probes[:0],
		},
	}}
	r := l.f.source
	l.locals = []valType(l.sig.params)
	declaredLocals(&r, func(count int, t valType) {
		w.spend(count)
		for range count {
			l.newLocal(t)
		}
	})
	l.declared = len(l.locals)
	l.prober = prober{assigned: make([]int, l.declared), runs: make([]run, l.declared), frame: absent}

	outOfFuel := l.openLabel(opBlock)
	l.node(nodeEntry, outOfFuel)
	l.open(opBlock, signature{results: l.sig.results})
	var in instruction
	for len(l.frames) > 0 {
		in.decode(&r)
		if l.dead {
			l.skip(&in)
		} else {
			l.instruction(&in)
		}
		l.history = [...]recent{{in.op, in.index, in.value}, l.history[0], l.history[1]}
	}
	if len(r) > 0 {
		malformed("function %d goes on after its end", index)
	}
	l.leave()
	l.closeLabel(outOfFuel)
	if l.finishEntry(); w.opts.Coax {
		l.zero = l.newLocal(i32)
	}
	return &l.body
}

// finishEntry decides whether the function ticks on entry. One that finds no fuel takes a safepoint
// and calls itself afresh, so that the slow path never joins the fast one.
func (l *lowerer) finishEntry() {
	f := l.f
	stack := frameBytes + 8*len(l.locals) + l.calleeStack
	if f.ticks = !f.trusted && (f.ticks || l.total.most > maxUntickedCost); !f.ticks {
		f.cost, f.stack = cost{least: min(l.total.least, l.total.most), most: l.total.most}, stack
		l.node(opUnreachable, 0)
		return
	}
	// Paying for locals too bounds how far the native stack can grow between safepoints.
	l.charge = l.total.charge() + len(l.locals)/4
	if opts := l.w.opts; opts.NativeStack > 0 {
		l.deposit = min(stack, opts.NativeStack) * int(opts.Fuel) / opts.NativeStack
	}
	f.unwinds, l.floor, l.spilled, l.stack = true, 0, 0, l.stack[:0]
	l.call(l.w.safepoint)
	for param := range uint32(len(l.sig.params)) {
		l.node(opLocalGet, param)
	}
	l.pushAll(l.sig.params)
	l.call(l.index)
	l.leave()
}

func (l *lowerer) leave() {
	l.total = l.total.or(l.cost)
	l.pop(len(l.sig.results))
	l.node(opReturn, 0)
}

// skip passes over an instruction that cannot be reached.
func (l *lowerer) skip(in *instruction) {
	switch {
	case in.imm == immBlock:
		l.skipped++
	case in.op == opEnd && l.skipped > 0:
		l.skipped--
	case in.op == opEnd:
		l.end()
	case in.op == opElse && l.skipped == 0:
		l.otherwise()
	}
}

func (l *lowerer) instruction(in *instruction) {
	l.cost = l.cost.plus(cost{least: 1, most: 1})
	if l.total.most = max(l.total.most, l.cost.most); l.cost.most > maxStretch {
		l.tick(l.cost.charge())
		l.cost = cost{accesses: l.cost.accesses}
	}
	if in.op < opDrop || in.op == opMemoryGrow {
		l.runStart = len(l.nodes)
	}
	switch in.op {
	case opNop:
	case opBlock, opLoop, opIf:
		l.open(in.op, l.blockType(in.value))
	case opElse:
		l.otherwise()
	case opEnd:
		l.end()
	case opBr, opBrIf, opBrTable:
		l.branch(in)
	case opReturn:
		l.leave()
		l.dead = true
	case opUnreachable:
		l.node(opUnreachable, 0)
		l.dead = true
	case opCall:
		l.call(l.w.callee(l.f, in.index))
	case opCallIndirect:
		l.callIndirect(in.index)
	case opLocalGet, opLocalSet, opLocalTee:
		l.local(in.op, in.index)
	case opGlobalGet, opGlobalSet:
		l.global(in.op, in.index)
	case opSelect, opTypedSelect:
		t := l.stack[l.base(3)]
		l.pop(3)
		l.plain.op(opSelect)
		l.push(t)
	case opMemorySize:
		l.plain.host(hostPages)
		l.push(i32)
	case opMemoryGrow:
		l.call(l.w.grow)
	default:
		l.compute(in)
	}
}

func (l *lowerer) compute(in *instruction) {
	if in.op == prefixMisc && in.sub >= miscMemoryCopy && !l.f.trusted {
		switch {
		case l.history[0].op == opI32Const && uint32(l.history[0].value) <= maxInlineBytes:
			l.cost = l.cost.plus(hiddenCall)
		case in.sub == miscMemoryCopy:
			l.call(l.w.copy)
			return
		default:
			l.call(l.w.fill)
			return
		}
	}
	if in.op == opI32Const && in.value == 0 && l.w.opts.Coax {
		l.pushNode(nodeZero, 0, i32)
		return
	}
	if in.imm == immAddress || in.imm == immAddressLane {
		l.cost.accesses++
		l.probe(in)
	}
	l.pop(int(in.pops))
	if in.encode(&l.plain); in.result != none {
		l.push(in.result)
	}
}

func (l *lowerer) local(op byte, index uint32) {
	if int(index) >= l.declared {
		malformed("there is no local %d", index)
	}
	if op != opLocalGet {
		l.pop(1)
		l.assign(index)
	}
	if op == opLocalSet {
		l.node(op, index)
	} else {
		l.pushNode(op, index, l.locals[index])
	}
}

func (l *lowerer) global(op byte, index uint32) {
	if !l.f.trusted && int(index) >= l.w.original.globals {
		malformed("there is no global %d", index)
	}
	if op == opGlobalSet {
		l.pop(1)
	} else {
		l.push(l.w.globals[index].typ)
	}
	l.plain.op(op).u32(index)
	// An addition is an epilogue's, which only gives stack back.
	if op == opGlobalSet && index == l.w.stackPointer && l.w.lowWater != absent && l.history[0].op != opI32Add {
		l.w.lowerLowWater(&l.plain)
	}
}

func (l *lowerer) typeAt(index int64) signature {
	if index >= int64(l.w.original.types) {
		malformed("there is no type %d", index)
	}
	return l.w.types[index]
}

func (l *lowerer) blockType(encoded int64) signature {
	switch r := (reader{byte(encoded & 0x7f)}); {
	case encoded >= 0:
		return l.typeAt(encoded)
	case r[0] == voidBlock:
		return signature{}
	default:
		return signature{results: types(r.valType())}
	}
}

func (l *lowerer) openLabel(op byte) labelID {
	id := labelID(len(l.labels))
	l.edge()
	if op == opLoop {
		l.sites = append(l.sites, site{})
	}
	l.labels = append(l.labels, label{op: op, firstSite: len(l.sites)})
	if op == opIf {
		l.labels = append(l.labels, label{op: opElse})
	}
	l.node(op, id)
	return id
}

func (l *lowerer) closeLabel(id labelID) {
	l.labels[id].end, l.labels[id].endSite = len(l.nodes), len(l.sites)
	l.node(opEnd, id)
}

func (l *lowerer) open(op byte, sig signature) {
	limit(len(l.frames), maxNesting, "nested blocks")
	l.w.spend(len(sig.params) + len(sig.results))
	switch op {
	case opIf:
		l.popAlone(1)
	case opLoop:
		l.send(sig.params)
		l.spill()
	default:
		l.spill()
	}
	id := l.openLabel(op)
	if op == opLoop {
		l.receive(sig.params)
	}
	l.floor = l.base(len(sig.params))
	l.frames = append(l.frames, frame{label: id, op: op, sig: sig, floor: l.floor, entryCost: l.cost, cost: noPath})
}

// fallOut finishes an arm of the innermost block.
func (l *lowerer) fallOut() *frame {
	f := &l.frames[len(l.frames)-1]
	if l.dead {
		l.cost = noPath
	} else if l.send(f.sig.results); len(l.stack) != f.floor {
		malformed("function %d leaves values on the stack", l.index)
	}
	l.stack, l.spilled, l.dead = l.stack[:f.floor], f.floor, false
	return f
}

func (l *lowerer) otherwise() {
	f := l.fallOut()
	if f.op != opIf {
		malformed("function %d has an else without an if", l.index)
	}
	l.labels[f.label].hasElse = true
	l.node(opElse, f.label)
	f.op, f.cost, l.cost = opElse, f.cost.or(l.cost), f.entryCost
	// The first arm did not run, so the parameters are still in their slots.
	l.pushAll(f.sig.params)
	l.spilled = len(l.stack)
}

func (l *lowerer) end() {
	if f := l.frames[len(l.frames)-1]; f.op == opIf && f.sig != (signature{}) {
		l.otherwise()
	}
	f := *l.fallOut()
	switch f.op {
	case opLoop:
		l.labels[f.label].charge = f.cost.minus(f.entryCost).charge()
	case opIf:
		l.cost = l.cost.or(f.cost).or(f.entryCost)
	default:
		l.cost = l.cost.or(f.cost)
	}
	l.closeLabel(f.label)
	l.receive(f.sig.results)
	if l.frames = l.frames[:len(l.frames)-1]; len(l.frames) > 0 {
		l.floor = l.frames[len(l.frames)-1].floor
	}
}

// reach finds the block that a branch names, and notes the cost of getting there.
func (l *lowerer) reach(depth uint32) *frame {
	if int(depth) >= len(l.frames) {
		malformed("there is no label %d", depth)
	}
	f := &l.frames[len(l.frames)-1-int(depth)]
	f.cost = f.cost.or(l.cost)
	l.w.spend(len(f.carried()))
	l.edge()
	return f
}

func (l *lowerer) branch(in *instruction) {
	switch in.op {
	case opBr:
		f := l.reach(in.index)
		l.send(f.carried())
		l.node(opBr, f.label)
	case opBrIf:
		f := l.reach(in.index)
		l.popCondition(f.carried())
		l.node(opBrIf, f.label)
		if op := l.history[0].op; l.w.opts.Coax && op >= opI32Eqz && op <= opF64Ge {
			l.nodes[len(l.nodes)-1].compared = true
			l.labels[f.label].compares++
		}
	default:
		carried := l.reach(in.targets[0]).carried()
		table := slices.Clone(in.targets)
		for i, depth := range table {
			f := l.reach(depth)
			if table[i] = f.label; f.carried() != carried {
				malformed("function %d has a branch table with labels of different types", l.index)
			}
		}
		l.popCondition(carried)
		l.node(opBrTable, uint32(len(l.tables)))
		l.tables = append(l.tables, table)
	}
	l.dead = in.op != opBrIf
}

func (l *lowerer) call(index uint32) {
	callee, sig := l.w.funcs[index], l.w.signature(index)
	l.w.spend(len(sig.params))
	l.cost, l.calleeStack = l.cost.plus(callee.cost), max(l.calleeStack, callee.stack)
	switch {
	case index == l.w.setjmp:
		l.popAlone(1)
		l.setjmps = append(l.setjmps, len(l.sites))
		l.site(sig.results, true)
		l.tick(maxUntickedCost) // longjmp makes loops too
	case callee.unwinds:
		l.popAlone(len(sig.params))
		l.plain.call(index)
		l.site(sig.results, false)
	default:
		l.pop(len(sig.params))
		l.plain.call(index)
		l.pushAll(sig.results)
	}
}

func (l *lowerer) callIndirect(typ uint32) {
	sig := l.typeAt(int64(typ))
	l.w.spend(len(sig.params))
	l.cost = l.cost.plus(hiddenCall)
	l.f.ticks = true // it may be part of a cycle
	l.popAlone(len(sig.params) + 1)
	l.plain.op(opCallIndirect).u32(typ).op(0)
	l.site(sig.results, false)
}

// site follows a call that may unwind.
func (l *lowerer) site(results typeList, setjmp bool) {
	s := site{setjmp: setjmp}
	l.edge()
	l.runStart = len(l.nodes)
	for i := range len(results) {
		l.push(results.at(i))
		s.results = append(s.results, l.slot(len(l.stack)-1))
	}
	l.spilled = len(l.stack)
	l.node(nodeSite, uint32(len(l.sites)))
	l.sites = append(l.sites, s)
	l.fetch(len(results))
}

// tick puts a safepoint in straight code.
func (l *lowerer) tick(charge int) {
	l.spill()
	l.w.outOfFuel(&l.plain)
	id := l.openLabel(opIf)
	l.plain.call(l.w.safepoint)
	l.site("", false)
	l.closeLabel(id)
	l.w.burn(&l.plain, charge)
}
