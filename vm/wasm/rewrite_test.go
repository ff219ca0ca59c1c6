package wasm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
)

// What rewritten modules do is tested where they can be run, in vm/engine/wazero.

func assemble(t testing.TB, fields string) []byte {
	t.Helper()
	cmd := exec.Command("wat2wasm", "--enable-all", "--no-check", "-", "--output=-")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader("(module "+fields+")"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("wat2wasm: %v\n%.500s", err, &stderr)
	}
	return out
}

const emptyStart = `(func (export "_start"))`

func startWith(body string) string { return `(func (export "_start") ` + body + `)` }

var refusals = []struct{ fields, want string }{
	{`(func)`, "no _start"},
	{`(func (export "_start") (param i32))`, "_start has the wrong type"},
	{`(func (export "__deliver_signals"))` + emptyStart, "__deliver_signals has the wrong type"},
	{`(import "linux" "setjmp" (func (param i32) (result i32)))` + emptyStart, "exports no __stack_pointer"},
	{`(import "linux" "longjmp" (func)) (global (export "__stack_pointer") (mut i32) (i32.const 0))` + emptyStart, "longjmp has the wrong type"},

	// These would otherwise name what the rewriter adds.
	{startWith(`call 1`), "no function 1"},
	{startWith(`i32.const 0 global.set 0`), "no global 0"},
	{startWith(`(local i32) i32.const 0 local.set 1`), "no local 1"},
	{startWith(`br 1`), "no label 1"},
	{`(table 1 funcref)` + startWith(`i32.const 0 call_indirect (type 1)`), "no type 1"},
	{`(table 1 funcref) (elem (i32.const 0) 1)` + emptyStart, "no function 1"},
	{startWith(`i32.const 0 block drop end`), "pops an empty stack"},
	{startWith(`block i32.const 0 end drop`), "leaves values"},

	{`(table 1 funcref)` + startWith(`(table.copy (i32.const 0) (i32.const 0) (i32.const 0))`), "changes to tables"},
	{`(memory 1) (data "x")` + emptyStart, "passive data"},
	{`(memory 1 1 shared)` + emptyStart, "threads"},
	{`(memory 1)` + startWith(`(drop (i32.atomic.load (i32.const 0)))`), "threads"},
	{`(tag)` + emptyStart, "exceptions"},
	{startWith(`return_call 0`), "tail calls"},
	{startWith(`(local externref)`), "reference-typed"},
	{startWith(`(drop (ref.null func))`), "reference-typed"},
	{`(memory i64 1)` + emptyStart, "64-bit"},
	{`(import "env" "memory" (memory 1))` + emptyStart, "imported memories"},

	{`(memory 1) (data (i32.const 65535) "xy")` + emptyStart, "outside the memory"},
	{`(table 1 funcref) (elem (i32.const 1) 0)` + emptyStart, "outside the table"},
	{`(memory 1) (memory 1)` + emptyStart, "limit of 1 memory"},
	{`(memory 65536)` + emptyStart, "pages of memory"},
	{`(table 100000000 funcref)` + emptyStart, "table entries"},
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for _, c := range refusals {
		if _, _, err := Rewrite(t.Context(), assemble(t, c.fields), Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.fields, err, c.want)
		}
	}
}

// withBodies is a module of functions that take and return nothing. The first is _start.
func withBodies(bodies ...code) []byte {
	var functions, all code
	functions.len(len(bodies)).op(make([]byte, len(bodies))...)
	all.len(len(bodies))
	for _, body := range bodies {
		all.sized(body)
	}
	out := code(header)
	return *out.op(sectionType).sized([]byte{1, funcType, 0, 0}).op(sectionFunction).sized(functions).
		op(sectionMemory).sized([]byte{1, 0, 1}).
		op(sectionExport).sized(*new(code).op(1).name("_start").op(kindFunction, 0)).op(sectionCode).sized(all)
}

