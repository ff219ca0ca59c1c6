package wasm

// wazero checks the bounds of every access, unless it has already checked a higher offset from the
// same value. A probe is a load whose result is dropped: wazero keeps its check and nothing else.
// Placed before an access, it stands in for that access's check and for those of the ones to come.
// A probe only reaches what is sure to be in bounds, or what is about to be accessed anyway.

// A probe checks that the bytes up to an offset from a local exist. With end 0 it is left out.
type probe struct {
	local uint32
	end   uint32
}

// prober is the lowerer's state for placing probes.
type prober struct {
	// What was last done with each local.
	assigned []int // the node that set it
	runs     []run

	runStart int // the node since which nothing has branched or called

	frame       uint32 // the local that points at the C stack frame, or absent
	frameSize   uint32
	frameProbes []int
}

// A run is the accesses from one value of a local that all happen if the first does.
type run struct {
	node, probe int
	end         uint32
}

// accessSize is how many bytes an instruction loads or stores, or 0 if that is not known.
func accessSize(in *instruction) int64 {
	const sizes = "\x04\x08\x04\x08\x01\x01\x02\x02\x01\x01\x02\x02\x04\x04\x04\x08\x04\x08\x01\x02\x01\x02\x04"
	switch {
	case in.imm != immAddress:
		return 0
	case in.op != prefixSIMD:
		return int64(sizes[in.op-opI32Load])
	case in.sub == simdLoad || in.sub == simdStore:
		return 16
	}
	return 0
}

// probe is called before an access, whose operands are on the stack.
func (l *lowerer) probe(in *instruction) {
	size := accessSize(in)
	if size == 0 || !l.w.opts.Coax {
		return
	}
	end, origin := in.value+size, l.origins[l.base(int(in.pops))]
	memory := int64(l.w.layout.Pages) * PageSize
	if origin < 0 || end > memory {
		return
	}
	source := &l.nodes[origin]
	local := source.arg
	switch {
	case source.op == nodeZero:
		// C's static variables are offsets from a constant 0, which has to be the same value each time.
		source.arg = 1
		l.addProbe(probe{absent, uint32(memory)})
	case l.assigned[local] > origin:
	case local == l.frame && end <= int64(l.frameSize):
		l.frameProbes = append(l.frameProbes, len(l.probes))
		l.addProbe(probe{local, l.frameSize})
	case l.runs[local].node <= max(l.runStart, l.assigned[local]):
		l.runs[local] = run{len(l.nodes), len(l.probes), uint32(end)}
		l.addProbe(probe{local: local})
	case uint32(end) > l.runs[local].end:
		l.runs[local].end = uint32(end)
		l.probes[l.runs[local].probe].end = uint32(end)
	}
}

func (l *lowerer) addProbe(p probe) {
	l.node(nodeProbe, uint32(len(l.probes)))
	l.probes = append(l.probes, p)
}

// assign is called before the node that sets a local.
func (l *lowerer) assign(local uint32) {
	l.assigned[local] = len(l.nodes)
	prologue := l.history[2].op == opGlobalGet && l.history[2].index == l.w.stackPointer &&
		l.history[1].op == opI32Const && l.history[1].value > 0 && l.history[0].op == opI32Sub
	switch {
	case local == l.frame: // it is not just the frame pointer after all
		for _, i := range l.frameProbes {
			l.probes[i].end = 0
		}
		l.frame, l.frameProbes = absent, nil
	case prologue && l.frame == absent && len(l.frames) == 1 && l.w.layout.StackTop != 0:
		l.frame, l.frameSize = local, uint32(l.history[1].value)
	}
}

// writeProbe writes a nodeProbe.
func (e *emitter) writeProbe(p probe) {
	if p.local == absent {
		p.local = e.b.zero
	}
	if p.end > 0 {
		e.get(e.local(p.local)).op(opI32Load8U, 0).u32(p.end - 1).op(opDrop)
	}
}
