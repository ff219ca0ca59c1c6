package gateway_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"dormouse/actors/actorstest"
	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// These are faults that users of other sandboxes and web terminals have reported.

func TestFilesSurviveEverySleep(t *testing.T) {
	s := serve(t)
	vm, want := s.create("cycles"), ""
	for i := range 25 {
		s.bash(vm, fmt.Sprintf("echo %d > f%02[1]d", i))
		want += fmt.Sprintln(i)
		s.sleep(vm)
		require.Equal(t, want, s.bash(vm, "cat f*"))
	}
}

func (s *server) stream(ctx context.Context, req *api.ExecRequest, until string) rpc.VMService_ExecStreamClient {
	stream, err := s.ExecStream(ctx)
	require.NoError(s.t, err)
	require.NoError(s.t, stream.Send(&api.ExecStreamRequest{Message: &api.ExecStreamRequest_Start{Start: &api.ExecStart{Command: req}}}))
	for seen := ""; !strings.Contains(seen, until); {
		next, err := stream.Recv()
		require.NoError(s.t, err)
		seen += string(next.Stdout)
	}
	return stream
}

func TestAKilledCommandsChildrenStayDead(t *testing.T) {
	s := serve(t)
	vm := s.create("family")
	req := actorstest.Bash(vm, `set -m; trap '' TERM HUP; (sleep 1000 &); sleep 1000 & echo started; wait`)
	req.RequestId = "parent"
	s.stream(s.ctx, req, "started")
	_, err := s.KillExec(s.ctx, &api.KillExecRequest{Vm: vm, RequestId: req.RequestId})
	require.NoError(t, err)
	s.awaitProcesses(vm, 0)
	s.sleep(vm)
	assert.NotContains(t, s.bash(vm, "ps -e -o comm"), "sleep")
}

func TestACutStreamNeverLooksLikeAnExit(t *testing.T) {
	s := serve(t)
	stream := s.stream(s.ctx, actorstest.Bash(s.create("cut"), "echo started; sleep 1000"), "started")
	require.NoError(t, s.stop())
	for {
		next, err := stream.Recv()
		if err != nil {
			actorstest.RequireStatus(t, err, codes.Unavailable, "")
			return
		}
		require.Nil(t, next.Exit)
	}
}

func TestACommandWithNoIDEndsWithItsCall(t *testing.T) {
	s := serve(t)
	vm := s.create("brief")
	ctx, cancel := context.WithCancel(s.ctx)
	s.stream(ctx, actorstest.Bash(vm, "echo started; sleep 1000"), "started")
	cancel()
	s.awaitProcesses(vm, 0)
}

func TestTheCommandAfterATimeoutWorks(t *testing.T) {
	s := serve(t)
	vm := s.create("stuck")
	for _, script := range []string{"while :; do :; done", "sleep 1000 | cat"} {
		req := actorstest.Bash(vm, script)
		req.Timeout = durationpb.New(50 * time.Millisecond)
		done, err := s.Exec(s.ctx, req)
		require.NoError(t, err)
		assert.True(t, done.Exit.TimedOut)
		assert.NotZero(t, done.Exit.Code)
		assert.Equal(t, "next\n", s.bash(vm, "echo next"))
	}
}

func TestAReusedNameIsANewVM(t *testing.T) {
	s := serve(t)
	for range 10 {
		s.create("again")
		require.Empty(t, s.bash("again", "ls -A; touch mine"))
		term := s.shell("again")
		_, err := s.DeleteVM(s.ctx, &api.DeleteVMRequest{Vm: "again"})
		require.NoError(t, err)
		actorstest.RequireStatus(t, term.end(), codes.NotFound, "")
	}
}

func TestOutputArrivesAfterAReattach(t *testing.T) {
	s := serve(t)
	term := s.shell(s.create("back"))
	require.NoError(t, term.CloseNow())
	term = s.attach(s.token, proto.CloneOf(term.place))
	term.press("printf '%8192s\\n' $((6*7))\r")
	term.until(strings.Repeat(" ", 8190) + "42\r\n")
	term.press("echo $((7*8))\r")
	term.until("56\r\n")
}

