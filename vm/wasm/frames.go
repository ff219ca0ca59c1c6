package wasm

import (
	"cmp"
	"slices"
)

// A saved stack is the mutable globals, and then the frames, innermost first. A frame is a word
// with its function in the high half and its site in the low half, and then the site's live locals.

func (w *rewriter) share(job string, list typeList, sig signature, write func(c *code)) uint32 {
	index, ok := w.shared[sharedKey{job, list}]
	if !ok {
		var c code
		write(c.locals())
		index = w.add(sig, *c.op(opEnd))
		w.shared[sharedKey{job, list}] = index
	}
	return index
}

// eachWord puts each word of a function's parameters on the stack, for use to consume.
func eachWord(c *code, params typeList, use func(word int)) {
	word := 0
	for i := range len(params) {
		for n := range params.at(i).words() {
			c.get(uint32(i)).toWord(params.at(i), n)
			use(word)
			word++
		}
	}
}

// saver is a function that pushes its arguments, unless the frames are being thrown away.
func (w *rewriter) saver(list typeList) uint32 {
	return w.share("save", list, signature{params: list}, func(c *code) {
		c.global(w.mode).i32(modeSuspend).op(opI32Eq).then()
		eachWord(c, list, func(int) { c.host(hostPush) })
		c.op(opEnd)
	})
}

// loader is a function that returns what a saver pushed.
func (w *rewriter) loader(list typeList) uint32 {
	return w.share("load", list, signature{results: list}, func(c *code) {
		for i := range len(list) {
			c.fromWords(list.at(i), func() { c.host(hostPop) })
		}
	})
}

// giver is a function that leaves its arguments for takeResults.
func (w *rewriter) giver(list typeList) uint32 {
	return w.share("give", list, signature{params: list}, func(c *code) {
		eachWord(c, list, func(word int) { c.setGlobal(w.result(word)) })
	})
}

func (w *rewriter) takeResults(c *code, list typeList) {
	word := 0
	for i := range len(list) {
		c.fromWords(list.at(i), func() {
			c.global(w.result(word))
			word++
		})
	}
}

// addRun writes RunExport. It resumes one frame at a time, as the one before returns, so the native
// stack is never rebuilt and frames that are not returned to cost nothing.
func (w *rewriter) addRun() uint32 {
	const resume, result, frame, index, site = 0, 1, 2, 3, 4
	var c code
	c.locals(i64, i32, i32).i32(modeRun).setGlobal(w.mode)

	c.get(resume).then().get(result).setGlobal(w.result(0))
	for _, g := range w.state {
		c.fromWords(w.globals[g].typ, func() { c.host(hostPop) }).setGlobal(g)
	}
	w.resetLowWater(&c)
	c.op(opElse)
	for _, g := range append(slices.Clone(w.state), w.fuel) {
		w.globals[g].init.encode(&c)
		c.setGlobal(g)
	}
	w.resetLowWater(&c)
	c.call(w.main).op(opEnd)

	c.op(opLoop, voidBlock).global(w.mode).i32(modeJump).op(opI32LeU).then()
	c.host(hostPop).tee(frame).i64(32).op(opI64ShrU, opI32WrapI64).set(index)
	c.get(frame).op(opI32WrapI64).set(site)
	slices.SortFunc(w.resumable, func(a, b resumable) int { return cmp.Compare(a.original, b.original) })
	var search func([]resumable)
	search = func(list []resumable) {
		if len(list) == 1 {
			c.get(site).call(list[0].resume)
			return
		}
		half := len(list) / 2
		c.get(index).i32(int32(list[half].original)).op(opI32LtU).then()
		search(list[:half])
		c.op(opElse)
		search(list[half:])
		c.op(opEnd)
	}
	search(w.resumable)
	if c.op(opBr, 1, opEnd, opEnd); w.lowWater != absent {
		c.global(w.lowWater)
	} else {
		c.i32(0)
	}
	return w.add(signature{types(i32, i64), types(i32)}, *c.op(opEnd))
}

func (w *rewriter) resetLowWater(c *code) {
	if w.lowWater != absent {
		c.global(w.stackPointer).setGlobal(w.lowWater)
	}
}

// lowerLowWater follows a change to the stack pointer.
func (w *rewriter) lowerLowWater(c *code) {
	c.global(w.stackPointer).global(w.lowWater).op(opI32LtU).then()
	w.resetLowWater(c)
	c.op(opEnd)
}
