package actors_test

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"dormouse/actors"
	"dormouse/actors/actorstest"
	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

// viewer is a stream of a shell's frames.
type viewer struct {
	ended chan error

	mu     sync.Mutex
	screen bytes.Buffer
	resets int
}

func (v *viewer) Send(frame *api.ShellFrame) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.screen.Write(frame.GetShellData().GetData())
	if frame.GetShellReset() != nil {
		v.resets++
	}
	return nil
}

func (v *viewer) shows(t *testing.T, text string) {
	t.Helper()
	require.Eventually(t, func() bool {
		v.mu.Lock()
		defer v.mu.Unlock()
		return strings.Contains(v.screen.String(), text)
	}, 30*time.Second, 5*time.Millisecond, "the shell never showed %q", text)
}

func (n *lone) open(vm string) string {
	shell, err := n.OpenShell(n.ctx, &api.OpenShellRequest{Vm: vm})
	require.NoError(n.t, err)
	return shell.GetId()
}

func (n *lone) watch(vm, shell string) *viewer {
	v := &viewer{ended: make(chan error, 1)}
	var stream sync.WaitGroup
	n.t.Cleanup(stream.Wait) // it ends with the test's context, and makes one more call on its way out
	node := n.Node
	stream.Go(func() { v.ended <- node.WatchShell(n.ctx, &api.WatchShellRequest{Vm: vm, ShellId: shell}, v) })
	return v
}

func (n *lone) write(vm, shell, keys string) {
	_, err := n.WriteShell(n.ctx, &api.WriteShellRequest{Vm: vm, ShellId: shell, Input: &api.ShellInput{Data: []byte(keys)}})
	require.NoError(n.t, err)
}

func TestAnIdleVMSleepsUnderAnOpenStream(t *testing.T) {
	host := vmtest.NewHost(t, 0)
	n := start(t, actors.Config{Host: host, IdleTime: 50 * time.Millisecond})
	n.create("vm")
	shell := n.open("vm")
	v := n.watch("vm", shell)
	n.write("vm", shell, "x=$((6*7)); echo set $x\n")
	v.shows(t, "set 42")
	n.until("vm", "slept", isAsleep)
	require.Eventually(t, func() bool { return host.Memory() == 0 }, time.Minute, 5*time.Millisecond)
	require.EqualValues(t, 1, n.get("vm").GetUsage().GetShells())

	n.write("vm", shell, "echo still $x\n")
	v.shows(t, "still 42")
	n.until("vm", "slept again", isAsleep)
	n.delete("vm")
	actorstest.RequireStatus(t, <-v.ended, codes.NotFound, "there is no VM")
	require.Zero(t, v.resets)
}

// GetVM shows a file's size without waking the VM, so these two see work that nobody asked for.
func wrote(vm *api.VM) bool { return vm.GetUsage().GetFileBytes() >= 1<<20 }

const write = "head -c 1048576 /dev/urandom >done"

func TestATimerWakesAVMAcrossARestart(t *testing.T) {
	n := start(t, actors.Config{IdleTime: 50 * time.Millisecond})
	n.create("vm")
	n.run("vm", "(sleep 2; "+write+") &>/dev/null &")
	n.until("vm", "slept", isAsleep)
	n.restart()
	n.until("vm", "wrote its file", wrote)
	n.until("vm", "slept again", isAsleep)
}

func TestAComputingVMStaysAwakeAndResumesUnasked(t *testing.T) {
	n := start(t, actors.Config{IdleTime: 20 * time.Millisecond})
	n.create("vm")
	n.run("vm", "(end=$((SECONDS+3)); while ((SECONDS<end)); do :; done; "+write+") &>/dev/null &")
	n.never("vm", "slept while computing", 300*time.Millisecond, func(vm *api.VM) bool { return isAsleep(vm) && !wrote(vm) })
	_, err := n.ForkVM(n.ctx, &api.ForkVMRequest{Vm: "vm", Name: "fork"})
	require.NoError(t, err)
	n.restart()
	n.until("vm", "wrote its file", wrote)
	n.until("fork", "wrote its file", wrote)
}

func TestARepeatedExecJoinsItsCommandAcrossARestart(t *testing.T) {
	n := start(t, actors.Config{})
	n.create("vm")
	n.run("vm", "mkfifo gate")
	request := actorstest.Bash("vm", "echo once >>log; read word <gate; echo got $word")
	request.RequestId = "request"
	ctx, abandon := context.WithCancel(n.ctx)
	abandoned := make(chan error)
	go func() {
		_, err := n.Exec(ctx, request)
		abandoned <- err
	}()
	n.run("vm", "until [ -s log ]; do sleep 0.01; done")
	abandon()
	actorstest.RequireStatus(t, <-abandoned, codes.Canceled, "")

	for _, step := range []string{"echo it >gate", "true"} {
		n.restart()
		n.run("vm", step)
		result, err := n.Exec(n.ctx, request)
		require.NoError(t, err)
		require.Equal(t, "got it\n", string(result.GetStdout()))
	}
	require.Equal(t, "once\n", n.run("vm", "cat log"))
}

func TestIdleVMsMakeRoomForNewOnes(t *testing.T) {
	const budget = 64 << 20
	host := vmtest.NewHost(t, budget)
	n := start(t, actors.Config{Host: host, MemoryBudget: budget})
	names := strings.Fields("a b c d e f g h i j k l")
	shells := map[string]string{}
	for _, name := range names {
		n.create(name)
		shells[name] = n.open(name)
		n.write(name, shells[name], "printf -v x %4000000s; echo holds ${#x}\n")
		n.watch(name, shells[name]).shows(t, "holds 4000000")
		require.Eventually(t, func() bool { return host.Memory() < budget }, time.Minute, 5*time.Millisecond)
	}
	n.until("a", "slept", isAsleep)
	require.Equal(t, awake, n.get("l").GetState())
	n.write("a", shells["a"], "echo kept ${#x}\n")
	n.watch("a", shells["a"]).shows(t, "kept 4000000")
}

func TestANodeThatIsFullOfBusyVMsRefusesMore(t *testing.T) {
	// The host has no budget of its own, so that one guest can take the node past its.
	n := start(t, actors.Config{Host: vmtest.NewHost(t, 0), MemoryBudget: 16 << 20})
	n.create("sleeper")
	n.run("sleeper", "echo kept >f")
	n.sleep("sleeper")
	n.create("busy")
	n.run("busy", "mkfifo never; exec 3<>never; printf -v x %17000000s; while :; do read -rt 0.05 -u3; done &>/dev/null &")

	_, err := n.CreateVM(n.ctx, &api.CreateVMRequest{Name: "new"})
	actorstest.RequireStatus(t, err, codes.ResourceExhausted, "used up by busy VMs")
	_, err = n.Exec(n.ctx, actorstest.Bash("sleeper", "true"))
	actorstest.RequireStatus(t, err, codes.ResourceExhausted, "used up by busy VMs")

	n.delete("busy")
	n.create("new")
	require.Equal(t, "kept\n", n.run("sleeper", "cat f"))
}
