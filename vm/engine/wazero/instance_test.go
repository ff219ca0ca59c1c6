package wazero

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dormouse/vm/engine"
	"dormouse/vm/wasm"
)

// ticker has a C stack of 1 MiB, counts its calls in a global, and traps if it can reach page 20.
const ticker = `(module (import "linux" "syscall" (func $syscall (param i32 i64 i64 i64 i64 i64 i64) (result i64)))
	(global $sp (export "__stack_pointer") (mut i32) (i32.const 0x100000)) (global $count (mut i64) (i64.const 0))
	(memory 17) (data (i32.const 0x100000) "data")
	(func (export "_start") (local $answer i64)
		(global.set $sp (i32.const 0xff000))
		(loop
			(global.set $count (i64.add (global.get $count) (i64.const 1)))
			(local.set $answer (call $syscall (i32.const -1) (global.get $count) (local.get $answer) (i64.const 3) (i64.const 4) (i64.const 5) (i64.const -6)))
			(drop (i32.load (i32.wrap_i64 (local.get $answer))))
			(br 0))))`

func suspend() int64 { return engine.Suspend }

func resume(t *testing.T, in engine.Instance, result int64) (call engine.Call) {
	t.Helper()
	if err := in.Run(result, &call, suspend); err != nil {
		t.Fatal(err)
	}
	return call
}

func TestACloneCarriesOnByItself(t *testing.T) {
	parent := start(load(t, assemble(t, ticker), 0))
	defer parent.Release()
	if got, want := resume(t, parent, 0), (engine.Call{Args: [9]uint64{1<<32 - 1, 1, 0, 3, 4, 5, 1<<64 - 6}}); got != want {
		t.Fatalf("the first call is %v, want %v", got, want)
	}
	parent.Grow(5000) // beyond the first reservation
	parent.Write(0xfeffe, []byte("deadlive"[2:6]))
	parent.Write(5000*wasm.PageSize, []byte("far"))
	child := must(parent.Clone())
	defer child.Release()
	resume(t, parent, 7)
	if call := resume(t, child, 8); call.Args[1] != 2 || call.Args[2] != 8 {
		t.Errorf("the child's call is %v", call)
	}
	for addr, want := range map[uint32]string{0xfeffe: "\x00\x00li", 0x100000: "data", 5000 * wasm.PageSize: "far"} {
		if got := make([]byte, len(want)); !child.Read(addr, got) || string(got) != want {
			t.Errorf("the child has %q at %#x, want %q", got, addr, want)
		}
	}
}

func TestAReusedInstanceIsAsGoodAsNew(t *testing.T) {
	p := load(t, assemble(t, ticker), 0)
	first := start(p)
	resume(t, first, 0)
	first.Grow(100)
	first.Write(0, bytes.Repeat([]byte{0xff}, 117*wasm.PageSize))
	first.Release()

	second := must(p.Instantiate())
	defer second.Release()
	if second != first {
		t.Fatal("the instance was not reused")
	}
	if call := resume(t, second, 0); second.Pages() != 17 || call.Args[1] != 1 {
		t.Errorf("it has %d pages, and its first call is %v", second.Pages(), call)
	}
	if err := second.Run(17*wasm.PageSize, new(engine.Call), suspend); err == nil {
		t.Error("the guest can reach beyond its memory")
	}
	if second.Grow(100); len(bytes.Trim(contents(second), "\x00")) > 0 {
		t.Error("its memory is not all zeros")
	}
}

func TestRangesOutsideMemoryAreRefused(t *testing.T) {
	in := start(load(t, assemble(t, `(module (memory 1 2) (func (export "_start")))`), 0))
	defer in.Release()
	b := []byte{1, 2}
	if in.Write(wasm.PageSize-1, b) || in.Read(1<<32-1, b) || b[0] != 1 || contents(in)[wasm.PageSize-1] != 0 {
		t.Error("a range that is partly outside was copied")
	}
	if in.Grow(2) || in.Grow(1<<32-1) || !in.Grow(1) || !in.Write(wasm.PageSize-1, b) {
		t.Error("memory does not grow exactly to its maximum")
	}
}

func TestTrapsAreSortedAsSignals(t *testing.T) {
	for body, want := range map[string]engine.TrapKind{
		`unreachable`:                         engine.BadInstruction,
		`(drop (i32.load (i32.const 65533)))`: engine.BadAccess,
		`(call_indirect (i32.const 0))`:       engine.BadAccess,
		`(memory.fill (i32.const 70000) (i32.const 0) (i32.const -9))`: engine.BadAccess,
		`(memory.copy (i32.const 0) (i32.const 70000) (i32.const -9))`: engine.BadAccess,
		`(drop (i32.div_u (i32.const 1) (i32.const 0)))`:               engine.BadArithmetic,
		`(drop (i32.div_s (i32.const 0x80000000) (i32.const -1)))`:     engine.BadArithmetic,
		`(drop (i32.trunc_f32_s (f32.const nan)))`:                     engine.BadArithmetic,
	} {
		_, err := script{}.play(load(t, assemble(t, `(module (memory 1) (table 1 funcref) (func (export "_start") `+body+`))`), 0))
		if trap, ok := errors.AsType[*engine.Trap](err); !ok || trap.Kind != want || strings.Contains(trap.Reason, "\n") {
			t.Errorf("%s: %#v, want kind %d", body, err, want)
		}
	}
}

