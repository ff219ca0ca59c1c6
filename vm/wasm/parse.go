package wasm

import "bytes"

const header = "\x00asm\x01\x00\x00\x00"

// Section IDs.
const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

// Kinds of import and export.
const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
)

// absent stands for the index of something that the module does not have.
const absent = ^uint32(0)

// A module is a parsed executable, to which the rewriter adds.
type module struct {
	layout    Layout
	types     []signature
	funcs     []*function // the imported ones first
	globals   []global
	tableSize uint32
	elements  []element

	start, entry, deliverSignals uint32 // functions
	stackPointer                 uint32 // a global
}

type function struct {
	name   string
	typ    uint32
	source reader // what is still to be rewritten
	body   code

	trusted bool // the source is the rewriter's own
	unwinds bool // it may return with the mode set
	ticks   bool // it checks the fuel on entry
	cost    cost // the fuel that its callers pay for it
	stack   int  // the native stack that they answer for
}

type global struct {
	typ     valType
	mutable bool
	init    instruction
}

// An element is a run of table entries.
type element struct {
	offset uint32
	funcs  []uint32
}

func (m *module) signature(index uint32) signature { return m.types[m.funcs[index].typ] }

func parse(executable []byte) *module {
	limit(len(executable), maxExecutable, "bytes")
	rest, ok := bytes.CutPrefix(executable, []byte(header))
	if !ok {
		malformed("it does not start as a version 1 module")
	}
	m := &module{start: absent, entry: absent, deliverSignals: absent, stackPointer: absent}
	sections := map[byte]func(*reader){
		sectionType: m.parseTypes, sectionImport: m.parseImports, sectionFunction: m.parseFunctions,
		sectionTable: m.parseTable, sectionMemory: m.parseMemory, sectionGlobal: m.parseGlobals,
		sectionExport: m.parseExports, sectionElement: m.parseElements, sectionCode: m.parseCode,
		sectionData:  m.parseData,
		sectionStart: func(r *reader) { m.start = m.hook(r.u32(), "the start function", signature{}) },
	}
	var last byte
	for r := reader(rest); len(r) > 0; {
		id, section := r.byte(), r.sized()
		switch {
		case id == sectionCustom:
			m.parseNames(section)
			continue
		case id == sectionDataCount:
			continue
		case id == sectionTag:
			unsupported("exceptions")
		case id <= last || sections[id] == nil:
			malformed("unexpected section %d", id)
		}
		last = id
		if sections[id](&section); len(section) > 0 {
			malformed("section %d is longer than its contents", id)
		}
	}
	if m.entry == absent {
		malformed("it exports no _start function")
	}
	for _, f := range m.funcs[len(m.layout.Imports):] {
		if f.source == nil {
			malformed("a function has no body")
		}
	}
	m.layout.StackTop = m.stackTop()
	return m
}

func (m *module) parseTypes(r *reader) {
	for range r.count(maxTypes, "types") {
		if r.byte() != funcType {
			unsupported("types other than functions")
		}
		m.types = append(m.types, signature{r.typeList(maxParams, "parameters"), r.typeList(maxResults, "results")})
	}
}

func (m *module) parseImports(r *reader) {
	for range r.count(maxImports, "imports") {
		m.layout.Imports = append(m.layout.Imports, Import{string(r.sized()), string(r.sized())})
		if r.byte() != kindFunction {
			unsupported("imported memories, tables and globals")
		}
		m.funcs = append(m.funcs, &function{typ: r.index(len(m.types), "type")})
	}
}

func (m *module) parseFunctions(r *reader) {
	for range r.count(maxFunctions, "functions") {
		m.funcs = append(m.funcs, &function{typ: r.index(len(m.types), "type")})
	}
}

// limits reads the least and greatest size of a table or memory.
func limits(r *reader) (least, most uint32) {
	flags := r.byte()
	if flags&2 != 0 {
		unsupported("threads")
	}
	if flags > 1 {
		unsupported("64-bit memories and tables")
	}
	if least, most = r.u32(), absent; flags == 1 {
		most = r.u32()
	}
	if least > most {
		malformed("a minimum size is above its maximum")
	}
	return least, most
}

func (m *module) parseTable(r *reader) {
	for range r.count(1, "table") {
		if r.byte() != funcRef {
			unsupported("reference-typed values")
		}
		m.tableSize, _ = limits(r)
		limit(int(m.tableSize), maxTable, "table entries")
	}
}