func TestControlCStopsFloodsAndLoops(t *testing.T) {
	s := serve(t)
	term := s.shell(s.create("busy"))
	for command, sign := range map[string]string{
		"yes": strings.Repeat("y\r\n", 1000),
		"while :; do echo $((6*7)); sleep 0.01; done": "42\r\n42\r\n42\r\n",
		"echo $((6*7)); while :; do :; done":          "42\r\n",
	} {
		term.press(command + "\r")
		term.until(sign)
		term.press("\x03")
		// What was on its way is all that can follow: the credit window, and the log behind it.
		assert.Less(t, len(term.until("$ ")), 3<<20)
		term.press("echo status $?\r")
		term.until("status 130\r\n")
		term.until("$ ")
	}
}

func TestAReloadMarksOldOutputAsReplay(t *testing.T) {
	s := serve(t)
	term := s.shell(s.create("asked"))
	term.press("printf '\\e[6n'\r")
	term.until("\x1b[6n")
	reload := s.attach(s.token, &api.WatchShellRequest{Vm: term.place.Vm, ShellId: term.place.ShellId, ClientId: "reloaded"})
	for !strings.Contains(reload.unread, "\x1b[6n") {
		frame, err := reload.next()
		require.NoError(t, err)
		if data := frame.GetShellData(); data != nil {
			require.True(t, data.Replay)
		}
	}
}

func TestTheSizeIsRightFromTheStart(t *testing.T) {
	s := serve(t)
	term := s.open(&api.OpenShellRequest{
		Vm: s.create("sized"), Size: &api.TerminalSize{Cols: 132, Rows: 43},
		Argv: []string{"bash", "-c", "trap 'stty size' WINCH; stty size; while :; do sleep 0.01; done"},
	})
	term.until("43 132\r\n")
	require.NoError(t, term.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Resize{Resize: &api.TerminalSize{Cols: 50, Rows: 20}}}))
	term.until("20 50\r\n")
}

func TestCharactersMayBeSplitAtAnyByte(t *testing.T) {
	s := serve(t)
	term := s.shell(s.create("split"))
	const text = "é日🐭"
	for _, b := range []byte("printf '<%s>' " + text + "\r") {
		term.press(string([]byte{b}))
	}
	term.until("<" + text + ">")
}

func TestPastesArriveWhole(t *testing.T) {
	s := serve(t)
	term := s.shell(s.create("pasted"))
	term.press(strings.Repeat("n=$((n+1))\r", 50) + "echo \"<$n>\"\r")
	term.until("<50>")

	paste := strings.Repeat("0123456789abcdefghijklmnopqrstuvwxyz-ABCDEFGHIJKLMNOPQRSTUVWXYZ\n", 1<<14)
	term.press("echo $((6*7)); sha256sum\r")
	term.until("42\r\n")
	term.press(paste)
	term.press("\x04")
	term.until(fmt.Sprintf("%x", sha256.Sum256([]byte(paste))))
}

func TestExitShowsWithNoFurtherKey(t *testing.T) {
	s := serve(t)
	term := s.shell(s.create("done"))
	term.press("exit 7\r")
	require.Equal(t, io.EOF, term.end())
	assert.EqualValues(t, 7, term.exit.GetCode())
}

func TestAnAttachedShellStaysOpenWhileItsVMSleeps(t *testing.T) {
	s := serve(t)
	vm := s.create("dozing")
	term := s.shell(vm)
	term.press("echo $$ >pid; echo saved$?\r")
	term.until("saved0\r\n")
	term.until("$ ")
	term.press("x=42; echo half")
	term.until("half")
	// A VM wakes again at once if Bash is not yet back to waiting for a key.
	s.bash(vm, `until [[ $(</proc/$(<pid)/stat) = *') S '* ]]; do :; done`)
	s.sleep(vm)
	asleep, err := s.GetVM(s.ctx, &api.GetVMRequest{Vm: vm})
	require.NoError(t, err)
	require.Equal(t, api.VMState_VM_STATE_ASLEEP, asleep.State)
	term.press("-$x\r")
	term.until("half-42\r\n")
}
