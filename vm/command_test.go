package vm_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm"
	"dormouse/vm/session"
	"dormouse/vm/status"
	"dormouse/vm/vmtest"
)

func script(id, text string) *api.ExecRequest {
	return &api.ExecRequest{RequestId: id, Argv: []string{"bash", "-c", text}}
}

// begin starts a streamed command, and leaves it running.
func begin(t *testing.T, v *vmtest.VM, request *api.ExecRequest) {
	t.Helper()
	call[*machine.CommandOutput](t, v, &machine.RunCommand{Command: request, Stream: true})
}

// until waits for a condition in the VM.
func until(v *vmtest.VM, condition string) { v.Run("until " + condition + "; do sleep 0.01; done") }

func stream(v *vmtest.VM, start *api.ExecStart, inputs ...*api.ExecStreamRequest) (stdout []byte, last *api.ExecStreamResponse, err error) {
	err = session.ExecStream(v.Context(), v, start, vmtest.Messages(inputs...), vmtest.Sink[api.ExecStreamResponse](func(r *api.ExecStreamResponse) error {
		stdout, last = append(stdout, r.Stdout...), r
		return nil
	}))
	return stdout, last, err
}

func TestExec(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		request := script("", `cat; echo "$PWD $X $HOME $LANG" >&2; exit 7`)
		request.Stdin, request.Cwd, request.Env = []byte("\x00\xff\r\n"), "/tmp", map[string]string{"X": "a b=c"}
		require.Equal(t, vmtest.Result{Stdout: "\x00\xff\r\n", Stderr: "/tmp a b=c /home/user C.UTF-8\n", Code: 7}, v.Exec(request))
		require.Equal(t, 128+15, v.Try("kill $$").Code)
		require.Equal(t, "/dev/null\n", v.Run("readlink /proc/self/fd/0"))
		require.Len(t, v.Run("head -c 3000000 /dev/zero"), 3_000_000)
	})
}

func TestOutputThatOutlastsItsProgramALittleIsKept(t *testing.T) {
	host := vmtest.NewHost(t, 0)
	host.SetGrace(vmtest.Patience) // a busy machine can stretch a little beyond a second
	eachMannerOn(t, host, func(t *testing.T, v *vmtest.VM) {
		require.Equal(t, "late\n", v.Run("echo late > >(sleep 0.05; cat)"))
	})
}

func TestExecStreamPassesBinaryDataBothWays(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		data := vmtest.Noise(6 << 20)
		var inputs []*api.ExecStreamRequest
		for part := range slices.Chunk(data, 100_000) {
			inputs = append(inputs, &api.ExecStreamRequest{Message: &api.ExecStreamRequest_Input{Input: &api.ExecInput{Data: part}}})
		}
		got, last, err := stream(v, &api.ExecStart{Command: &api.ExecRequest{Argv: []string{"cat"}}}, inputs...)
		require.NoError(t, err)
		require.Zero(t, last.Exit.Code)
		require.True(t, bytes.Equal(data, got))
	})
}

func TestExecStreamResumesAndTakesSignals(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	request := script("id", "trap 'echo caught; exit 5' TERM; echo first; touch ready; while sleep 0.01; do :; done")
	begin(t, v, request)
	until(v, "[ -e ready ]")
	v.Restart()
	got, last, err := stream(v, &api.ExecStart{Command: request, Cursor: &api.ExecCursor{Generation: 1, Stdout: 3}},
		&api.ExecStreamRequest{Message: &api.ExecStreamRequest_Signal{Signal: 15}})
	require.NoError(t, err)
	require.Equal(t, "st\ncaught\n", string(got))
	require.EqualValues(t, 5, last.Exit.Code)
}

func TestInputThatNobodyReadsIsAnsweredAllTheSame(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	request := script("id", "until [ -e go ]; do sleep 0.1; done; wc -c")
	request.Stdin = make([]byte, 100_000)
	begin(t, v, request)
	more := &machine.WriteCommand{RequestId: "id", Input: &api.ExecInput{Sequence: 1, Data: []byte("more")}}
	reply, err := v.Call(v.Context(), more)
	require.NoError(t, err)
	require.IsType(t, new(machine.Pending), reply)
	v.Run("touch go")
	call[*machine.Done](t, v, more)
	got, _, err := stream(v, &api.ExecStart{Command: request})
	require.NoError(t, err)
	require.Equal(t, "100004\n", string(got))
}