func TestSmallModulesCannotDemandMuchWork(t *testing.T) {
	times := func(n int, b ...byte) []byte { return bytes.Repeat(b, n) }
	locals := func(n int) *code { return new(code).op(1).len(n).op(byte(i32)) }
	readAll := func(c *code, n int) code {
		for i := range uint32(n) {
			c.get(i).op(opDrop)
		}
		return *c.op(opEnd)
	}
	var wide []code
	for i := range uint32(20_000) {
		wide = append(wide, *locals(40_000).op(opCall).u32((i + 1) % 20_000).op(opEnd))
	}
	for name, c := range map[string]struct {
		bodies []code
		want   string
	}{
		"billions of locals":             {[]code{*locals(1 << 31).op(opEnd)}, "locals in a function"},
		"many functions of many locals":  {wide, "steps to analyse its code"},
		"deep blocks":                    {[]code{*locals(0).op(times(60_000, opBlock, voidBlock)...)}, "nested blocks"},
		"deep loops":                     {[]code{*locals(0).op(times(10_000, opLoop, voidBlock)...).op(times(10_001, opEnd)...)}, "steps to analyse"},
		"a deep operand stack":           {[]code{*locals(0).op(times(100_000, opI32Const, 0)...).op(opCall, 0)}, "locals in a function"},
		"much live at many calls":        {[]code{readAll(locals(10_000).op(times(10_000, opCall, 0)...), 10_000)}, "steps to analyse"},
		"much live at many branches":     {[]code{readAll(locals(10_000).op(times(10_000, opI32Const, 0, opIf, voidBlock, opEnd)...), 10_000)}, "steps to analyse"},
		"many accesses at many branches": {[]code{*locals(1).op(times(10_000, opI32Const, 1, opI32Load, 0, 0, opBrIf, 0)...).op(opEnd)}, "steps to analyse"},
		"many branches":                  {[]code{*locals(1).op(times(100_000, opLocalGet, 0, opBrIf, 0)...).op(opEnd)}, "steps to analyse"},
		"a huge function":                {[]code{*locals(0).op(times(3<<20, opNop)...)}, "bytes in a function"},
	} {
		if _, _, err := Rewrite(t.Context(), withBodies(c.bodies...), Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

const sample = `(import "linux" "setjmp" (func $setjmp (param i32) (result i32)))
	(import "linux" "longjmp" (func $longjmp (param i32 i32)))
	(import "env" "get" (func $get (param f32) (result f64)))
	(global $sp (export "__stack_pointer") (mut i32) (i32.const 1024)) (global $v (mut v128) (v128.const i64x2 1 2))
	(memory 1 9) (data (i32.const 1024) "data") (table funcref (elem $pair))
	(func $pair (param i32) (result i64 v128)
		(global.set $sp (i32.sub (global.get $sp) (i32.const 16)))
		(memory.copy (i32.const 0) (i32.load offset=4 (i32.const 0)) (memory.grow (memory.size)))
		(i64.const 1) (v128.load8_lane 3 (local.get 0) (global.get $v))
		(br_if 0 (i32.eqz (call $setjmp (local.get 0))))
		(loop $again (param v128) (result v128) (block (param v128) (result v128)
			(br_table 0 $again (i32.trunc_sat_f64_s (call $get (f32.const 1)))))))
	(func (export "_start") (local i32)
		(if (select (local.get 0) (i32.const 1) (i32.const 2))
			(then (call_indirect (param i32) (result i64 v128) (i32.const 0) (i32.const 0)) drop drop)
			(else (call $longjmp (local.tee 0 (i32.const 8)) (i32.const 1)))))`

func TestLayout(t *testing.T) {
	want := &Layout{
		Imports: []Import{{"linux", "setjmp"}, {"linux", "longjmp"}, {"env", "get"}},
		Data:    []Segment{{1024, []byte("data")}},
		Pages:   1, MaxPages: 9, StackTop: 1024,
	}
	if _, got, err := Rewrite(t.Context(), assemble(t, sample), Options{}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	dataFirst := strings.Replace(sample, `(i32.const 1024) "data"`, `(i32.const 16) "data"`, 1)
	if _, got, err := Rewrite(t.Context(), assemble(t, dataFirst), Options{}); err != nil || got.StackTop != 0 {
		t.Errorf("with data below the stack: got %+v, %v", got, err)
	}
}

func TestRewritingCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, _, err := Rewrite(ctx, assemble(t, sample), Options{Yield: cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// wazero's validator is the judge: some operands must make each opcode give the type that the table says.
func TestEveryOpcodeHasTheRightShape(t *testing.T) {
	r, known := validator(t), 0
	all := []valType{i32, i64, f32, f64, v128}
	for prefix, table := range map[byte]*shapeTable{0: &plainShapes, prefixMisc: &miscShapes, prefixSIMD: &simdShapes} {
		for op, s := range table {
			if s.imm == immUnknown || prefix == 0 && (op < opI32Load || s.imm == immMemory) {
				continue
			}
			length := map[immediate]int{immAddressLane: 1, immLane: 1, immBytes4: 4, immBytes8: 8, immBytes16: 16}[s.imm]
			in := instruction{shape: s, op: byte(op), bytes: make([]byte, length)}
			if prefix != 0 {
				in.op, in.sub = prefix, uint32(op)
			}
			fits := false
			for i := 0; i < len(all)*len(all) && !fits; i++ {
				var c code
				c.locals(cmp.Or(s.result, i32))
				for n := range int(s.pops) {
					c.zero([]valType{all[i/len(all)], all[i%len(all)], all[i%len(all)]}[n])
				}
				if in.encode(&c); s.result != none {
					c.set(0)
				}
				_, err := r.CompileModule(t.Context(), withBodies(*c.op(opEnd)))
				fits = err == nil
			}
			if known++; !fits {
				t.Errorf("opcode %#x %#x does not have the shape %+v", prefix, op, s)
			}
		}
	}
	if want := 155 + 10 + 236; known != want {
		t.Errorf("%d opcodes are known, want %d", known, want)
	}
}

func validator(t testing.TB) wazero.Runtime {
	r := wazero.NewRuntimeWithConfig(context.Background(), wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { r.Close(context.Background()) })
	return r
}

func validate(r wazero.Runtime, module []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	compiled, err := r.CompileModule(context.Background(), module)
	if err != nil {
		return err
	}
	return compiled.Close(context.Background())
}

// Rewrite must never panic, and must turn a valid module that it accepts into a valid one.
func FuzzRewrite(f *testing.F) {
	f.Add(assemble(f, sample), false)
	f.Add(assemble(f, sample), true)
	for _, c := range refusals {
		f.Add(assemble(f, c.fields), false)
	}
	r := validator(f)
	f.Fuzz(func(t *testing.T, executable []byte, pooled bool) {
		opts := Options{Coax: true}
		if pooled {
			opts = Options{ImportMemory: true, NativeStack: 1 << 16}
		}
		code, _, err := Rewrite(t.Context(), executable, opts)
		if err != nil {
			return
		}
		// wazero passes some invalid modules, and takes long over others.
		if err := validate(r, code); err != nil && validByWabt(executable) {
			t.Errorf("the result is invalid: %v", err)
		}
	})
}

func validByWabt(module []byte) bool {
	cmd := exec.Command("wasm-validate", "-")
	cmd.Stdin = bytes.NewReader(module)
	return cmd.Run() == nil
}