func (m *module) parseMemory(r *reader) {
	for range r.count(1, "memory") {
		least, most := limits(r)
		limit(int(least), maxPages, "pages of memory")
		m.layout.Pages, m.layout.MaxPages = least, min(most, maxPages)
	}
}

func constant(r *reader, t valType) (in instruction) {
	in.decode(r)
	if in.pops != 0 || in.result != t || in.imm == immMemory || r.byte() != opEnd {
		unsupported("initialisers other than one constant of the right type")
	}
	return in
}

func (m *module) parseGlobals(r *reader) {
	for range r.count(maxGlobals, "globals") {
		t := r.valType()
		m.globals = append(m.globals, global{t, r.index(2, "mutability") == 1, constant(r, t)})
	}
}

func (m *module) parseExports(r *reader) {
	for range r.u32() {
		switch name, kind, index := string(r.sized()), r.byte(), r.u32(); {
		case kind == kindFunction && name == "_start":
			m.entry = m.hook(index, name, signature{})
		case kind == kindFunction && name == "__deliver_signals":
			m.deliverSignals = m.hook(index, name, signature{results: types(i32)})
		case kind == kindGlobal && name == StackPointerExport:
			if int(index) >= len(m.globals) || m.globals[index].typ != i32 || !m.globals[index].mutable {
				malformed("%s is not a mutable i32", name)
			}
			m.stackPointer = index
		}
	}
}

// hook checks a function that the rewriter's own code calls or replaces.
func (m *module) hook(index uint32, name string, want signature) uint32 {
	if int(index) >= len(m.funcs) || m.signature(index) != want {
		malformed("%s has the wrong type", name)
	}
	return index
}

func (m *module) parseElements(r *reader) {
	const implicitTable, explicitTable, declared = 0, 2, 3
	entries := 0
	for range r.count(maxSegments, "table segments") {
		var e element
		form := r.u32()
		switch form {
		case explicitTable:
			r.index(1, "table")
			fallthrough
		case implicitTable:
			e.offset = uint32(constant(r, i32).value)
		case declared:
		default:
			unsupported("passive or reference-typed table segments")
		}
		if form != implicitTable {
			r.index(1, "element kind")
		}
		for range r.u32() {
			e.funcs = append(e.funcs, r.index(len(m.funcs), "function"))
			entries++
			limit(entries, maxTable, "table entries")
		}
		if form == declared {
			continue
		}
		if int(e.offset)+len(e.funcs) > int(m.tableSize) {
			malformed("a segment lies outside the table")
		}
		m.elements = append(m.elements, e)
	}
}

func (m *module) parseCode(r *reader) {
	limit(len(*r), maxCode, "bytes of code")
	defined := m.funcs[len(m.layout.Imports):]
	if int(r.u32()) != len(defined) {
		malformed("functions and bodies differ in number")
	}
	for _, f := range defined {
		f.source = r.sized()
		limit(len(f.source), maxBody, "bytes in a function")
	}
}

func (m *module) parseData(r *reader) {
	const passive, explicitMemory = 1, 2
	for range r.count(maxSegments, "data segments") {
		switch r.index(3, "kind of data segment") {
		case passive:
			unsupported("passive data segments")
		case explicitMemory:
			r.index(1, "memory")
		}
		// The copy lets the executable be freed.
		s := Segment{Addr: uint32(constant(r, i32).value), Data: bytes.Clone(r.sized())}
		if int(s.Addr)+len(s.Data) > int(m.layout.Pages)*PageSize {
			malformed("a data segment lies outside the memory")
		}
		m.layout.Data = append(m.layout.Data, s)
	}
}

// stackTop finds Layout.StackTop. Only the Linux ABI promises that there is no red zone.
func (m *module) stackTop() uint32 {
	linux := false
	for _, imp := range m.layout.Imports {
		linux = linux || imp.Module == "linux"
	}
	if !linux || m.stackPointer == absent {
		return 0
	}
	top := uint32(m.globals[m.stackPointer].init.value)
	for _, s := range m.layout.Data {
		if s.Addr < top {
			return 0
		}
	}
	if top > m.layout.Pages*PageSize {
		return 0
	}
	return top
}
