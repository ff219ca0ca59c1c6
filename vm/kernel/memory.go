package kernel

import (
	"bytes"
	"encoding/binary"
	"math"

	"dormouse/vm/linux"
	"dormouse/vm/wasm"
)

var le = binary.LittleEndian

// valid checks a range of the guest's memory. Address zero is real memory in
// WebAssembly, but a C program that passes it means no address.
func (p *Process) valid(addr uint32, length uint64) error {
	if length > 0 && (addr == 0 && !p.space.program.wasi || uint64(addr)+length > uint64(p.space.pages)*wasm.PageSize) {
		return linux.EFAULT
	}
	return nil
}

func (p *Process) copyIn(addr uint32, b []byte) error {
	if p.valid(addr, uint64(len(b))) != nil || len(b) > 0 && !p.space.instance.Read(addr, b) {
		return linux.EFAULT
	}
	return nil
}

func (p *Process) copyOut(addr uint32, b []byte) error {
	p.space.changed = true
	if p.valid(addr, uint64(len(b))) != nil || len(b) > 0 && !p.space.instance.Write(addr, b) {
		return linux.EFAULT
	}
	return nil
}

// load reads a value of fixed size.
func (p *Process) load(addr uint32, v any) error {
	b := p.buffer(binary.Size(v))
	if err := p.copyIn(addr, b); err != nil {
		return err
	}
	_, err := binary.Decode(b, le, v)
	return err
}

// store writes a value of fixed size.
func (p *Process) store(addr uint32, v any) error {
	b, err := binary.Append(p.scratch[:0], le, v)
	if err != nil {
		return err
	}
	return p.copyOut(addr, b)
}

// storeIf is store for a result that the guest may not want.
func (p *Process) storeIf(addr uint32, v any) error {
	if addr == 0 {
		return nil
	}
	return p.store(addr, v)
}

// buffer returns bytes that are good until the next use of the guest's memory.
func (p *Process) buffer(size int) []byte {
	if size > len(p.scratch) {
		return make([]byte, size)
	}
	return p.scratch[:size]
}

// appendString appends a C string, without its NUL, or fails with tooLong if
// it has limit bytes or more.
func (p *Process) appendString(dst []byte, addr uint32, limit int, tooLong error) ([]byte, error) {
	size := uint64(p.space.pages) * wasm.PageSize
	for at, start := uint64(addr), len(dst); at < size; {
		b := p.scratch[:min(uint64(len(p.scratch)), size-at)]
		if err := p.copyIn(uint32(at), b); err != nil {
			return nil, err
		}
		text, _, ended := bytes.Cut(b, []byte{0})
		if dst = append(dst, text...); len(dst)-start >= limit {
			return nil, tooLong
		}
		if ended {
			return dst, nil
		}
		at += uint64(len(b))
	}
	return nil, linux.EFAULT
}

func (p *Process) path(addr uint32) (string, error) {
	var short [128]byte
	b, err := p.appendString(short[:0], addr, linux.PATH_MAX, linux.ENAMETOOLONG)
	return string(b), err
}

// A span is the buffer of a read or a write, which is used up from its start.
// Its ranges have been checked, so moving bytes cannot fail.
type span struct {
	p       *Process
	vectors []vector
	local   []byte // in place of the guest's memory

	fd     int
	left   int64
	done   int64
	offset *int64 // in the file, if it has one
	at     int64  // what offset points to in a positioned call
}

type vector struct{ Addr, Length uint32 }

func localSpan(b []byte, offset *int64) *span {
	return &span{local: b, left: int64(len(b)), offset: offset}
}

// newSpan returns the process's one span, less what earlier attempts have moved.
func (p *Process) newSpan(vectors ...vector) (*span, error) {
	s := &p.span
	*s = span{p: p, vectors: append(s.vectors[:0], vectors...)}
	for _, v := range vectors {
		if err := p.valid(v.Addr, uint64(v.Length)); err != nil {
			return nil, err
		}
		s.left += int64(v.Length)
	}
	if s.left > math.MaxInt32 {
		return nil, linux.EINVAL
	}
	s.discard(max(p.done, 0))
	return s, nil
}

// vectorSpan is newSpan for an array of struct iovec.
func (p *Process) vectorSpan(addr uint32, count int) (*span, error) {
	if count < 0 || count > linux.IOV_MAX {
		return nil, linux.EINVAL
	}
	b := p.buffer(8 * count)
	if err := p.copyIn(addr, b); err != nil {
		return nil, err
	}
	vectors := make([]vector, 0, 4)
	for ; len(b) > 0; b = b[8:] {
		vectors = append(vectors, vector{le.Uint32(b), le.Uint32(b[4:])})
	}
	return p.newSpan(vectors...)
}

// advance uses up to n bytes, and calls move for each run of them.
func (s *span) advance(n int64, move func(addr uint32, from, to int64)) int64 {
	n = min(n, s.left)
	for i, at := 0, int64(0); i < len(s.vectors) && at < n; i++ {
		v := &s.vectors[i]
		if run := min(int64(v.Length), n-at); run > 0 {
			move(v.Addr, at, at+run)
			v.Addr, v.Length, at = v.Addr+uint32(run), v.Length-uint32(run), at+run
		}
	}
	s.left, s.done = s.left-n, s.done+n
	return n
}

func (s *span) discard(n int64) { s.advance(n, func(uint32, int64, int64) {}) }

// take moves bytes from the span into b, and returns how many.
func (s *span) take(b []byte) int {
	if s.p == nil {
		copy(b, s.local[s.done:])
	}
	return int(s.advance(int64(len(b)), func(addr uint32, from, to int64) { s.p.space.instance.Read(addr, b[from:to]) }))
}

// give moves bytes from b into the span, and returns how many.
func (s *span) give(b []byte) int {
	s.p.space.changed = true
	return int(s.advance(int64(len(b)), func(addr uint32, from, to int64) { s.p.space.instance.Write(addr, b[from:to]) }))
}
