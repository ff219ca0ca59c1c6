package containment

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/proto/api"
	"dormouse/vm/blob"
	"dormouse/vm/vmtest/wat"
)

const syscall = `(import "linux" "syscall" (func $sys (param i32 i64 i64 i64 i64 i64 i64) (result i64)))`

func TestOneVMCannotHurtAnother(t *testing.T) {
	s := startServer(t)
	for _, c := range []struct {
		name   string
		limits *api.Limits
		offend func(*offender)
	}{
		{"a fork loop", nil, forkLoop},
		{"a memory hog", nil, memoryHog},
		{"a disk filler", &api.Limits{FileBytes: 400 << 20}, diskFiller},
		{"a million files", nil, millionFiles},
		{"a terabyte of holes", nil, sparseFile},
		{"endless recursion", nil, recursion},
		{"deep folders", nil, deepFolders},
		{"links in a loop", nil, linkLoops},
		{"output that nobody reads", nil, unreadOutput},
		{"a hundred spinning processes", nil, spinners},
		{"what the kernel holds", &api.Limits{MemoryBytes: 64 << 20}, kernelMemory},
		{"hand-made loops", nil, handMadeLoops},
		{"malformed modules", &api.Limits{ExecutableBytes: 1 << 20}, malformedModules},
		{"wild system calls", nil, wildCalls},
		{"a secret", nil, func(o *offender) { s.contain(o.t, nil, func(other *offender) { keepSecret(o, other) }) }},
	} {
		t.Run(c.name, func(t *testing.T) { s.contain(t, c.limits, c.offend) })
	}
}

func requireExhausted(o *offender, limit string, argv ...string) {
	_, err := o.client.Exec(o.ctx, &api.ExecRequest{Vm: o.id, Argv: argv})
	require.Equal(o.t, codes.ResourceExhausted, status.Code(err), "%v", err)
	require.ErrorContains(o.t, err, limit)
}

func forkLoop(o *offender) {
	o.leave("f() { f | f & }; f; sleep 1000")
	o.awaitUsage(func(u *api.Usage) bool { return u.Processes == 512 })
	o.export()
}

func memoryHog(o *offender) {
	require.Contains(o.t, o.run("tail /dev/zero"), "memory exhausted")
	require.Equal(o.t, "fine\n", o.run("echo fine"))
	o.leave(`for i in {1..12}; do head -c 100M /dev/zero | tr '\0' x | { dd bs=100M iflag=fullblock | sleep 1000; } & done; wait`)
	o.awaitUsage(func(u *api.Usage) bool {
		require.LessOrEqual(o.t, u.MemoryBytes, int64(1<<30))
		return u.MemoryBytes > 900<<20
	})
	o.export()
}

func diskFiller(o *offender) {
	require.Contains(o.t, o.run("cat /dev/urandom >full"), "No space left on device")
	require.Contains(o.t, o.run("exec 3<full; rm full; seq 10000 >more"), "No space left on device", "an unlinked file counts")
	require.Equal(o.t, "10000\n", o.run("seq 10000 >more; wc -l <more"))
}

func millionFiles(o *offender) {
	require.Contains(o.t, o.run("seq 1000100 | xargs touch 2>&1 | tail -n 1"), "No space left on device")
	o.awaitUsage(func(u *api.Usage) bool { return u.Inodes == 1_000_000 })
	require.Equal(o.t, "fine\n", o.run("rm 1; echo fine >new; cat new"))
}

func sparseFile(o *offender) {
	require.Equal(o.t, "1099511627777 x\n", o.run("truncate -s 1T huge; printf x >>huge; cp huge copy; echo $(stat -c %s copy) $(tail -c 1 copy)"))
	require.Less(o.t, len(o.export()), 1<<20)
	o.leave("cat huge >/dev/null")
}

func recursion(o *offender) {
	require.Contains(o.t, o.run("(f() { f; }; f); echo status $?"), "status 139")
	o.install("dive", wat.Assemble(o.t, `(module (memory 1) (func $f (export "_start") (call $f) (call $f)))`))
	require.Contains(o.t, o.run("for i in {1..8}; do ./dive & done; wait $!; echo status $?; wait"), "status 139")
}

