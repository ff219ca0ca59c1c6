package wasm

// wazero fuses a comparison with its branch only if nothing else leads to the branch's target.
// Otherwise it spends three more instructions on turning the flags into a number and back. So each
// such branch gets a target of its own, a ramp, which leads on to the real one.

func (e *emitter) openBlock(id labelID) {
	e.step(opBlock, id)
	if n := e.b.labels[id].compares; n > 0 {
		for range n {
			e.step(opBlock, e.newLabel())
		}
		e.ramps[id] = e.labels
	}
}

func (e *emitter) branchIf(n node) {
	switch ramp, open := e.ramps[n.arg]; {
	case n.compared && open:
		e.ramps[n.arg]--
		e.step(opBrIf, ramp-1)
	case n.compared && e.b.labels[n.arg].op == opLoop:
		taken := e.newLabel()
		e.step(opIf, taken)
		e.step(opBr, n.arg)
		e.step(opEnd, taken)
	default:
		e.step(opBrIf, n.arg)
	}
}

func (e *emitter) closeBlock(id labelID) {
	if _, open := e.ramps[id]; open {
		for range e.b.labels[id].compares {
			e.step(opBr, id)
			e.step(opEnd, 0)
		}
		delete(e.ramps, id)
	}
	e.step(opEnd, id)
}
