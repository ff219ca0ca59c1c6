package wasm

// operands tracks the operand stack while a function is lowered. Values are moved to locals
// only when something requires it, and moved back only when an instruction consumes them.
type operands struct {
	body
	stack   []valType
	origins []int // for each, the node that got it from a local or made it 0, or else -1
	spilled int   // so many values at the bottom are in their slots, and not on the real stack
	floor   int   // values below this belong to enclosing blocks
	temps   map[temp]uint32
}

// A temp names a local that the rewriter adds: the slot for a depth of the operand stack, or, below
// zero, a carrier that takes a value across a branch.
type temp struct {
	position int
	typ      valType
}

func (o *operands) temp(position int, t valType) uint32 {
	local, ok := o.temps[temp{position, t}]
	if !ok {
		local = o.newLocal(t)
		o.temps[temp{position, t}] = local
	}
	return local
}

func (o *operands) slot(depth int) uint32           { return o.temp(depth, o.stack[depth]) }
func (o *operands) carrier(i int, t valType) uint32 { return o.temp(-1-i, t) }

func (o *operands) node(op byte, arg uint32) {
	o.nodes = append(o.nodes, node{op: op, arg: arg, plainEnd: uint32(len(o.plain))})
}

func (o *operands) push(t valType) {
	o.origins = append(o.origins[:len(o.stack)], -1)
	o.stack = append(o.stack, t)
}

// pushNode pushes the value of a new node.
func (o *operands) pushNode(op byte, arg uint32, t valType) {
	o.push(t)
	o.origins[len(o.stack)-1] = len(o.nodes)
	o.node(op, arg)
}

func (o *operands) pushAll(list typeList) {
	for i := range len(list) {
		o.push(list.at(i))
	}
}

// spill empties the real stack.
func (o *operands) spill() {
	for depth := len(o.stack) - 1; depth >= o.spilled; depth-- {
		o.node(opLocalSet, o.slot(depth))
		o.origins[depth] = -1
	}
	o.spilled = len(o.stack)
}

// base is the depth of the first of the top n values.
func (o *operands) base(n int) int {
	if len(o.stack)-n < o.floor {
		malformed("function %d pops an empty stack", o.index)
	}
	return len(o.stack) - n
}

// fetch makes sure that the top n values are on the real stack.
func (o *operands) fetch(n int) {
	if base := o.base(n); base < o.spilled {
		o.spill()
		for depth := base; depth < len(o.stack); depth++ {
			o.node(opLocalGet, o.slot(depth))
		}
		o.spilled = base
	}
}

// pop readies the top n values for the next instruction to consume.
func (o *operands) pop(n int) {
	o.fetch(n)
	o.stack = o.stack[:len(o.stack)-n]
}

// popAlone is pop that leaves nothing else on the real stack.
func (o *operands) popAlone(n int) {
	if o.base(n) > o.spilled {
		o.spill()
	}
	o.pop(n)
}

// send pops the values that a branch carries, and receive pushes them where it lands.
func (o *operands) send(list typeList) {
	o.pop(len(list))
	for i := len(list) - 1; i >= 0; i-- {
		o.node(opLocalSet, o.carrier(i, list.at(i)))
	}
}

func (o *operands) receive(list typeList) {
	for i := range len(list) {
		o.node(opLocalGet, o.carrier(i, list.at(i)))
	}
	o.pushAll(list)
}

// popCondition pops the operand of a conditional branch, after sending a copy of what it carries.
func (o *operands) popCondition(carried typeList) {
	o.pop(1)
	if len(carried) > 0 {
		condition := o.carrier(len(carried), i32)
		o.node(opLocalSet, condition)
		o.send(carried)
		o.receive(carried)
		o.node(opLocalGet, condition)
	}
}
