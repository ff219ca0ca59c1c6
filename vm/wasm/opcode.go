package wasm

// The opcodes that the rewriter treats specially or writes itself.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opTypedSelect  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opI32Load      = 0x28
	opI64Load      = 0x29
	opI32Load8U    = 0x2d
	opI32Store     = 0x36
	opI64Store     = 0x37
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44

	opI32Eqz  = 0x45
	opI32Eq   = 0x46
	opI32Ne   = 0x47
	opI32LtS  = 0x48
	opI32LtU  = 0x49
	opI32GtU  = 0x4b
	opI32LeU  = 0x4d
	opI64Eqz  = 0x50
	opI64Eq   = 0x51
	opI64LeS  = 0x57
	opF64Ge   = 0x66
	opI32Add  = 0x6a
	opI32Sub  = 0x6b
	opI32And  = 0x71
	opI32Or   = 0x72
	opI32ShrU = 0x76
	opI64Add  = 0x7c
	opI64Shl  = 0x86
	opI64ShrU = 0x88

	opI32WrapI64        = 0xa7
	opI64ExtendI32U     = 0xad
	opI32ReinterpretF32 = 0xbc
	opI64ReinterpretF64 = 0xbd
	opF32ReinterpretI32 = 0xbe
	opF64ReinterpretI64 = 0xbf

	prefixMisc   = 0xfc
	prefixSIMD   = 0xfd
	prefixAtomic = 0xfe

	miscMemoryCopy = 10
	miscMemoryFill = 11

	simdLoad           = 0x00
	simdStore          = 0x0b
	simdConst          = 0x0c
	simdI64Splat       = 0x12
	simdI64ExtractLane = 0x1d
	simdI64ReplaceLane = 0x1e
)

// An immediate is the form of what follows an opcode.
type immediate byte

const (
	immUnknown immediate = iota // no such opcode
	immNone
	immIndex
	immBlock
	immBranchTable
	immIndirect
	immSelect
	immMemory   // a memory's index
	immMemories // two of them
	immAddress  // alignment and offset
	immAddressLane
	immLane
	immI32
	immI64
	immBytes4
	immBytes8
	immBytes16
)

// A shape is all that the rewriter knows of most opcodes.
type shape struct {
	imm    immediate
	pops   uint8
	result valType
}

// A shapeTable gives shapes by opcode.
type shapeTable [256]shape

// define gives one shape to the opcodes in some ranges, each written as its first and last.
func (t *shapeTable) define(imm immediate, pops uint8, result valType, ranges ...int) {
	for ; len(ranges) > 0; ranges = ranges[2:] {
		for op := ranges[0]; op <= ranges[1]; op++ {
			t[op] = shape{imm, pops, result}
		}
	}
}

var plainShapes = func() (t shapeTable) {
	t.define(immNone, 0, none, opUnreachable, opNop, opElse, opElse, opEnd, opEnd, opReturn, opReturn, opSelect, opSelect)
	t.define(immBlock, 0, none, opBlock, opIf)
	t.define(immIndex, 0, none, opBr, opBrIf, opCall, opCall, opLocalGet, opGlobalSet)
	t.define(immBranchTable, 0, none, opBrTable, opBrTable)
	t.define(immIndirect, 0, none, opCallIndirect, opCallIndirect)
	t.define(immNone, 1, none, opDrop, opDrop)
	t.define(immSelect, 0, none, opTypedSelect, opTypedSelect)
	t.define(immMemory, 0, i32, opMemorySize, opMemoryGrow)

	t.define(immAddress, 1, i32, 0x28, 0x28, 0x2c, 0x2f) // loads
	t.define(immAddress, 1, i64, 0x29, 0x29, 0x30, 0x35)
	t.define(immAddress, 1, f32, 0x2a, 0x2a)
	t.define(immAddress, 1, f64, 0x2b, 0x2b)
	t.define(immAddress, 2, none, 0x36, 0x3e) // stores

	t.define(immI32, 0, i32, opI32Const, opI32Const)
	t.define(immI64, 0, i64, opI64Const, opI64Const)
	t.define(immBytes4, 0, f32, opF32Const, opF32Const)
	t.define(immBytes8, 0, f64, opF64Const, opF64Const)

	t.define(immNone, 1, i32, 0x45, 0x45, 0x50, 0x50, 0x67, 0x69, 0xa7, 0xab, 0xbc, 0xbc, 0xc0, 0xc1) // unary
	t.define(immNone, 1, i64, 0x79, 0x7b, 0xac, 0xb1, 0xbd, 0xbd, 0xc2, 0xc4)
	t.define(immNone, 1, f32, 0x8b, 0x91, 0xb2, 0xb6, 0xbe, 0xbe)
	t.define(immNone, 1, f64, 0x99, 0x9f, 0xb7, 0xbb, 0xbf, 0xbf)
	t.define(immNone, 2, i32, 0x46, 0x4f, 0x51, 0x66, 0x6a, 0x78) // binary
	t.define(immNone, 2, i64, 0x7c, 0x8a)
	t.define(immNone, 2, f32, 0x92, 0x98)
	t.define(immNone, 2, f64, 0xa0, 0xa6)
	return t
}()

var miscShapes = func() (t shapeTable) {
	t.define(immNone, 1, i32, 0, 3) // saturating conversions
	t.define(immNone, 1, i64, 4, 7)
	t.define(immMemories, 3, none, miscMemoryCopy, miscMemoryCopy)
	t.define(immMemory, 3, none, miscMemoryFill, miscMemoryFill)
	return t
}()

