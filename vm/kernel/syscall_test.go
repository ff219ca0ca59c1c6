package kernel_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
	"dormouse/vm/session"
	"dormouse/vm/vmtest"
	"dormouse/vm/vmtest/wat"
)

var update = flag.Bool("update", false, "rewrite docs/syscalls.md")

const buggy = 499

func init() { kernel.Sabotage(buggy) }

func TestThePageOfSyscallsIsCurrent(t *testing.T) {
	page := []byte(`# System calls

<!-- Generated from vm/kernel/syscall_table.go by "make generate". -->

Any call that is not listed fails with ` + "`ENOSYS`" + `. That includes sockets, threads, ` + "`epoll`, `inotify`" + ` and
extended attributes. ` + "`mmap` and `brk`" + ` are served by libc inside the guest. [The guest ABI](abi.md) gives
the calling convention and the structures.

| Number | Call | How it differs from Linux |
|---|---|---|
`)
	for number, call := range kernel.Syscalls {
		if call.Name != "" {
			page = fmt.Appendf(page, "| %d | `%s` | %s |\n", number, call.Name, call.Caveat)
		}
	}
	const path = "../../docs/syscalls.md"
	if *update {
		require.NoError(t, os.WriteFile(path, page, 0o644))
	}
	current, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(page), string(current), "run `make generate`")
}

// A puppet's memory holds things worth pointing at, then a list of calls.
const (
	textAt    = 1024 // names, 32 bytes apart
	scratchAt = 4096
	vectorAt  = 8192
	callsAt   = 16384
	callSize  = 80
	pages     = 2
)

var texts = []string{
	"", ".", "..", "f", "d", "d/f", "link", "fifo", "/", "/tmp", "/dev/null", "/dev/ptmx", "/dev/pts/0", "/dev/tty",
	"/proc/self/fd/3", "/proc/self/fd", "/proc/self/cwd", "/proc/self/stat", "/bin/true", "puppet", "/opt/dormouse", "../d",
}

// puppet returns a program that reads a list of calls from its standard input,
// makes each, and writes the list back with each result in place of its number.
// Numbers from 1000 on are WASI's.
func puppet(t testing.TB, wasi bool) []byte {
	var imports, cases, data strings.Builder
	var nine string
	for i := range 9 {
		nine += fmt.Sprintf("(i64.load offset=%d (local.get $at))", 8+8*i)
	}
	for i, name := range kernel.WASICalls() {
		if wasi {
			fmt.Fprintf(&imports, `(import "wasi_snapshot_preview1" %q (func $w%d (param i64 i64 i64 i64 i64 i64 i64 i64 i64) (result i64)))`, name, i)
			fmt.Fprintf(&cases, `(if (i32.eq (i32.load (local.get $at)) (i32.const %d)) (then (return (call $w%d %s))))`, 1000+i, i, nine)
		}
	}
	for i, text := range texts {
		fmt.Fprintf(&data, `(data (i32.const %d) %q)`, textAt+32*i, text)
	}
	return wat.Assemble(t, fmt.Sprintf(`(module
		(import "linux" "syscall" (func $sys (param i32 i64 i64 i64 i64 i64 i64) (result i64))) %[1]s
		(memory %[4]d) %[3]s (data (i32.const %[7]d) "\00\10\00\00\10\00\00\00\60\04\00\00\01\00\00\00")
		(func $make (param $at i32) (result i64) %[2]s
			(call $sys (i32.load (local.get $at))
				(i64.load offset=8 (local.get $at)) (i64.load offset=16 (local.get $at)) (i64.load offset=24 (local.get $at))
				(i64.load offset=32 (local.get $at)) (i64.load offset=40 (local.get $at)) (i64.load offset=48 (local.get $at))))
		(func $io (param i32 i64 i64) (result i64)
			(call $sys (local.get 0) (local.get 1) (i64.const %[5]d) (local.get 2) (i64.const 0) (i64.const 0) (i64.const 0)))
		(func (export "_start") (local $size i64) (local $at i32)
			(local.set $size (call $io (i32.const 63) (i64.const 0) (i64.const 65536)))
			(local.set $at (i32.const %[5]d))
			(loop $next
				(i64.store (local.get $at) (call $make (local.get $at)))
				(local.set $at (i32.add (local.get $at) (i32.const %[6]d)))
				(br_if $next (i32.lt_u (local.get $at) (i32.add (i32.const %[5]d) (i32.wrap_i64 (local.get $size))))))
			(drop (call $io (i32.const 64) (i64.const 1) (local.get $size)))))`,
		&imports, &cases, &data, pages, callsAt, callSize, vectorAt))
}

