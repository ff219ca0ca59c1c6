package wasm

// A body is a function in the form that makes it easy to leave and re-enter: wherever control
// splits, joins or may unwind, the operand stack is empty and every value is in a local.
type body struct {
	index  uint32
	sig    signature
	locals []valType // the parameters first
	nodes  []node
	plain  code // the instructions between nodes, which are copied as they are
	labels []label
	tables [][]labelID
	sites  []site
	probes []probe

	charge  int    // the fuel that it pays on entry, if it ticks
	deposit int    // more fuel, for its stack, that it gets back when it returns
	setjmps []int  // which sites are calls of setjmp
	zero    uint32 // with Options.Coax, a local that is never set
	token   uint32 // with setjmps, the local that identifies this activation
	target  uint32 // with sites, the local that holds the number of the site being entered, or 0
}

// A node is an instruction that matters to control flow or liveness.
type node struct {
	compared bool   // it is a br_if, on the result of a comparison
	op       byte   // an opcode, or one of those below
	arg      uint32 // a local, a label, or an index of tables or sites
	// plainEnd is where the plain code that precedes it ends.
	plainEnd uint32
}

// Nodes that are not instructions. No opcode that the rewriter accepts has these numbers.
const (
	nodeEntry = 0xf0 + iota // the function's own tick, if any; branches to a label when out of fuel
	nodeSite
	nodeProbe
	nodeZero // i32.const 0; with arg 1 it is an address
)

type labelID = uint32

// A label is a block, a loop or an if. An if is followed in body.labels by a label for its else.
type label struct {
	op       byte
	hasElse  bool
	compares int // how many branches to it are compared
	end      int // the index of its last node
	// It holds sites[firstSite:endSite]. A loop's own safepoint is the site before those.
	firstSite, endSite int
	charge             int    // a loop's fuel for one iteration
	live               bitset // the locals that are live where a branch to it lands
}

// A site is a place where a function can be left, and entered again later.
type site struct {
	setjmp bool
	// results receive what the call returns.
	results []uint32
	// saved are the other locals that the rest of the function may read.
	saved []uint32
	// shadows keep a setjmp's saved locals for longjmp.
	shadows []uint32
}

func (b *body) newLocal(t valType) uint32 {
	b.locals = append(b.locals, t)
	limit(len(b.locals), maxLocals, "locals in a function")
	return uint32(len(b.locals) - 1)
}

func (b *body) typesOf(locals []uint32) typeList {
	list := make([]valType, len(locals))
	for i, local := range locals {
		list[i] = b.locals[local]
	}
	return types(list...)
}