func deepFolders(o *offender) {
	o.install("burrow", wat.Assemble(o.t, `(module `+syscall+` (memory 1) (data (i32.const 8) "d")
		(func (export "_start") (local $depth i32) (loop $down
			(drop (call $sys (i32.const 34) (i64.const -100) (i64.const 8) (i64.const 493) (i64.const 0) (i64.const 0) (i64.const 0)))
			(drop (call $sys (i32.const 49) (i64.const 8) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)))
			(br_if $down (i32.lt_u (local.tee $depth (i32.add (local.get $depth) (i32.const 1))) (i32.const 100000))))
			(drop (call $sys (i32.const 73) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0) (i64.const 0)))))`))
	o.leave("./burrow")
	o.awaitUsage(func(u *api.Usage) bool { return u.Inodes > 100_000 })
	_, err := o.client.SleepVM(o.ctx, &api.SleepVMRequest{Vm: o.id})
	require.NoError(o.t, err)
	_, err = o.client.RemoveFile(o.ctx, &api.RemoveFileRequest{Vm: o.id, Path: "d", Recursive: true})
	require.NoError(o.t, err)
	require.Equal(o.t, "burrow\n", o.run("ls"))
}

func linkLoops(o *offender) {
	// Each of these doubles the work of the one before.
	require.Equal(o.t, 2, strings.Count(o.run(`ln -s a b; ln -s b a; cat a
		ln -s . 0; for i in {1..39}; do ln -s $((i-1))/$((i-1)) $i; done; ls 39/`), "Too many levels of symbolic links"))
}

func unreadOutput(o *offender) {
	o.leave("yes")
	o.leave("yes | sleep 1000")
	response, err := o.client.Exec(o.ctx, &api.ExecRequest{Vm: o.id, Argv: []string{"bash", "-c", "yes | head -c 200M"}})
	require.NoError(o.t, err)
	require.True(o.t, response.Truncated)
	require.Len(o.t, response.Stdout, 16<<20)
	o.export()
}

func spinners(o *offender) {
	o.leave("for i in {1..100}; do while :; do :; done & done; wait")
	o.awaitUsage(func(u *api.Usage) bool { return u.Processes == 101 })
	o.export()
	require.Equal(o.t, "300000\n", o.run("seq 300000 | sort | wc -l"), "its own commands get their turns too")
}

func kernelMemory(o *offender) {
	require.Contains(o.t, o.run("for i in {1..2000}; do exec {fd}</dev/null || break; done"), "Too many open files")
	require.Regexp(o.t, "Cannot allocate memory", o.run(`mkfifo {1..1000}; head -c 5M /dev/zero | tr '\0' x >x; x=$(<x)
		for i in {1..1000}; do exec {fd}<>$i || break; done`))
	_, err := o.client.UpdateVM(o.ctx, &api.UpdateVMRequest{Vm: o.id, Limits: &api.Limits{Processes: 1}})
	require.NoError(o.t, err)
	o.leave("sleep 1000")
	requireExhausted(o, "processes (1)", "true")
}

func handMadeLoops(o *offender) {
	var doubling strings.Builder
	for i := range 100 {
		fmt.Fprintf(&doubling, "(func $f%d (call $f%d) (call $f%[2]d))", i, i+1)
	}
	for name, body := range map[string]string{
		"spin":     `(memory 1) (func (export "_start") (loop (br 0)))`,
		"fill":     `(memory 4096) (func (export "_start") (loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x10000000)) (br 0)))`,
		"doubling": `(memory 1) (func (export "_start") (call $f0)) (func $f100)` + doubling.String(),
	} {
		o.install(name, wat.Assemble(o.t, "(module "+body+")"))
		require.Equal(o.t, "124\n", o.run("timeout 0.2 ./"+name+"; echo $?"))
		o.leave("./" + name)
	}
	o.awaitUsage(func(u *api.Usage) bool { return u.MemoryBytes > 256<<20 })
	o.export()
}

