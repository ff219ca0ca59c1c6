package wasm

// Costs are in instructions.
const (
	// A function that may cost more ticks on entry. Callers pay for the others.
	maxUntickedCost = 400
	// A path that is this long gets a tick in the middle.
	maxStretch = 10_000
)

var (
	// hiddenCall is a call whose callee is not known, or is the host.
	hiddenCall = cost{least: 20, most: 100}
	// noPath is the cost of getting to code that nothing leads to.
	noPath = cost{least: 1 << 40, accesses: 1 << 40}
)

// A cost bounds the lengths of the paths to some place.
type cost struct {
	least, most int
	// accesses is the fewest loads and stores on any of them. wazero may remember something of each.
	accesses int
}

func (c cost) plus(d cost) cost {
	return cost{c.least + d.least, c.most + d.most, c.accesses + d.accesses}
}
func (c cost) minus(d cost) cost { return cost{least: c.least - d.least, most: c.most - d.most} }

func (c cost) or(d cost) cost {
	return cost{min(c.least, d.least), max(c.most, d.most), min(c.accesses, d.accesses)}
}

// edge accounts for the compiler's work on a branch or a join, which grows with the number of those
// before it in the function, and with what is known there.
func (l *lowerer) edge() {
	l.edges++
	l.w.spend(l.cost.accesses%noPath.accesses + l.edges/32)
}

// charge is the fuel to take for one of the paths. In an interpreter's loop the longest is hundreds
// of times the usual one, so it counts for little, yet for enough that no path can starve safepoints.
func (c cost) charge() int {
	most := max(c.most, 1)
	return min(max(c.least, 1), most) + most/96
}