func encodeCall(calls []byte, number int64, args ...int64) []byte {
	var call [callSize / 8]int64
	call[0] = number
	copy(call[1:], args)
	calls, _ = binary.Append(calls, binary.LittleEndian, call)
	return calls
}

func numberOf(name string) int64 {
	for number, call := range kernel.Syscalls {
		if call.Name == name {
			return int64(number)
		}
	}
	panic(name)
}

func TestWildPointersAndLengthsAreRefused(t *testing.T) {
	const end, far, name = pages << 16, 1<<32 - 4, textAt + 32*3
	cases := []struct {
		call string
		args []int64
		want linux.Errno
	}{
		{"write", []int64{1, end - 1, 2}, linux.EFAULT},
		{"write", []int64{1, far, 8}, linux.EFAULT},
		{"write", []int64{1, scratchAt, -1}, linux.EFAULT},
		{"write", []int64{1, 0, 1}, linux.EFAULT},
		{"write", []int64{1 << 30, scratchAt, 1}, linux.EBADF},
		{"writev", []int64{1, far, 1}, linux.EFAULT},
		{"writev", []int64{1, vectorAt, 1 << 30}, linux.EINVAL},
		{"writev", []int64{1, textAt + 32*14, 1}, linux.EFAULT},
		{"pwrite64", []int64{1, scratchAt, 1, -1}, linux.EINVAL},
		{"openat", []int64{linux.AT_FDCWD, end, 0}, linux.EFAULT},
		{"openat", []int64{-7, name, 0}, linux.EBADF},
		{"fstat", []int64{1, end - 64}, linux.EFAULT},
		{"getrandom", []int64{scratchAt, 1 << 31}, linux.EFAULT},
		{"getcwd", []int64{far, 100}, linux.EFAULT},
		{"pipe2", []int64{end, 0}, linux.EFAULT},
		{"dup3", []int64{1, 1 << 30, 0}, linux.EBADF},
		{"fcntl", []int64{1, linux.F_DUPFD, -1}, linux.EINVAL},
		{"ppoll", []int64{scratchAt, 1 << 29, 0}, linux.EINVAL},
		{"pselect6", []int64{1<<31 - 1, end - 8}, linux.EFAULT},
		{"execve", []int64{name, textAt + 32*14, 0}, linux.EFAULT},
		{"rt_sigaction", []int64{1000, 0, 0, 8}, linux.EINVAL},
		{"nanosleep", []int64{far}, linux.EFAULT},
		{"kill", []int64{0, -1}, linux.EINVAL},
		{"prlimit64", []int64{0, 99}, linux.EINVAL},
	}
	calls := encodeCall(encodeCall(nil, -1), 198)
	for _, c := range cases {
		calls = encodeCall(calls, numberOf(c.call), c.args...)
	}
	v := vmtest.New(t)
	v.WriteFile("puppet", 0o755, puppet(t, false))
	answers := []byte(v.Exec(&api.ExecRequest{Argv: []string{"./puppet"}, Stdin: calls}).Stdout)
	require.Len(t, answers, len(calls))
	errno := func(i int) linux.Errno { return linux.Errno(-binary.LittleEndian.Uint64(answers[i*callSize:])) }
	require.Equal(t, linux.ENOSYS, errno(0))
	require.Equal(t, linux.ENOSYS, errno(1))
	for i, c := range cases {
		require.Equal(t, c.want, errno(i+2), "%s%v", c.call, c.args)
	}
}

func TestAPanicEndsOneVM(t *testing.T) {
	host := vmtest.NewHost(t, 0)
	neighbour, store := vmtest.NewOn(t, host, vm.Config{}), new(vmtest.Store)
	store.UseImage(vmtest.Image(t))
	config := vm.Config{ID: "id", Epoch: 1, Store: store}
	m, err := host.Boot(config)
	require.NoError(t, err)
	put(t, m, "puppet", puppet(t, false))
	_, err = session.Exec(t.Context(), m, &api.ExecRequest{Argv: []string{"sh", "-c", "sleep 1000 & ./puppet"}, Stdin: encodeCall(nil, buggy)})
	require.ErrorIs(t, err, vm.ErrStopped)
	m.Close()
	require.ErrorContains(t, m.Err(), "kernel panic: runtime error: index out of range")
	require.Zero(t, host.Memory())
	require.Equal(t, "fine\n", neighbour.Run("echo fine"))

	last, _ := store.Last()
	config.Epoch++
	m, err = host.Restore(t.Context(), config, last.Root)
	require.NoError(t, err)
	defer m.Close()
	listing, err := session.Call[*api.ListFilesResponse](t.Context(), m, new(api.ListFilesRequest))
	require.NoError(t, err)
	require.Equal(t, "puppet", listing.Entries[0].Path)
}

