package wasm

import "unsafe"

// HostState is what the module from Host reads and writes. Its addresses are in the same memory.
type HostState struct {
	// The call that the guest last made.
	Args [callArgs]uint64
	Call int32

	Pages uint32
	// Words are popped downwards from Top to Bottom, and pushed upwards from Next to End.
	Bottom, Top, Next, End uint32
}

// Host returns a module that provides the functions of HostModule for a kernel that is itself
// WebAssembly, with no JavaScript between the two. It imports the kernel's memory, which has a
// HostState at an address, and it answers every call by suspending the guest.
func Host(state uint32) []byte {
	var s HostState
	var bodies [hostFunctions]code
	at := func(c *code, field uintptr) *code { return c.i32(int32(state + uint32(field))) }
	load := func(c *code, field uintptr) *code { return at(c, field).mem(opI32Load, 0) }
	// step moves a cursor by one word, and traps if it has reached its bound.
	step := func(c *code, cursor, bound uintptr, by int32) {
		load(load(c, cursor), bound).op(opI32Eq).then().trap().op(opEnd)
		load(at(c, cursor), cursor).i32(by).op(opI32Add).mem(opI32Store, 0)
	}

	c := bodies[hostEnter].locals()
	at(c, unsafe.Offsetof(s.Call)).get(0).mem(opI32Store, 0)
	for i := range uint32(callArgs) {
		at(c, unsafe.Offsetof(s.Args)+8*uintptr(i)).get(1+i).mem(opI64Store, 0)
	}
	c.i64(answerSuspend)

	c = load(bodies[hostPush].locals(), unsafe.Offsetof(s.Next))
	step(c, unsafe.Offsetof(s.Next), unsafe.Offsetof(s.End), 8)
	c.get(0).mem(opI64Store, 0)

	c = bodies[hostPop].locals()
	step(c, unsafe.Offsetof(s.Top), unsafe.Offsetof(s.Bottom), -8)
	load(c, unsafe.Offsetof(s.Top)).mem(opI64Load, 0)

	load(bodies[hostPages].locals(), unsafe.Offsetof(s.Pages))

	out := code(header)
	out.section(sectionType, hostFunctions, func(c *code, i int) { c.signature(hostImports[i].sig) })
	out.list(sectionImport, memoryImport())
	out.section(sectionFunction, hostFunctions, func(c *code, i int) { c.len(i) })
	out.section(sectionExport, hostFunctions, func(c *code, i int) { c.name(hostImports[i].name).op(kindFunction).len(i) })
	out.section(sectionCode, hostFunctions, func(c *code, i int) { c.sized(*bodies[i].op(opEnd)) })
	return out
}
