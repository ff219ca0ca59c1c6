package wazero

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dormouse/vm/engine"
)

func TestLongjmpMatchesNative(t *testing.T) {
	native := filepath.Join(t.TempDir(), "jump")
	tool(t, "", "clang-19", "-O2", "testdata/jump.c", "-o", native)
	want := fmt.Sprint(strings.Fields(string(tool(t, "", native))))
	for _, level := range []string{"-O0", "-O2"} {
		object := filepath.Join(t.TempDir(), "jump.o")
		tool(t, "", "clang-19", "--target=wasm32", level, "-c", "testdata/jump.c", "-o", object)
		executable := tool(t, "", "wasm-ld-19", "--stack-first", "--export=__stack_pointer", "--no-entry", object, "-o", "-")
		p := load(t, executable, 20)
		for _, every := range []int{0, 1, 2, 5} {
			got, err := script{suspendEvery: every}.play(p)
			if err != nil || fmt.Sprint(got.notes) != want {
				t.Errorf("%s, suspended every %d calls: %v\n%v, want\n%v", level, every, err, got.notes, want)
			}
		}
	}
}

const jumpImports = `
	(import "linux" "setjmp" (func $setjmp (param i32) (result i32)))
	(import "linux" "longjmp" (func $longjmp (param i32 i32)))
	(import "env" "note" (func $note (param i64) (result i64)))
	(global $sp (export "__stack_pointer") (mut i32) (i32.const 1024))
	(memory 1)`

func TestAHandlerCanJumpOutOfAnEndlessLoop(t *testing.T) {
	p := load(t, assemble(t, `(module `+jumpImports+`
		(func (export "__deliver_signals") (result i32)
			(drop (call $note (i64.const 1))) (call $longjmp (i32.const 2048) (i32.const 9)) unreachable)
		(func (export "_start") (local $kept i64) (local $value i32)
			(local.set $kept (i64.const 40))
			(if (local.tee $value (call $setjmp (i32.const 2048))) (then
				(drop (call $note (i64.add (local.get $kept) (i64.extend_i32_u (local.get $value))))) return))
			(loop (local.set $kept (i64.const 0)) (br 0))))`), 1000)
	for every := range 3 {
		got, err := script{every, func(o *outcome) bool { return o.safepoints == 3 }}.play(p)
		if want := []int64{1, 49}; err != nil || !slices.Equal(got.notes, want) {
			t.Errorf("suspended every %d calls: %v, %v; want %v", every, got.notes, err, want)
		}
	}
}

func TestAJumpToAFunctionThatHasReturnedTraps(t *testing.T) {
	p := load(t, assemble(t, `(module `+jumpImports+`
		(func $mark (drop (call $setjmp (i32.const 2048))))
		(func (export "_start") (call $mark) (drop (call $note (i64.const 1))) (call $longjmp (i32.const 2048) (i32.const 1))))`), 0)
	for every := range 2 {
		if _, err := (script{suspendEvery: every}).play(p); !errors.Is(err, engine.ErrNoFrame) {
			t.Errorf("suspended every %d calls: %v", every, err)
		}
	}
}
