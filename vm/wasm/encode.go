package wasm

// encode writes the rewritten module. It has no data and no start function.
func (w *rewriter) encode() []byte {
	run := w.addRun()
	imports := w.imports() // these two add types
	out := append(make(code, 0, w.output+8*len(w.funcs)+4096), header...)
	out.section(sectionType, len(w.types), func(c *code, i int) { c.signature(w.types[i]) })
	out.list(sectionImport, imports...)
	out.section(sectionFunction, len(w.funcs), func(c *code, i int) { c.u32(w.funcs[i].typ) })
	out.list(sectionTable, new(code).op(funcRef, 1).u32(w.tableSize).u32(w.tableSize))
	if !w.opts.ImportMemory {
		out.list(sectionMemory, new(code).op(1).u32(w.layout.Pages).u32(w.layout.MaxPages))
	}
	out.section(sectionGlobal, len(w.globals), func(c *code, i int) {
		g, mutable := &w.globals[i], byte(0)
		if g.mutable {
			mutable = 1
		}
		g.init.encode(c.op(byte(g.typ), mutable))
		c.op(opEnd)
	})
	out.list(sectionExport, w.exports(run)...)
	out.section(sectionElement, len(w.elements), func(c *code, i int) {
		e := w.elements[i]
		c.op(0).i32(int32(e.offset)).op(opEnd).len(len(e.funcs))
		for _, index := range e.funcs {
			c.u32(hostFunctions + index)
		}
	})
	out.section(sectionCode, len(w.funcs), func(c *code, i int) {
		if body := w.funcs[i].body; body != nil {
			c.sized(body)
		} else {
			c.sized([]byte{0, opUnreachable, opEnd}) // nothing can call it
		}
	})
	w.encodeNames(&out)
	return out
}

var hostImports = [hostFunctions]struct {
	name string
	sig  signature
}{
	hostEnter: {"enter", signature{types(i32) + repeated(i64, callArgs), types(i64)}},
	hostPush:  {"push", signature{params: types(i64)}},
	hostPop:   {"pop", signature{results: types(i64)}},
	hostPages: {"pages", signature{results: types(i32)}},
}

func memoryImport() *code { return new(code).name(HostModule).name(MemoryExport).op(kindMemory, 0, 0) }

func (w *rewriter) imports() (list []*code) {
	for _, f := range hostImports {
		list = append(list, new(code).name(HostModule).name(f.name).op(kindFunction).u32(w.typeIndex(f.sig)))
	}
	if w.opts.ImportMemory {
		list = append(list, memoryImport())
	}
	return list
}

func (w *rewriter) exports(run uint32) []*code {
	list := []*code{
		new(code).name(RunExport).op(kindFunction).u32(hostFunctions + run),
		new(code).name(MemoryExport).op(kindMemory, 0),
	}
	if w.layout.StackTop != 0 {
		list = append(list, new(code).name(StackPointerExport).op(kindGlobal).u32(w.stackPointer))
	}
	return list
}

func (c *code) section(id byte, count int, entry func(c *code, i int)) {
	var contents code
	contents.len(count)
	for i := range count {
		entry(&contents, i)
	}
	c.op(id).sized(contents)
}

func (c *code) list(id byte, entries ...*code) {
	c.section(id, len(entries), func(c *code, i int) { c.op(*entries[i]...) })
}

func (c *code) signature(sig signature) {
	c.op(funcType).name(string(sig.params)).name(string(sig.results))
}
