package vm_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm"
	"dormouse/vm/session"
	"dormouse/vm/status"
	"dormouse/vm/vmtest"
)

func call[Response proto.Message](t *testing.T, v session.Caller, request proto.Message) Response {
	t.Helper()
	response, err := session.Call[Response](t.Context(), v, request)
	require.NoError(t, err)
	return response
}

func requireRefused(t *testing.T, v *vmtest.VM, request proto.Message, code status.Code, cause string) {
	t.Helper()
	_, err := session.Call[proto.Message](v.Context(), v, request)
	require.ErrorContains(t, err, cause)
	require.Equal(t, code, status.CodeOf(err), "%v", err)
}

// eachManner runs a test twice: left alone, and put to sleep and woken at random moments.
func eachManner(t *testing.T, test func(*testing.T, *vmtest.VM)) {
	eachMannerOn(t, vmtest.Host(t), test)
}

func eachMannerOn(t *testing.T, host *vm.Host, test func(*testing.T, *vmtest.VM)) {
	t.Parallel()
	t.Run("undisturbed", func(t *testing.T) { test(t, vmtest.NewOn(t, host, vm.Config{})) })
	t.Run("restless", func(t *testing.T) {
		v := vmtest.NewOn(t, host, vm.Config{})
		v.Restless(uint64(len(t.Name())))
		test(t, v)
	})
}

func TestLineEditing(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		s := v.Open()
		s.Type("touch distinctive-name; echo $((6*7))x\x7f\r")
		s.Expect("42\r\n")
		s.Expect("$ ")
		s.Type("ls disti\t| tr a-z A-Z\r")
		s.Expect("DISTINCTIVE-NAME\r\n")
		s.Expect("$ ")
		s.Type("\x1b[A\x1b[A\r")
		s.Expect("42\r\n")
		s.Expect("$ ")
		s.Type("exit 3\r")
		require.EqualValues(t, 3, s.Wait().Code)
		require.Empty(t, s.Resets())
	})
}

func TestAShellTellsItsFolder(t *testing.T) {
	v := vmtest.New(t)
	s := v.Open()
	folder := func() string { return call[*api.ListShellsResponse](t, v, new(api.ListShellsRequest)).Shells[0].Cwd }
	require.Equal(t, "/workspace", folder())
	for _, step := range [][2]string{
		{`mkdir $'\xff'; cd $'\xff'; echo done$?; read -r`, "/workspace/\U0010FFFF"},
		{`true | { cat; echo done$?; read -r </dev/tty; }`, "/workspace/\U0010FFFF"},
		{`(cd /tmp; echo done$?; read -r)`, "/tmp"},
		{`rmdir "$PWD"; echo done$?; read -r`, ""},
	} {
		s.Type(step[0] + "\r")
		s.Expect("done0")
		require.Equal(t, step[1], folder(), step[0])
		s.Type("\r")
		s.Expect("$ ")
	}
}

func TestJobControl(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		s := v.Open()
		s.Type("sed -u s/a/A/\r")
		s.ExpectProgram("sed")
		s.Type("\x1a")
		s.Expect("Stopped")
		s.Expect("$ ")
		s.Type("bg; wait %1; echo status $?\r") // it reads the terminal, so it stops again
		s.Expect("status 149")
		s.Expect("$ ")
		s.ExpectProgram("bash")
		s.Type("fg\r")
		s.ExpectProgram("sed")
		s.Type("cat\r")
		s.Expect("cAt\r\n")
		s.Type("\x04")
		s.Expect("$ ")
		s.Type("jobs | wc -l\r")
		s.Expect("0\r\n")
	})
}

func TestControlC(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		s := v.Open()
		for _, endless := range []string{
			"echo $go; while :; do :; done", "echo $go; while :; do sleep 0.0001; done", "yes $go", "yes $go | cat",
		} {
			s.Type("go=$((1+1))go; " + endless + "\r")
			s.Expect("2go")
			s.Type("\x03")
			s.Expect("$ ")
		}
		s.Type("echo status $?\r")
		s.Expect("status 130")
	})
}

func TestControlCEndsALoopWhereverItFalls(t *testing.T) {
	t.Parallel()
	s := vmtest.New(t).Open()
	for range 300 {
		s.Type("while :; do echo $((6*7)); sleep 0; done\r")
		s.Expect("42\r\n")
		s.Type("\x03")
		s.Expect("$ ")
	}
}

func TestWindowSize(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		s := v.Open("bash", "-c", "trap 'stty size' WINCH; stty size; while sleep 0.01; do :; done")
		s.Expect("24 80")
		s.Resize(132, 43)
		s.Expect("43 132")
	})
}