func malformedModules(o *offender) {
	whole := wat.Assemble(o.t, `(module (memory 1) (func (export "_start") (drop (i32.load (i32.const 70000)))))`)
	for cause, module := range map[string][]byte{
		"not a WebAssembly program": whole[:len(whole)-3],
		"can run here":              append(whole[:8:8], 1, 5, 0xff, 0xff, 0xff, 0xff, 0x0f),
		`"socket" from "host"`:      wat.Assemble(o.t, `(module (import "host" "socket" (func)) (memory 1) (func (export "_start")))`),
		"Cannot allocate memory":    wat.Assemble(o.t, `(module (memory 60000) (func (export "_start")))`),
		"out of bounds":             whole,
	} {
		o.install("bad", module)
		require.Contains(o.t, o.run("./bad; :"), cause)
	}
	o.install("large", append(whole, make([]byte, 1<<20)...))
	requireExhausted(o, "executable_bytes", "./large")
}

// wildCalls makes every call with the worst arguments, each in a child that is then killed.
func wildCalls(o *offender) {
	o.install("wild", wat.Assemble(o.t, `(module `+syscall+` (memory 1)
		(data (i32.const 0) "\ff\ff\ff\ff\ff\ff\ff\ff" "\f0\ff\00\00\00\00\00\00" "\ff\ff\ff\7f\00\00\00\00" "\00\00\00\80\00\00\00\80")
		(func $one (param i32 i64 i64) (result i64)
			(call $sys (local.get 0) (local.get 1) (local.get 2) (local.get 2) (local.get 2) (local.get 2) (local.get 2)))
		(func (export "_start") (local $i i32) (local $child i64) (local $wild i64) (loop $next
			(local.set $wild (i64.load (i32.shl (i32.and (local.get $i) (i32.const 3)) (i32.const 3))))
			(if (i64.eqz (local.tee $child (call $one (i32.const 220) (i64.const 17) (i64.const 0)))) (then
				(drop (call $one (i32.shr_u (local.get $i) (i32.const 3)) (select (local.get $wild) (i64.const 1) (i32.and (local.get $i) (i32.const 4))) (local.get $wild)))
				(return)))
			(drop (call $one (i32.const 124) (i64.const 0) (i64.const 0)))
			(drop (call $one (i32.const 129) (local.get $child) (i64.const 9)))
			(drop (call $one (i32.const 260) (local.get $child) (i64.const 0)))
			(br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 4200))))))`))
	require.Equal(o.t, "0\n", o.run("./wild >/dev/null; echo $?"))
}

func keepSecret(holder, other *offender) {
	t, secret := holder.t, rand.Text()
	// It reads its input all over its memory, and writes the whole of that out.
	dump := wat.Assemble(t, `(module `+syscall+` (memory 1) (func (export "_start")
		(drop (memory.grow (i32.const 63)))
		(drop (call $sys (i32.const 63) (i64.const 0) (i64.const 1) (i64.const 0x3fffff) (i64.const 0) (i64.const 0) (i64.const 0)))
		(drop (call $sys (i32.const 64) (i64.const 1) (i64.const 1) (i64.const 0x3fffff) (i64.const 0) (i64.const 0) (i64.const 0)))))`)
	holder.install("dump", dump)
	other.install("dump", dump)
	for range 3 {
		require.Contains(t, holder.run(`yes `+secret+` | head -c 1M >s; x=$(<s); f() { local y=`+secret+`; (($1)) && f $(($1-1)); }; f 300
			for i in {1..20}; do (f 50; sort s | cat >/dev/null) & done; wait; ./dump <s`), secret)
		require.NotContains(t, other.run("./dump"), secret)
		other.leave("for i in {1..20}; do { printf -v x %1000000s; sleep 1000; } & sleep 1000 | sort | cat & done; wait")
	}
	other.awaitUsage(func(u *api.Usage) bool { return u.Processes > 3*80 })

	contains := func(o *offender) (found bool) {
		_, err := blob.Import(o.ctx, strings.NewReader(o.export()), func(b blob.Blob) error {
			_, payload, err := b.Open()
			found = found || bytes.Contains(payload, []byte(secret))
			return err
		})
		require.NoError(t, err)
		return found
	}
	require.True(t, contains(holder))
	require.False(t, contains(other))
}
