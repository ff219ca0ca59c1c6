package wazero

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"dormouse/vm/engine"
)

// Each of these would run for ever, or for hours, and calls nothing.
func TestNothingAvoidsSafepoints(t *testing.T) {
	var tree strings.Builder
	for i := range 60 {
		fmt.Fprintf(&tree, "(func $f%d (call $f%d) (call $f%[2]d))", i, i+1)
	}
	for name, text := range map[string]string{
		"a loop":               `(func (export "_start") (loop (br 0)))`,
		"a branch table":       `(func (export "_start") (loop (block (br_table 0 1 (i32.const 1)))))`,
		"the start function":   `(func $spin (loop (br 0))) (start $spin) (func (export "_start"))`,
		"a tree of calls":      tree.String() + `(func $f60) (func (export "_start") (call $f0))`,
		"recursion":            `(func $f (param i32) (if (local.get 0) (then (call $g (local.get 0)) (call $g (local.get 0))))) (func $g (param i32) (call $f (i32.sub (local.get 0) (i32.const 1)))) (func (export "_start") (call $f (i32.const 60)))`,
		"indirect recursion":   `(table funcref (elem $f)) (func $f (param i32) (if (local.get 0) (then (call_indirect (param i32) (local.tee 0 (i32.sub (local.get 0) (i32.const 1))) (i32.const 0)) (call_indirect (param i32) (local.get 0) (i32.const 0))))) (func (export "_start") (call $f (i32.const 60)))`,
		"one huge fill":        `(memory 16000) (func (export "_start") (memory.fill (i32.const 0) (i32.const 1) (i32.const 1000000000)))`,
		"one huge copy":        `(memory 16000) (func (export "_start") (memory.copy (i32.const 1) (i32.const 0) (i32.const 1000000000)))`,
		"straight code":        `(func $f ` + strings.Repeat("(drop (i32.const 1))", 150) + `) (func (export "_start") ` + strings.Repeat("(call $f)", 5000) + `)`,
		"longjmp":              jumpImports + `(func (export "_start") (drop (call $setjmp (i32.const 2048))) (call $longjmp (i32.const 2048) (i32.const 1)))`,
		"a handler that spins": `(func (export "__deliver_signals") (result i32) (loop (br 0)) unreachable) (func (export "_start") (loop (br 0)))`,
	} {
		t.Run(name, func(t *testing.T) {
			in := start(load(t, assemble(t, "(module "+text+")"), 5000))
			defer in.Release()
			var call engine.Call
			seen := 0
			err := in.Run(0, &call, func() int64 {
				if seen++; seen == 10 || call.Import != engine.Safepoint {
					return engine.Abandon
				}
				return 1
			})
			if err != nil || call.Import != engine.Safepoint {
				t.Errorf("it made call %d after %d safepoints: %v", call.Import, seen-1, err)
			}
		})
	}
}

func TestChunkedCopiesAndFillsAreExact(t *testing.T) {
	var steps strings.Builder
	for _, length := range []int{0, 1, 7, 8, 15, 16, 17, 31, 32, 33, 64, 65, 513, 65535, 65536, 65537, 200000} {
		for _, shift := range []int{-70000, -3, 0, 5, 70000} {
			fmt.Fprintf(&steps, "(call $step (i32.const %d) (i32.const %d))", 100000+shift, length)
		}
	}
	sameAsUnchanged(t, assemble(t, `(module (import "env" "note" (func $note (param i64) (result i64))) (memory 6)
		(func $step (param $to i32) (param $length i32) (local $at i32) (local $sum i64)
			(memory.copy (local.get $to) (i32.const 100000) (local.get $length))
			(memory.fill (i32.add (local.get $to) (i32.const 99)) (i32.add (local.get $to) (local.get $length)) (i32.shr_u (local.get $length) (i32.const 1)))
			(loop
				(local.set $sum (i64.add (i64.mul (local.get $sum) (i64.const 31)) (i64.load (local.get $at))))
				(i64.store (local.get $at) (i64.xor (local.get $sum) (i64.extend_i32_u (local.get $at))))
				(br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 380000))))
			(drop (call $note (local.get $sum))))
		(func (export "_start") `+steps.String()+`))`), 30000)
}

func TestDeepRecursionWorksAndEndlessRecursionTraps(t *testing.T) {
	const text = `(module (import "env" "note" (func $note (param i64) (result i64)))
		(func $sum (param i64) (result i64)
			(if (result i64) (i64.eqz (local.get 0)) (then (i64.const 0))
				(else (i64.add (call $sum (i64.sub (local.get 0) (i64.const 1))) (local.get 0)))))
		(func (export "_start") (drop (call $note (call $sum (i64.const %d))))))`
	got, err := script{}.play(load(t, assemble(t, fmt.Sprintf(text, 1_000_000)), 0))
	if err != nil || got.notes[0] != 500000500000 {
		t.Errorf("a million frames: %v, %v", got.notes, err)
	}

	in := start(load(t, assemble(t, fmt.Sprintf(text, -1)), 0))
	defer in.Release()
	var most int64
	err = in.Run(0, new(engine.Call), func() int64 {
		most = max(most, in.Footprint())
		return 0
	})
	if limit := int64(8 * engine.MaxStackWords); !errors.Is(err, engine.ErrStackOverflow) || most < limit/2 || most > 2*limit {
		t.Errorf("endless recursion took %d bytes and ended with %v", most, err)
	}
}