func TestAPasteArrivesWhole(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		s := v.Open("sha256sum")
		paste := strings.Repeat("a line of a pasted file, with é and 語\n", 25_000)
		s.Type(paste)
		s.Type("\x04")
		s.Expect(fmt.Sprintf("%x", sha256.Sum256([]byte(paste))))
	})
}

func TestNoOutputIsLostOrDoubled(t *testing.T) {
	eachManner(t, func(t *testing.T, v *vmtest.VM) {
		s := v.Open("bash", "-c", "read -r; seq 400000; echo end")
		s.Type("\r")
		var want strings.Builder
		for i := range 400_000 {
			fmt.Fprintf(&want, "%d\r\n", i+1)
		}
		require.True(t, "\r\n"+want.String() == s.Expect("end"))
		require.Empty(t, s.Resets())
	})
}

func TestClosingAShellHangsItUp(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	s := v.Open()
	s.Type("sleep 1000 & nohup sleep 2000 &>/dev/null & until ps -eo args | grep -qx 'sleep 2000'; do :; done; sleep 3000\r")
	s.ExpectProgram("sleep")
	call[*api.CloseShellResponse](t, v, &api.CloseShellRequest{ShellId: s.ID})
	require.EqualValues(t, 1, s.Wait().Signal)
	require.Equal(t, "sleep 2000\n", v.Run("while ps -eo args | grep -qx 'sleep [13]000'; do sleep 0.01; done; ps -eo args | grep ^sleep"))
	require.Empty(t, call[*api.ListShellsResponse](t, v, new(api.ListShellsRequest)).Shells)
}

func TestAReaderBetweenTwoCallsIsToldOfAHangUp(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	id := call[*api.Shell](t, v, &api.OpenShellRequest{Argv: []string{"cat"}}).Id
	watch := &machine.ReadShell{Place: &api.WatchShellRequest{ShellId: id}}
	watch.Status = read(t, v, watch)[0].GetShellStatus()
	call[*api.CloseShellResponse](t, v, &api.CloseShellRequest{ShellId: id})
	require.EqualValues(t, 1, read(t, v, watch)[0].GetShellExit().GetSignal())
	requireRefused(t, v, &machine.ReadShell{Place: watch.Place}, status.NotFound, "no shell")
}

func TestInputIsDeduplicated(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	s := v.Open("bash", "-c", "read -r; echo [$REPLY]")
	input := func(client string, sequence uint64, text string) *api.WriteShellRequest {
		return &api.WriteShellRequest{ShellId: s.ID, ClientId: client, Input: &api.ShellInput{Sequence: sequence, Generation: 1, Data: []byte(text)}}
	}
	call[*api.WriteShellResponse](t, v, input("x", 1, "a"))
	v.Restart()
	call[*api.WriteShellResponse](t, v, input("x", 1, "a"))
	requireRefused(t, v, input("x", 3, "c"), status.FailedPrecondition, "before input 2")
	call[*api.WriteShellResponse](t, v, input("y", 1, "b"))
	repeated := &machine.Once{Id: 7, Request: &machine.Once_WriteShell{WriteShell: input("", 0, "c")}}
	call[*api.WriteShellResponse](t, v, repeated)
	call[*api.WriteShellResponse](t, v, repeated)
	call[*api.WriteShellResponse](t, v, input("x", 2, "\r"))
	s.Expect("[abc]")
}

func read(t *testing.T, v *vmtest.VM, r *machine.ReadShell) []*api.ShellFrame {
	t.Helper()
	r.Credit = 256 << 10
	return call[*machine.ShellFrames](t, v, r).Frames
}

func TestALateReaderIsToldWhatWasTrimmed(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	s := v.Open("bash", "-c", `printf '\e[?1049h\e[?2004h'; yes $'\e[31m語\e[m' | head -n 250000`)
	s.Wait()
	frames := read(t, v, &machine.ReadShell{Place: &api.WatchShellRequest{ShellId: s.ID, ReadOnly: true}})
	reset, data := frames[0].GetShellReset(), frames[2].GetShellData()
	require.Equal(t, api.ResetReason_RESET_REASON_TRIMMED, reset.Reason)
	require.Contains(t, string(reset.Preamble), "\x1b[?1049h\x1b[?2004h")
	require.Equal(t, reset.Offset, data.Offset)
	require.InDelta(t, 2<<20, 16+250_000*13-data.Offset, 64<<10)
	require.True(t, data.Replay)
	require.Contains(t, "\x1b語\r\n", string([]rune(string(data.Data[:4]))[0]), "it starts between sequences and characters")
}