var simdShapes = func() (t shapeTable) {
	t.define(immAddress, 1, v128, 0x00, 0x0a, 0x5c, 0x5d) // loads and stores
	t.define(immAddress, 2, none, 0x0b, 0x0b)
	t.define(immAddressLane, 2, v128, 0x54, 0x57)
	t.define(immAddressLane, 2, none, 0x58, 0x5b)

	t.define(immBytes16, 0, v128, simdConst, simdConst)
	t.define(immBytes16, 2, v128, 0x0d, 0x0d) // shuffle

	t.define(immLane, 2, v128, 0x15, 0x22) // replace_lane, but for these:
	t.define(immLane, 1, i32, 0x15, 0x16, 0x18, 0x19, 0x1b, 0x1b)
	t.define(immLane, 1, i64, 0x1d, 0x1d)
	t.define(immLane, 1, f32, 0x1f, 0x1f)
	t.define(immLane, 1, f64, 0x21, 0x21)

	t.define(immNone, 1, i32, 0x53, 0x53, 0x63, 0x64, 0x83, 0x84, 0xa3, 0xa4, 0xc3, 0xc4) // tests and masks
	t.define(immNone, 1, v128, 0x0f, 0x14, 0x4d, 0x4d, 0x5e, 0x62, 0x67, 0x6a, 0x74, 0x75, 0x7a, 0x7a,
		0x7c, 0x81, 0x87, 0x8a, 0x94, 0x94, 0xa0, 0xa1, 0xa7, 0xaa, 0xc0, 0xc1, 0xc7, 0xca, 0xe0, 0xe1,
		0xe3, 0xe3, 0xec, 0xed, 0xef, 0xef, 0xf8, 0xff)
	t.define(immNone, 2, v128, 0x0e, 0x0e, 0x23, 0x4c, 0x4e, 0x51, 0x65, 0x66, 0x6b, 0x73, 0x76, 0x79,
		0x7b, 0x7b, 0x82, 0x82, 0x85, 0x86, 0x8b, 0x93, 0x95, 0x99, 0x9b, 0x9f, 0xab, 0xae, 0xb1, 0xb1,
		0xb5, 0xba, 0xbc, 0xbf, 0xcb, 0xce, 0xd1, 0xd1, 0xd5, 0xdf, 0xe4, 0xeb, 0xf0, 0xf7)
	t.define(immNone, 3, v128, 0x52, 0x52) // bitselect
	return t
}()

// An instruction is one decoded instruction of the input.
type instruction struct {
	shape
	op      byte
	sub     uint32 // the opcode after a prefix
	index   uint32 // or an alignment
	value   int64  // a constant, an offset or a block type
	bytes   []byte
	targets []uint32
}

func (in *instruction) decode(r *reader) {
	in.op = r.byte()
	in.shape, in.sub = plainShapes[in.op], 0
	if in.op == prefixMisc || in.op == prefixSIMD {
		table := &miscShapes
		if in.op == prefixSIMD {
			table = &simdShapes
		}
		if in.sub = r.u32(); int(in.sub) < len(table) {
			in.shape = table[in.sub]
		}
	}
	switch in.imm {
	case immUnknown:
		in.refuse()
	case immNone:
	case immIndex:
		in.index = r.u32()
	case immBlock:
		in.value = r.signed(33)
	case immBranchTable:
		in.targets = in.targets[:0]
		for range r.count(maxNesting, "targets in a branch table") + 1 {
			in.targets = append(in.targets, r.u32())
		}
	case immIndirect:
		in.index = r.u32()
		r.index(1, "table")
	case immSelect:
		r.typeList(1, "types in a select")
	case immMemories:
		r.index(1, "memory")
		r.index(1, "memory")
	case immMemory:
		r.index(1, "memory")
	case immAddress, immAddressLane:
		in.index, in.value, in.bytes = r.index(5, "alignment"), int64(r.u32()), nil
		if in.imm == immAddressLane {
			in.bytes = r.bytes(1)
		}
	case immLane:
		in.bytes = r.bytes(1)
	case immI32:
		in.value = r.signed(32)
	case immI64:
		in.value = r.signed(64)
	case immBytes4, immBytes8, immBytes16:
		in.bytes = r.bytes(4 << (in.imm - immBytes4))
	}
}

// encode writes an instruction that names nothing. No byte of the input is passed on unread, so an
// engine cannot split the code into instructions differently and find one that was not checked.
func (in *instruction) encode(c *code) {
	if c.op(in.op); in.op >= prefixMisc {
		c.u32(in.sub)
	}
	switch in.imm {
	case immMemories:
		c.op(0, 0)
	case immMemory:
		c.op(0)
	case immAddress, immAddressLane:
		c.u32(in.index).u32(uint32(in.value)).op(in.bytes...)
	case immI32, immI64:
		c.signed(in.value)
	case immLane, immBytes4, immBytes8, immBytes16:
		c.op(in.bytes...)
	default:
	}
}

func (in *instruction) refuse() {
	switch op, misc := in.op, in.op == prefixMisc; {
	case op >= 0x06 && op <= 0x0a, op == 0x18, op == 0x19, op == 0x1f:
		unsupported("exceptions")
	case op == 0x12, op == 0x13, op == 0x15:
		unsupported("tail calls")
	case op == 0x26, misc && in.sub >= 12 && in.sub <= 17:
		unsupported("changes to tables")
	case op == 0x14, op == 0x25, op >= 0xd0 && op <= 0xd6, op == 0xfb:
		unsupported("reference-typed values")
	case misc && (in.sub == 8 || in.sub == 9):
		unsupported("passive data segments")
	case op == prefixAtomic:
		unsupported("threads")
	case op == prefixSIMD && in.sub > 0xff:
		unsupported("relaxed SIMD")
	}
	malformed("unknown opcode %#x", in.op)
}