func TestARequestIDTakesEffectOnce(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	request := script("id", "echo x >>count; seq 30000; exit 2")
	first := v.Exec(request)
	for _, interruption := range []func(){func() {}, v.Crash, v.Restart} {
		interruption()
		require.Equal(t, first, v.Exec(request))
	}
	require.Equal(t, "x\n", v.Run("cat count"))
	requireRefused(t, v, &machine.RunCommand{Command: script("id", "true")}, status.InvalidArgument, "another command")

	fork := v.Fork()
	require.Equal(t, first, fork.Exec(request))
	require.Equal(t, "x\nx\n", fork.Run("cat count"), "a copy has no request records")
}

func TestManyResultsSurviveARestart(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	results := map[string]vmtest.Result{}
	for i := range 200 {
		id := strings.Repeat("x", i+1)
		results[id] = v.Exec(script(id, "echo $$ $SRANDOM"))
	}
	v.Restart()
	for id, want := range results {
		require.Equal(t, want, v.Exec(script(id, "echo $$ $SRANDOM")))
	}
}

func TestOnlyACommandWithAnIDOutlivesItsCall(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	for _, id := range []string{"", "kept"} {
		ctx, cancel := context.WithCancel(t.Context())
		failed := make(chan error)
		go func() {
			_, err := session.Exec(ctx, v, script(id, "sleep 1000 & exec -a "+id+"sleeper bash -c 'sleep 1000; :'"))
			failed <- err
		}()
		until(v, "[ $(ps -eo comm | grep -c '^sleep$') -ge 2 ]")
		cancel()
		require.ErrorIs(t, <-failed, context.Canceled)
		if id == "" {
			until(v, "! ps -eo args | grep -q ^sleep")
		}
	}
	require.Equal(t, "1\n", v.Run("ps -eo args | grep -c ^keptsleeper"))
}

func TestKillExecEndsTheWholeTreeForGood(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	begin(t, v, script("running", "set -m; (trap '' TERM HUP; sleep 1000 &) ; sleep 1000 & while :; do :; done"))
	require.Zero(t, v.Exec(script("finished", "sleep 1000 &>/dev/null &")).Code)
	until(v, "[ $(ps -eo args | grep -cx 'sleep 1000') = 3 ]")
	v.Restart()
	for _, id := range []string{"running", "finished"} {
		call[*api.KillExecResponse](t, v, &api.KillExecRequest{RequestId: id})
	}
	v.Crash()
	until(v, "[ $(ps -eo pid= | wc -l) -le 4 ] && ! ps -eo args | grep -qx 'sleep 1000'")
	requireRefused(t, v, &api.KillExecRequest{RequestId: "unknown"}, status.NotFound, `"unknown"`)
	requireRefused(t, v, &api.KillExecRequest{RequestId: "running", Signal: 99}, status.InvalidArgument, "no signal 99")
}

func TestATimeoutEndsAStuckCommandAndTheNextWorks(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		request := script("", "sleep 1000 & while :; do :; done")
		request.Timeout = durationpb.New(200 * time.Millisecond)
		response, err := session.Exec(v.Context(), v, request)
		require.NoError(t, err)
		require.True(t, response.Exit.TimedOut)
		require.EqualValues(t, 137, response.Exit.Code)
		require.Equal(t, "0\n", v.Try("ps -eo comm | grep -c sleep").Stdout)
	})
}

func TestABackgroundProcessOutlivesItsCommand(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	require.Equal(t, "started\n", v.Run("mkfifo go; { read -r <go; seq 100000 && touch survived; } & echo started"))
	v.Crash()
	v.Run("echo >go")
	until(v, "[ -e survived ]")
}

func TestOutputBeyondTheLimitIsMarked(t *testing.T) {
	t.Parallel()
	v := vmtest.NewOn(t, vmtest.Host(t), vm.Config{Limits: &api.Limits{OutputBytes: 1000}})
	response, err := session.Exec(v.Context(), v, script("", "seq 100000"))
	require.NoError(t, err)
	require.True(t, response.Truncated)
	require.Len(t, response.Stdout, 1000)
	require.Zero(t, response.Exit.Code)
}