func TestAReaderHoldsTheGuestBackAndAViewerDoesNot(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	argv := []string{"bash", "-c", "head -c 5000000 /dev/zero; touch finished"}
	held := call[*api.Shell](t, v, &api.OpenShellRequest{Argv: argv, ClientId: "reader"})
	place := &api.WatchShellRequest{ShellId: held.Id, ClientId: "reader"}
	read(t, v, &machine.ReadShell{Place: &api.WatchShellRequest{ShellId: held.Id, ReadOnly: true}})
	for exited, restartedAt := false, uint64(0); !exited; {
		if place.Offset < 3_000_000 {
			require.Empty(t, call[*api.ListFilesResponse](t, v, new(api.ListFilesRequest)).Entries)
		}
		if place.Offset%3 == 1 && place.Offset != restartedAt { // again and again would give the guest no time
			v.Restart()
			restartedAt = place.Offset
		}
		for _, frame := range read(t, v, &machine.ReadShell{Place: place, Acked: place.Offset}) {
			require.Nil(t, frame.GetShellReset())
			place.Offset += uint64(len(frame.GetShellData().GetData()))
			exited = frame.GetShellExit() != nil
		}
	}
	require.EqualValues(t, 5_000_000, place.Offset)
}

func TestAReaderThatVanishesHoldsNobodyBackForLong(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	call[*api.Shell](t, v, &api.OpenShellRequest{Argv: []string{"bash", "-c", "head -c 5000000 /dev/zero; touch finished"}, ClientId: "gone"})
	v.Run("until [ -e finished ]; do sleep 0.1; done")
}

func TestStderrIsCopiedOnRequest(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	s := v.Open("bash", "-c", "read -r; echo out; ls /nowhere")
	watch := &machine.ReadShell{Place: &api.WatchShellRequest{ShellId: s.ID, ReadOnly: true, Stderr: true}}
	read(t, v, watch)
	s.Type("\r")
	s.Wait()
	frames := read(t, v, watch)
	require.Equal(t, "\r\nout\r\nls: cannot access '/nowhere': No such file or directory\r\n", string(frames[1].GetShellData().Data))
	require.Equal(t, "ls: cannot access '/nowhere': No such file or directory\n", string(frames[2].GetShellStderr().Data))
	require.EqualValues(t, 2, frames[3].GetShellExit().Code)
}

func TestAReaderNeedNotWakeASleepingVM(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	s := v.Open("cat")
	watch := &machine.ReadShell{Place: &api.WatchShellRequest{ShellId: s.ID, ReadOnly: true}}
	watch.Status = read(t, v, watch)[0].GetShellStatus()
	asleep := v.Machine()
	v.Restart()
	reply, err := asleep.Call(t.Context(), watch)
	require.NoError(t, err)
	require.True(t, proto.Equal(vm.Asleep(), reply))
	watch.Asleep = true
	epoch, passive := vm.Passive(watch)
	require.True(t, passive)
	require.EqualValues(t, 1, epoch)
}

func TestShellsRefuseBadInput(t *testing.T) {
	t.Parallel()
	v := vmtest.NewOn(t, vmtest.Host(t), vm.Config{Limits: &api.Limits{Shells: 2}})
	s := v.Open()
	v.Open("true").Wait()
	again := &api.OpenShellRequest{RequestId: "once"}
	require.Equal(t, call[*api.Shell](t, v, again).Id, call[*api.Shell](t, v, again).Id, "an ended shell makes way, and a repeat opens nothing")

	requireRefused(t, v, new(api.OpenShellRequest), status.ResourceExhausted, "shells (2)")
	requireRefused(t, v, &api.OpenShellRequest{Size: &api.TerminalSize{Cols: 80}}, status.InvalidArgument, "80 columns by 0 rows")
	requireRefused(t, v, &api.ResizeShellRequest{ShellId: s.ID}, status.InvalidArgument, "0 columns")
	requireRefused(t, v, &api.WriteShellRequest{ShellId: "nope"}, status.NotFound, `no shell "nope"`)
	requireRefused(t, v, &api.CloseShellRequest{ShellId: "nope"}, status.NotFound, `no shell "nope"`)
	requireRefused(t, v, &api.WriteShellRequest{ShellId: s.ID, Input: &api.ShellInput{Data: make([]byte, 1<<20+1)}}, status.ResourceExhausted, "one input")
	requireRefused(t, v, &machine.ReadShell{Place: &api.WatchShellRequest{ShellId: s.ID, Offset: 1 << 40}}, status.OutOfRange, "beyond the end")
	s.Type("echo still $((1+1))\r")
	s.Expect("still 2")
}