func put(t testing.TB, m *vm.Machine, name string, program []byte) {
	first := &api.WriteFileRequest{File: &api.FileInfo{Path: name, Mode: new(uint32(0o755))}, Data: program}
	_, err := session.WriteFile(t.Context(), m, first, vmtest.Messages[api.WriteFileRequest]())
	require.NoError(t, err)
}

// argument turns a byte into a value that some call would find meaningful, or absurd.
func argument(b byte) int64 {
	odd := []int64{
		-1, linux.AT_FDCWD, 1<<31 - 1, 1 << 31, 1<<32 - 8, 1<<63 - 1, -1 << 63, 1 << 40, pages<<16 - 3, 65535, 65537, 100,
		scratchAt, scratchAt, scratchAt, scratchAt + 4, scratchAt + 64, vectorAt, vectorAt, 17, 17 | linux.CLONE_VM | linux.CLONE_VFORK,
		0o102, 0o1101, 0o2102, 0o4000, 0o4001, 0o10644, 0o755, 0x100, 0x200, 0x1000, linux.O_PATH, linux.O_TMPFILE | linux.O_DIRECTORY | 2,
		linux.TCGETS, linux.TCSETS, linux.TCFLSH, linux.TCXONC, linux.TIOCSCTTY, linux.TIOCSPGRP, linux.TIOCSPTLCK, linux.TIOCNOTTY, linux.TIOCSWINSZ,
		linux.F_OFD_SETLK, int64(linux.SIGCONT), int64(linux.SIGSTOP), int64(linux.SIGTTIN),
	}
	switch {
	case b < 120:
		return int64(b % 10)
	case b < 164:
		return textAt + 32*int64(int(b)%len(texts))
	}
	return odd[int(b)%len(odd)]
}

// FuzzSyscalls makes calls at random. Whatever they do, the kernel must not panic,
// must write a checkpoint that it accepts, and must give all memory back.
func FuzzSyscalls(f *testing.F) {
	var numbers []int64
	for number, call := range kernel.Syscalls {
		if call.Name != "" {
			numbers = append(numbers, int64(number))
		}
	}
	for i := range kernel.WASICalls() {
		numbers = append(numbers, int64(1000+i))
	}
	host, program := vmtest.NewHost(f, 0), puppet(f, true)
	limits := &api.Limits{MemoryBytes: 32 << 20, FileBytes: 4 << 20, Processes: 16}
	for seed := range byte(60) {
		script := make([]byte, 1000)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(script)
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		var calls []byte
		for ; len(script) >= 10 && len(calls) < 100*callSize; script = script[10:] {
			var args []int64
			for _, b := range script[1:10] {
				args = append(args, argument(b))
			}
			calls = encodeCall(calls, numbers[int(script[0])%len(numbers)], args...)
		}
		m, err := host.Boot(vm.Config{ID: "id", Epoch: 1, Limits: limits})
		require.NoError(t, err)
		put(t, m, "puppet", program)
		_, err = m.Call(t.Context(), &machine.RunCommand{Stream: true, Command: &api.ExecRequest{RequestId: "id", Argv: []string{"./puppet"}, Stdin: calls}})
		require.NoError(t, err)

		for range 2 {
			for due := time.Now().Add(50 * time.Millisecond); m.Status().IdleSince.IsZero() && time.Now().Before(due); {
				time.Sleep(50 * time.Microsecond)
			}
			var file bytes.Buffer
			exported := m.Export(context.Background(), &file)
			m.Close()
			require.NoError(t, m.Err())
			require.NoError(t, exported)
			require.Zero(t, host.Memory())

			blobs := new(blob.Memory)
			root, err := blob.Import(t.Context(), &file, blobs.Put)
			require.NoError(t, err)
			_, err = host.Verify(t.Context(), blobs, root, limits)
			require.NoError(t, err)
			m, err = host.Restore(t.Context(), vm.Config{ID: "id", Epoch: 2, Limits: limits, Blobs: blobs}, root)
			require.NoError(t, err)
		}
		_, err = m.Call(t.Context(), &api.KillExecRequest{RequestId: "id"})
		require.NoError(t, err)
		require.Eventually(t, func() bool { return m.Status().Usage.MemoryBytes == 0 }, 20*time.Second, 100*time.Microsecond, "something is still charged")
		m.Close()
		require.NoError(t, m.Err())
	})
}
