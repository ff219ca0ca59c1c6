package wazero

import (
	"bytes"
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"dormouse/vm/engine"
	"dormouse/vm/vmtest/wat"
	"dormouse/vm/wasm"
)

func tool(t testing.TB, input string, argv ...string) []byte {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%.2000s", argv[0], err, &stderr)
	}
	return out
}

var assemble = wat.Assemble

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load(t testing.TB, executable []byte, fuel int32) engine.Program {
	t.Helper()
	e := must(New(""))
	t.Cleanup(func() { e.Close() })
	e.options.Fuel = fuel
	p, err := e.Compile(t.Context(), executable, true)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func start(p engine.Program) engine.Instance {
	in := must(p.Instantiate())
	for _, s := range p.Layout().Data {
		in.Write(s.Addr, s.Data)
	}
	return in
}

func contents(in engine.Instance) []byte {
	all := make([]byte, in.Pages()*wasm.PageSize)
	in.Read(0, all)
	return all
}

// An outcome is all that a test program can show: what it passed to env.note, and its memory.
type outcome struct {
	notes      []int64
	memory     []byte
	safepoints int
}

func (o *outcome) note(v int64) int64 {
	o.notes = append(o.notes, v)
	return int64(len(o.notes))*0x1_0000_0001 + v>>8
}

// unchanged runs an executable that has not been rewritten.
func unchanged(t *testing.T, executable []byte) (o outcome) {
	t.Helper()
	ctx := context.Background()
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer r.Close(ctx)
	must(r.NewHostModuleBuilder("env").NewFunctionBuilder().WithFunc(o.note).Export("note").Instantiate(ctx))
	memory := must(r.Instantiate(ctx, executable)).Memory()
	all, _ := memory.Read(0, memory.Size())
	o.memory = bytes.Clone(all)
	return o
}

// A script decides what happens to a guest.
type script struct {
	suspendEvery int                 // calls; 0 is never
	signal       func(*outcome) bool // asked at safepoints
}

// play runs a program to its end. Each time that it is suspended it moves to another instance.
func (s script) play(p engine.Program) (o outcome, err error) {
	in := start(p)
	defer func() { in.Release() }()
	var call engine.Call
	answer := func() int64 {
		switch call.Import {
		case engine.Safepoint:
			if o.safepoints++; s.signal != nil && s.signal(&o) {
				return 1
			}
			return 0
		case engine.Grow:
			if pages := in.Pages(); in.Grow(uint32(call.Args[0])) {
				return int64(pages)
			}
			return -1
		}
		return o.note(int64(call.Args[0]))
	}
	calls := 0
	serve := func() int64 {
		if calls++; call.Import == engine.Return || s.suspendEvery > 0 && calls%s.suspendEvery == 0 {
			return engine.Suspend
		}
		return answer()
	}
	for result := int64(0); ; result = answer() {
		if err := in.Run(result, &call, serve); err != nil || call.Import == engine.Return {
			o.memory = contents(in)
			return o, err
		}
		old := in
		if calls%2 == 0 {
			in = must(old.Clone())
		} else {
			in = must(p.Instantiate())
			in.Grow(old.Pages() - in.Pages())
			stack := old.Stack()
			in.Write(stack.Floor, contents(old)[stack.Floor:])
			in.SetStack(stack)
		}
		old.Release()
	}
}

// sameAsUnchanged checks that no way of interrupting a program alters what it does.
func sameAsUnchanged(t *testing.T, executable []byte, fuel int32) {
	t.Helper()
	want, p := unchanged(t, executable), load(t, executable, fuel)
	for _, every := range []int{0, 1, 3, 17} {
		got, err := script{suspendEvery: every}.play(p)
		if err != nil {
			t.Fatalf("suspended every %d calls: %v", every, err)
		}
		if !slices.Equal(got.notes, want.notes) {
			t.Fatalf("suspended every %d calls, it noted\n%v, want\n%v", every, got.notes, want.notes)
		}
		if !bytes.Equal(got.memory, want.memory) {
			t.Fatalf("suspended every %d calls, its memory differs", every)
		}
	}
}
