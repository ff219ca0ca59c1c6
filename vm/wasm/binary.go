package wasm

import (
	"encoding/binary"
	"slices"
)

// A valType is a value type, by its byte in the binary format.
type valType byte

const (
	none valType = 0
	i32  valType = 0x7f
	i64  valType = 0x7e
	f32  valType = 0x7d
	f64  valType = 0x7c
	v128 valType = 0x7b

	funcRef   = 0x70
	externRef = 0x6f
	funcType  = 0x60
	voidBlock = 0x40
)

// A typeList is a sequence of valTypes. It is a string so that it can be a map key.
type typeList string

func types(ts ...valType) typeList { return typeList(ts) }

func repeated(t valType, n int) typeList { return types(slices.Repeat([]valType{t}, n)...) }

func (l typeList) at(i int) valType { return valType(l[i]) }

type signature struct{ params, results typeList }

// A reader consumes bytes of the binary format, and refuses the module if they run out.
type reader []byte

func (r *reader) bytes(n uint32) []byte {
	if uint64(n) > uint64(len(*r)) {
		malformed("unexpected end")
	}
	b := (*r)[:n:n]
	*r = (*r)[n:]
	return b
}

func (r *reader) byte() byte { return r.bytes(1)[0] }

func (r *reader) u32() uint32 {
	v, n := binary.Uvarint(*r)
	if n <= 0 || n > binary.MaxVarintLen32 || v>>32 != 0 {
		malformed("bad integer")
	}
	*r = (*r)[n:]
	return uint32(v)
}

func (r *reader) signed(bits int) int64 {
	var v int64
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		v |= int64(b&0x7f) << shift
		if b < 0x80 {
			unused := max(64-shift-7, 64-bits)
			return v << unused >> unused
		}
	}
	malformed("bad integer")
	return 0
}

// sized reads a length and that many bytes.
func (r *reader) sized() reader { return r.bytes(r.u32()) }

func (r *reader) count(most int, what string) int {
	n := int(r.u32())
	limit(n, most, what)
	return n
}

func (r *reader) index(count int, what string) uint32 {
	i := r.u32()
	if int(i) >= count {
		malformed("there is no %s %d", what, i)
	}
	return i
}

func (r *reader) valType() valType {
	t := valType(r.byte())
	if t == funcRef || t == externRef {
		unsupported("reference-typed values")
	}
	if t < v128 || t > i32 {
		malformed("unknown value type %#x", byte(t))
	}
	return t
}

func (r *reader) typeList(most int, what string) typeList {
	list := make([]valType, r.count(most, what))
	for i := range list {
		list[i] = r.valType()
	}
	return types(list...)
}

// code is bytes of the binary format being written. Its methods chain, so that a line of Go reads
// like a line of WebAssembly.
type code []byte

func (c *code) op(bytes ...byte) *code {
	*c = append(*c, bytes...)
	return c
}

func (c *code) u32(v uint32) *code {
	*c = binary.AppendUvarint(*c, uint64(v))
	return c
}

func (c *code) len(n int) *code { return c.u32(uint32(n)) }

func (c *code) signed(v int64) *code {
	for ; v < -64 || v > 63; v >>= 7 {
		c.op(byte(v) | 0x80)
	}
	return c.op(byte(v) & 0x7f)
}

func (c *code) sized(b []byte) *code { return c.len(len(b)).op(b...) }
func (c *code) name(s string) *code  { return c.sized([]byte(s)) }

func (c *code) i32(v int32) *code         { return c.op(opI32Const).signed(int64(v)) }
func (c *code) i64(v int64) *code         { return c.op(opI64Const).signed(v) }
func (c *code) get(local uint32) *code    { return c.op(opLocalGet).u32(local) }
func (c *code) set(local uint32) *code    { return c.op(opLocalSet).u32(local) }
func (c *code) tee(local uint32) *code    { return c.op(opLocalTee).u32(local) }
func (c *code) global(g uint32) *code     { return c.op(opGlobalGet).u32(g) }
func (c *code) setGlobal(g uint32) *code  { return c.op(opGlobalSet).u32(g) }
func (c *code) simd(op uint32) *code      { return c.op(prefixSIMD).u32(op) }
func (c *code) then() *code               { return c.op(opIf, voidBlock) }
func (c *code) mem(op, offset byte) *code { return c.op(op, 0, offset) }

// trap is an access that no memory is large enough for.
func (c *code) trap() *code { return c.i32(-1).mem(opI32Load, 0).op(opDrop) }

// call calls one of the module's functions. In the output they all come after the host's.
func (c *code) call(index uint32) *code { return c.op(opCall).u32(hostFunctions + index) }

func (c *code) host(index uint32) *code { return c.op(opCall).u32(index) }

// locals starts a function body by declaring its locals.
func (c *code) locals(ts ...valType) *code {
	var runs code
	count := 0
	for start, end := 0, 0; start < len(ts); start, count = end, count+1 {
		for end < len(ts) && ts[end] == ts[start] {
			end++
		}
		runs.len(end - start).op(byte(ts[start]))
	}
	return c.len(count).op(runs...)
}

func (c *code) zero(t valType) *code {
	switch t {
	case i32:
		return c.i32(0)
	case i64:
		return c.i64(0)
	case f32:
		return c.op(opF32Const).op(make([]byte, 4)...)
	case f64:
		return c.op(opF64Const).op(make([]byte, 8)...)
	default:
		return c.simd(simdConst).op(make([]byte, 16)...)
	}
}

// words is how many 64-bit words hold a value of this type.
func (t valType) words() int {
	if t == v128 {
		return 2
	}
	return 1
}

// toWord turns the value on top of the stack into its nth word.
func (c *code) toWord(t valType, n int) *code {
	switch t {
	case i32:
		return c.op(opI64ExtendI32U)
	case f32:
		return c.op(opI32ReinterpretF32, opI64ExtendI32U)
	case f64:
		return c.op(opI64ReinterpretF64)
	case v128:
		return c.simd(simdI64ExtractLane).op(byte(n))
	default:
		return c
	}
}

// fromWords builds a value out of the words that next puts on the stack.
func (c *code) fromWords(t valType, next func()) *code {
	next()
	switch t {
	case i32:
		return c.op(opI32WrapI64)
	case f32:
		return c.op(opI32WrapI64, opF32ReinterpretI32)
	case f64:
		return c.op(opF64ReinterpretI64)
	case v128:
		c.simd(simdI64Splat)
		next()
		return c.simd(simdI64ReplaceLane).op(1)
	default:
		return c
	}
}
