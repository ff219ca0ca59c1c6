package wasm

import (
	"cmp"
	"math"
	"slices"
)

// The functions that a rewritten module imports; see HostModule.
const (
	hostEnter = iota
	hostPush
	hostPop
	hostPages
	hostFunctions
)

// The protocol of enter, which package engine describes.
const (
	callArgs = 9

	callSafepoint = -1
	callGrow      = -2
	callReturn    = -3

	answerSuspend = math.MinInt64
	answerAbandon = math.MinInt64 + 1
)

// Values of the mode global. Any but modeRun makes every function return at once.
const (
	modeRun = iota
	modeJump
	modeSuspend
	modeAbandon
)

// Offsets in a jmp_buf.
const (
	bufferToken        = 0
	bufferSite         = 8
	bufferStackPointer = 12
)

const (
	defaultFuel = 1_500_000
	// Copies and fills go this many bytes at a time, and pay one fuel for every 1<<bulkShift.
	bulkChunk = 64 << 10
	bulkShift = 2
)

// runtime is what the rewriter adds to every module.
type runtime struct {
	// original counts what the executable came with, which is all that its code may name.
	original struct{ types, funcs, globals int }

	// Globals.
	mode, fuel         uint32
	tokens, jumpBuffer uint32   // with setjmp: the last token given out, and where longjmp is going
	lowWater           uint32   // the least value of the stack pointer, or absent
	results            []uint32 // the words that a resumed function returns
	state              []uint32 // those that are saved with the stack

	// Functions.
	main, safepoint, grow, copy, fill uint32
	setjmp, mark                      uint32

	typeIndexes map[signature]uint32
	shared      map[sharedKey]uint32
}

// A sharedKey identifies a function that is written once for each list of types that needs it.
type sharedKey struct {
	job  string
	list typeList
}

func newRewriter(m *module, opts Options) *rewriter {
	opts.Fuel = cmp.Or(opts.Fuel, defaultFuel)
	w := &rewriter{module: m, opts: opts}
	w.original.types, w.original.funcs, w.original.globals = len(m.types), len(m.funcs), len(m.globals)
	w.typeIndexes, w.shared, w.setjmp = map[signature]uint32{}, map[sharedKey]uint32{}, absent

	if m.stackPointer != absent {
		w.state = append(w.state, m.stackPointer)
	}
	for i, g := range m.globals {
		if g.mutable && uint32(i) != m.stackPointer {
			w.state = append(w.state, uint32(i))
		}
	}
	w.mode, w.fuel = w.newGlobal(i32, modeRun), w.newGlobal(i32, opts.Fuel)
	if w.lowWater = absent; opts.ImportMemory && m.layout.StackTop != 0 {
		w.lowWater = w.newGlobal(i32, 0)
	}
	if slices.ContainsFunc(m.layout.Imports, Import.jumps) {
		if m.stackPointer == absent {
			malformed("it imports setjmp or longjmp, and exports no %s", StackPointerExport)
		}
		w.tokens, w.jumpBuffer = w.newGlobal(i64, 0), w.newGlobal(i32, 0)
		w.state = append(w.state, w.tokens)
		w.mark = w.addMark()
	}

	unwind := w.addUnwind()
	for i, imp := range m.layout.Imports {
		w.replaceImport(uint32(i), imp, unwind)
	}
	stub := func(call int32, sig signature) uint32 {
		index := w.add(sig, w.stub(call, sig, unwind))
		w.funcs[index].unwinds = true
		return index
	}
	w.grow = stub(callGrow, signature{types(i32), types(i32)})
	w.safepoint = w.addSafepoint(stub(callSafepoint, signature{results: types(i32)}))
	w.main = w.addMain(stub(callReturn, signature{}))
	w.copy, w.fill = w.addBulk(miscMemoryCopy), w.addBulk(miscMemoryFill)
	return w
}