func TestAProgramWithNoRoomIsRefusedByCause(t *testing.T) {
	t.Parallel()
	for cause, v := range map[string]*vmtest.VM{
		"memory_bytes":               vmtest.NewOn(t, vmtest.Host(t), vm.Config{Limits: &api.Limits{MemoryBytes: 1000}}),
		"the server's memory budget": vmtest.NewOn(t, vmtest.NewHost(t, 1000), vm.Config{}),
	} {
		requireRefused(t, v, &machine.RunCommand{Command: script("id", "true")}, status.ResourceExhausted, cause)
		requireRefused(t, v, new(api.OpenShellRequest), status.ResourceExhausted, cause)
	}

	v := vmtest.NewOn(t, vmtest.Host(t), vm.Config{Limits: &api.Limits{Processes: 1}})
	v.Open()
	requireRefused(t, v, &machine.RunCommand{Command: script("id", "true")}, status.ResourceExhausted, "processes")
}

func TestUsageCountsTheDescriptorsOfTheProcessWithMost(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	descriptors := func() int64 { return v.Machine().Status().Usage.Descriptors }
	v.Open("cat")
	require.EqualValues(t, 3, descriptors())
	s := v.Open("bash", "-c", "exec 5</ 6</ 100</ 6</ 5<&-; (exec 7</ 8</; echo child; read -r); echo parent; read -r")
	s.Expect("child")
	require.EqualValues(t, 7, descriptors())
	v.Restart()
	require.EqualValues(t, 7, descriptors())
	s.Type("\r")
	s.Expect("parent")
	require.EqualValues(t, 5, descriptors())
}

func TestCommandsRefuseBadInput(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.WriteFile("plain", 0o644, []byte("#!/bin/sh\n"))
	v.WriteFile("text", 0o755, []byte("echo hi\n"))
	v.WriteFile("broken", 0o755, []byte("\x00asm\x01\x00\x00\x00\x01\xff"))
	v.WriteFile("loop", 0o755, []byte("#!./loop\n"))
	for _, c := range []struct {
		request *api.ExecRequest
		code    status.Code
		cause   string
	}{
		{&api.ExecRequest{}, status.InvalidArgument, "argv must name a program"},
		{&api.ExecRequest{Argv: []string{"nothing"}}, status.NotFound, `cannot run "nothing": No such file`},
		{&api.ExecRequest{Argv: []string{"./plain"}}, status.FailedPrecondition, "Permission denied"},
		{&api.ExecRequest{Argv: []string{"./text"}}, status.FailedPrecondition, "Exec format error"},
		{&api.ExecRequest{Argv: []string{"./broken"}}, status.FailedPrecondition, "not a WebAssembly program that can run here"},
		{&api.ExecRequest{Argv: []string{"./loop"}}, status.FailedPrecondition, "Too many levels"},
		{&api.ExecRequest{Argv: []string{"true"}, Cwd: "plain"}, status.FailedPrecondition, `"/workspace/plain": Not a directory`},
		{&api.ExecRequest{Argv: []string{"true", "a\x00b"}}, status.InvalidArgument, "NUL"},
		{&api.ExecRequest{Argv: []string{"true"}, Env: map[string]string{"a=b": ""}}, status.InvalidArgument, `"a=b"`},
		{&api.ExecRequest{Argv: []string{"true", strings.Repeat("x", 2<<20)}}, status.ResourceExhausted, "argument_bytes"},
		{&api.ExecRequest{Argv: []string{"true"}, Stdin: make([]byte, 2<<20+1)}, status.ResourceExhausted, "ExecStream"},
		{&api.ExecRequest{Argv: []string{"true"}, Timeout: durationpb.New(-1)}, status.InvalidArgument, "timeout"},
	} {
		requireRefused(t, v, &machine.RunCommand{Command: c.request}, c.code, c.cause)
	}
	require.Contains(t, v.Try("./broken").Stderr, "./broken: not a WebAssembly program")
	require.Zero(t, v.Machine().Status().Usage.MemoryBytes, "a refusal leaves nothing behind")
}

func TestAScriptSavedOnWindowsIsRefusedByCause(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	for name, c := range map[string]struct{ text, cause string }{
		"./crlf": {"#!/bin/bash\r\necho hi\r\n", "carriage return"},
		"./bom":  {"\ufeff#!/bin/bash\necho hi\n", "byte-order mark"},
	} {
		v.WriteFile(name, 0o755, []byte(c.text))
		_, err := session.Exec(v.Context(), v, &api.ExecRequest{Argv: []string{name}})
		require.ErrorContains(t, err, c.cause)
		require.Contains(t, v.Try(name).Stderr, c.cause)
	}
}

// Bash reads ~/.bashrc even for -c if its input may be a network connection.
func TestACommandStartsWithoutBashrc(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Run(`echo 'echo sourced; false' >~/.bashrc`)
	require.Equal(t, "0\n", v.Run(`echo $?`))
}
