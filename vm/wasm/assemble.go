package wasm

import "slices"

// An assembler writes code with labels in place of branch depths. It also lets a block be ended
// without having been opened: such blocks all open at the start of their region, which turns them
// into plain forward labels that any earlier code in the region can branch to.
type assembler struct {
	code
	steps   []step
	flushed int       // how much of code the steps cover
	labels  labelID   // the next free one
	hoisted []labelID // the forward labels of open regions, in the order of their ends
	levels  []int
}

// A step is some finished code, and then an instruction that involves a label.
type step struct {
	from, to uint32
	label    labelID
	op       byte
}

// stepDepth is the op of a step that writes a label's depth alone, as branch tables need.
const stepDepth = 0xf0

func (a *assembler) reset(labels int) {
	a.code, a.steps, a.hoisted, a.flushed, a.labels = a.code[:0], a.steps[:0], a.hoisted[:0], 0, labelID(labels)
}

func (a *assembler) newLabel() labelID {
	a.labels++
	return a.labels - 1
}

func (a *assembler) step(op byte, label labelID) {
	a.steps = append(a.steps, step{uint32(a.flushed), uint32(len(a.code)), label, op})
	a.flushed = len(a.code)
}

// land defines a forward label here.
func (a *assembler) land(label labelID) {
	a.step(opEnd, label)
	a.hoisted = append(a.hoisted, label)
}

// region writes body, and then head, which it moves to the front, inside all of body's forward
// labels. It returns how many steps it had to move.
func (a *assembler) region(body, head func()) int {
	a.step(opNop, 0)
	start, outer := len(a.steps), len(a.hoisted)
	body()
	a.step(opNop, 0)
	end := len(a.steps)
	for _, label := range slices.Backward(a.hoisted[outer:]) {
		a.step(opBlock, label)
	}
	a.hoisted = a.hoisted[:outer]
	head()
	a.step(opNop, 0)
	front := slices.Clone(a.steps[end:])
	a.steps = slices.Insert(a.steps[:end], start, front...)
	return end - start
}

// link appends the finished code to out. It also returns the sum of all branch depths.
func (a *assembler) link(out code) (_ code, depths int) {
	a.step(opNop, 0)
	a.levels = slices.Grow(a.levels[:0], int(a.labels))[:a.labels]
	out = slices.Grow(out, len(a.code)+3*len(a.steps))
	level := 0
	for _, s := range a.steps {
		out.op(a.code[s.from:s.to]...)
		switch s.op {
		case opBlock, opLoop, opIf:
			level++
			a.levels[s.label] = level
			out.op(s.op, voidBlock)
		case opEnd:
			level--
			out.op(opEnd)
		case opBr, opBrIf:
			out.op(s.op)
			fallthrough
		case stepDepth:
			depths += level - a.levels[s.label]
			out.len(level - a.levels[s.label])
		}
	}
	return out, depths
}