func (imp Import) jumps() bool {
	return imp.Module == "linux" && (imp.Name == "setjmp" || imp.Name == "longjmp")
}

func (w *rewriter) typeIndex(sig signature) uint32 {
	index, ok := w.typeIndexes[sig]
	if !ok {
		index = uint32(len(w.types))
		w.types, w.typeIndexes[sig] = append(w.types, sig), index
		limit(len(w.types), 10*maxTypes, "kinds of stack frame")
	}
	return index
}

func (w *rewriter) newGlobal(t valType, value int32) uint32 {
	init := instruction{shape: shape{imm: immI64}, op: opI32Const, value: int64(value)}
	if t == i64 {
		init.op = opI64Const
	}
	w.globals = append(w.globals, global{t, true, init})
	return uint32(len(w.globals) - 1)
}

// result is the global for one word of a resumed function's results.
func (w *rewriter) result(word int) uint32 {
	for len(w.results) <= word {
		w.results = append(w.results, w.newGlobal(i64, 0))
	}
	return w.results[word]
}

func (w *rewriter) outOfFuel(c *code) { c.global(w.fuel).i32(0).op(opI32LtS) }

func (w *rewriter) burn(c *code, charge int) {
	c.global(w.fuel).i32(int32(charge)).op(opI32Sub).setGlobal(w.fuel)
}

func (w *rewriter) replaceImport(index uint32, imp Import, unwind uint32) {
	f := w.funcs[index]
	f.unwinds, f.cost = true, hiddenCall
	switch {
	case !imp.jumps():
		f.body = w.stub(int32(index), w.signature(index), unwind)
	case imp.Name == "setjmp":
		// Direct calls become sites, and this body is left for indirect ones.
		w.setjmp = w.hook(index, "setjmp", signature{types(i32), types(i32)})
		f.body.locals().op(opUnreachable, opEnd)
	default:
		const buffer, value = 0, 1
		w.hook(index, "longjmp", signature{params: types(i32, i32)})
		f.body.locals().
			get(buffer).mem(opI32Load, bufferStackPointer).setGlobal(w.stackPointer).
			get(buffer).setGlobal(w.jumpBuffer).
			get(value).get(value).op(opI32Eqz, opI32Add).toWord(i32, 0).setGlobal(w.result(0)).
			i32(modeJump).setGlobal(w.mode).op(opEnd)
	}
}

// addMark writes mark(buffer, site, token) → token, the work of setjmp. An activation gets its
// token the first time.
func (w *rewriter) addMark() uint32 {
	const buffer, site, token = 0, 1, 2
	var c code
	c.locals().
		get(token).op(opI64Eqz).then().
		global(w.tokens).i64(1).op(opI64Add).tee(token).setGlobal(w.tokens).op(opEnd).
		get(buffer).get(token).mem(opI64Store, bufferToken).
		get(buffer).get(site).mem(opI32Store, bufferSite).
		get(buffer).global(w.stackPointer).mem(opI32Store, bufferStackPointer).
		get(token).op(opEnd)
	return w.add(signature{types(i32, i32, i64), types(i64)}, c)
}

// addUnwind writes unwind(answer), which sets the mode and saves the globals ahead of the frames.
func (w *rewriter) addUnwind() uint32 {
	var c code
	c.locals().
		i32(modeAbandon).setGlobal(w.mode).
		get(0).i64(answerSuspend).op(opI64Eq).then().
		i32(modeSuspend).setGlobal(w.mode)
	for _, g := range w.state {
		for word := range w.globals[g].typ.words() {
			c.global(g).toWord(w.globals[g].typ, word).host(hostPush)
		}
	}
	return w.add(signature{params: types(i64)}, *c.op(opEnd, opEnd))
}