func TestAPanicInTheKernelIsNotTheGuestsFault(t *testing.T) {
	in := start(load(t, assemble(t, ticker), 0))
	defer in.Release()
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "a bug") {
			t.Errorf("Run panicked with %s", cause)
		}
	}()
	t.Error(in.Run(0, new(engine.Call), func() int64 { panic("a bug") }))
}

func TestAForgedStackOnlyHurtsItsGuest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	g := generator{Rand: random}
	p := load(t, assemble(t, g.module()), 100)
	for range 2000 {
		words := make([]uint64, random.IntN(60))
		for i := range words {
			words[i] = random.Uint64N(12)<<32 | random.Uint64N(200)
		}
		in := start(p)
		in.SetStack(engine.Stack{Words: words})
		calls := 0
		err := in.Run(0, new(engine.Call), func() int64 {
			if calls++; calls > 100 {
				return engine.Abandon
			}
			return 0
		})
		if _, ok := errors.AsType[*engine.Trap](err); err != nil && !ok {
			t.Fatal(err)
		}
		in.Release()
	}
}

func TestManyParametersComeTwoToAWord(t *testing.T) {
	var args string
	for i := range 17 {
		args += fmt.Sprintf("(i32.const %d)", -i)
	}
	in := start(load(t, assemble(t, `(module (import "a" "b" (func (param`+strings.Repeat(" i32", 17)+`))) (func (export "_start") (call 0 `+args+`)))`), 0))
	defer in.Release()
	if got := resume(t, in, 0).Args; got[1] != 0xfffffffd_fffffffe || got[8] != 0xfffffff0 {
		t.Errorf("the arguments are %x", got)
	}
}

func TestCallsAllocateNothing(t *testing.T) {
	in := start(load(t, assemble(t, ticker), 0))
	defer in.Release()
	var call engine.Call
	if n := testing.AllocsPerRun(100, func() { _ = in.Run(0, &call, suspend) }); n > 0 {
		t.Errorf("a call, an unwinding and a resumption allocate %v times", n)
	}
}

func TestOnlySharedProgramsReachTheDisk(t *testing.T) {
	dir := t.TempDir()
	e := must(New(dir))
	defer e.Close()
	for files, shared := range []bool{false, true} {
		must(e.Compile(t.Context(), assemble(t, ticker), shared)).Close()
		if got := must(filepath.Glob(filepath.Join(dir, "*", "*"))); len(got) != files {
			t.Errorf("with shared %v the cache holds %v", shared, got)
		}
	}
}

func TestGoProgramsAreAccepted(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	tool(t, "", "env", "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "go", "build", "-C", dir, "-o", "main.wasm", "main.go")
	code, layout, err := wasm.Rewrite(t.Context(), must(os.ReadFile(filepath.Join(dir, "main.wasm"))), wasm.Options{})
	if err != nil || layout.StackTop != 0 || len(layout.Data) == 0 {
		t.Fatalf("%v, %v", layout, err)
	}
	tool(t, string(code), "wasm-validate", "-")
}

// A bounds check that was moved forward would trap here, where the program itself does not.
func TestAccessesAtTheEndOfMemory(t *testing.T) {
	const prologue = `(local.set $p (i32.sub (global.get $sp) (i32.const 64)))`
	for _, body := range []string{
		`(drop (i32.load8_u (local.get $p))) (br_if 0 (local.get $p)) (drop (i32.load offset=100 (local.get $p)))`,
		`(drop (i32.load8_u (local.get $p))) (local.set $p (i32.const 4)) (drop (i32.load offset=100 (local.get $p)))`,
		`(drop (i32.load8_u (local.get $p))) (drop (memory.grow (i32.const 1))) (drop (i32.load offset=100 (local.get $p)))`,
		`(local.set $p (i32.const 4)) (i32.store (local.get $p) (local.tee $p (i32.const 65535))) (drop (i32.load8_u (local.get $p)))`,
		`(drop (i32.load8_u (local.get $p))) (drop (i32.load16_u offset=2 (local.get $p))) (drop (i64.load offset=65528 (i32.const 0)))`,
		prologue + `(loop (drop (i32.load (local.get $p))) (br_if 1 (i32.eq (local.get $p) (i32.const 65532))) (local.set $p (i32.const 65532)) (br 0))`,
		`(if (i32.const 0) (then ` + prologue + `)) (drop (i32.load (local.get $p)))`,
	} {
		text := `(module ` + jumpImports + `(func $f (param $p i32) ` + body + `) (func (export "_start") (call $f (i32.const 65532))))`
		if _, err := (script{}).play(load(t, assemble(t, text), 0)); err != nil {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestPreparingIsDoneOnceAndDisturbsNoUser(t *testing.T) {
	dir := t.TempDir()
	stale := filepath.Join(dir, "wazero-old", "code")
	if err := errors.Join(os.Mkdir(filepath.Dir(stale), 0o700), os.WriteFile(stale, nil, 0o600), os.Chtimes(stale, time.Time{}, time.Unix(1, 0))); err != nil {
		t.Fatal(err)
	}
	e := must(New(dir))
	defer e.Close()
	inUse := must(e.Compile(t.Context(), assemble(t, ticker), true))
	defer inUse.Close()
	reads := 0
	for range 2 {
		err := e.Prepare(t.Context(), "ticker", func() ([]byte, error) {
			reads++
			return assemble(t, ticker), nil
		})
		if err != nil || reads != 1 {
			t.Fatalf("after %d reads: %v", reads, err)
		}
	}
	if _, err := os.Stat(stale); err == nil {
		t.Error("an earlier build's code is still there")
	}
	in := start(inUse)
	defer in.Release()
	resume(t, in, 0)
}