// stub is a function that passes its call on to the kernel. It needs no frame: when the guest is
// resumed, the answer goes straight to its caller.
func (w *rewriter) stub(call int32, sig signature, unwind uint32) (c code) {
	if len(sig.results) > 1 || sig.results == types(v128) {
		unsupported("imports that return more than 64 bits")
	}
	answer := uint32(len(sig.params))
	c.locals(i64).i32(call)
	perWord := 1
	if len(sig.params) > callArgs && sig.params == repeated(i32, len(sig.params)) {
		perWord = 2
	}
	for word := range callArgs {
		i := word * perWord
		if i >= len(sig.params) {
			c.i64(0)
			continue
		}
		if c.get(uint32(i)).toWord(sig.params.at(i), 0); perWord == 2 && i+1 < len(sig.params) {
			c.get(uint32(i+1)).toWord(i32, 0).i64(32).op(opI64Shl, opI64Add)
		}
	}
	c.host(hostEnter).tee(answer).i64(answerAbandon).op(opI64LeS).then().get(answer).call(unwind).op(opEnd)
	if sig.results != "" {
		c.fromWords(sig.results.at(0), func() { c.get(answer) })
	}
	return *c.op(opEnd)
}

// addSource appends a function that is yet to be rewritten, like any other, so that it can unwind.
func (w *rewriter) addSource(sig signature, source *code) uint32 {
	w.funcs = append(w.funcs, &function{typ: w.typeIndex(sig), source: reader(*source), trusted: true, unwinds: true})
	return uint32(len(w.funcs) - 1)
}

func (w *rewriter) addSafepoint(stub uint32) uint32 {
	var c code
	c.locals().i32(w.opts.Fuel).setGlobal(w.fuel).call(stub).i32(1).op(opI32Eq).then()
	if w.deliverSignals != absent {
		c.call(w.deliverSignals).op(opDrop)
	}
	return w.addSource(signature{}, c.op(opEnd, opEnd))
}

func (w *rewriter) addMain(returned uint32) uint32 {
	var c code
	if c.locals(); w.start != absent {
		c.call(w.start)
	}
	return w.addSource(signature{}, c.call(w.entry).call(returned).op(opUnreachable, opEnd))
}

// addBulk writes the stand-in for memory.copy or memory.fill, a loop over chunks with a tick in it.
func (w *rewriter) addBulk(op byte) uint32 {
	const to, from, length = 0, 1, 2 // a fill's "from" is its byte
	var c code
	bulk := func() {
		if c.op(prefixMisc, op, 0); op == miscMemoryCopy {
			c.op(0)
		}
	}
	advance := func(local uint32, op byte) { c.get(local).i32(bulkChunk).op(op).set(local) }
	end := func(local uint32) *code { return c.get(local).get(length).op(opI32Add) }

	c.locals().get(length).i32(bulkChunk).op(opI32GtU).then()
	// A range that wraps around must trap, as the instruction itself does.
	end(to).get(to).op(opI32LtU)
	if op == miscMemoryCopy {
		end(from).get(from).op(opI32LtU, opI32Or)
	}
	c.then().trap().op(opEnd)

	c.op(opLoop, voidBlock)
	advance(length, opI32Sub)
	if op == miscMemoryCopy {
		// Overlapping chunks must be read before they are written.
		c.get(to).get(from).op(opI32LeU).then().get(to).get(from).i32(bulkChunk)
		bulk()
		advance(to, opI32Add)
		advance(from, opI32Add)
		c.op(opElse)
		end(to)
		end(from).i32(bulkChunk)
		bulk()
		c.op(opEnd)
	} else {
		end(to).get(from).i32(bulkChunk)
		bulk()
	}
	w.burn(&c, bulkChunk>>bulkShift)
	c.get(length).i32(bulkChunk).op(opI32GtU, opBrIf, 0, opEnd, opEnd)

	c.global(w.fuel).get(length).i32(bulkShift).op(opI32ShrU, opI32Sub).setGlobal(w.fuel)
	c.get(to).get(from).get(length)
	bulk()
	return w.addSource(signature{params: types(i32, i32, i32)}, c.op(opEnd))
}
