package actors_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"dormouse/actors"
	"dormouse/actors/actorstest"
	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

const (
	awake  = api.VMState_VM_STATE_AWAKE
	asleep = api.VMState_VM_STATE_ASLEEP
)

// lone is a node with shorthands that fail the test.
type lone struct {
	*actors.Node
	t      *testing.T
	ctx    context.Context
	config actors.Config
}

func start(t *testing.T, config actors.Config) *lone {
	if config.DataDir == "" {
		config.DataDir = t.TempDir()
	}
	return &lone{Node: actorstest.Start(t, config), t: t, ctx: t.Context(), config: config}
}

// restart drains the node, runs the functions, and starts another on the same folder.
func (n *lone) restart(meanwhile ...func()) {
	require.NoError(n.t, n.Drain(n.ctx))
	for _, fn := range meanwhile {
		fn()
	}
	n.Node = actorstest.Start(n.t, n.config)
}

func (n *lone) create(name string) *api.VM {
	n.t.Helper()
	vm, err := n.CreateVM(n.ctx, &api.CreateVMRequest{Name: name})
	require.NoError(n.t, err)
	return vm
}

func (n *lone) get(ref string) *api.VM {
	n.t.Helper()
	vm, err := n.GetVM(n.ctx, &api.GetVMRequest{Vm: ref})
	require.NoError(n.t, err)
	return vm
}

func (n *lone) sleep(ref string) {
	n.t.Helper()
	vm, err := n.SleepVM(n.ctx, &api.SleepVMRequest{Vm: ref})
	require.NoError(n.t, err)
	require.Equal(n.t, asleep, vm.GetState())
}

func (n *lone) delete(ref string) {
	n.t.Helper()
	_, err := n.DeleteVM(n.ctx, &api.DeleteVMRequest{Vm: ref})
	require.NoError(n.t, err)
}

// run returns the output of a script that must succeed.
func (n *lone) run(vm, script string) string {
	n.t.Helper()
	result, err := n.Exec(n.ctx, actorstest.Bash(vm, script))
	require.NoError(n.t, err)
	require.Zero(n.t, result.GetExit().GetCode(), "%s", result.GetStderr())
	return string(result.GetStdout())
}

// until waits for something to be true of a VM, without waking it.
func (n *lone) until(ref, what string, holds func(*api.VM) bool) {
	n.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(n.get(ref)); time.Sleep(10 * time.Millisecond) {
		require.True(n.t, time.Now().Before(deadline), "%s never %s: %v", ref, what, n.get(ref))
	}
}

// never watches a VM for a while. Unlike require.Never, it leaves no call running behind it.
func (n *lone) never(ref, what string, d time.Duration, holds func(*api.VM) bool) {
	n.t.Helper()
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		require.False(n.t, holds(n.get(ref)), "%s %s", ref, what)
	}
}

func isAsleep(vm *api.VM) bool { return vm.GetState() == asleep }

func TestTheTokenIsGeneratedOnce(t *testing.T) {
	n := start(t, actors.Config{})
	token, path := n.Token(), filepath.Join(n.config.DataDir, actors.TokenFile)
	require.GreaterOrEqual(t, len(token), 26)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())
	n.restart()
	require.Equal(t, token, n.Token())
	n.restart(func() { require.NoError(t, os.WriteFile(path, []byte("\uFEFFedited\r\n"), 0o600)) })
	require.Equal(t, "edited", n.Token())
}

func TestABadConfigurationIsRefusedByName(t *testing.T) {
	taken := start(t, actors.Config{}).config.DataDir
	likeTmp := t.TempDir()
	require.NoError(t, os.Chmod(likeTmp, os.ModeSticky|0o777))
	for cause, config := range map[string]actors.Config{
		"in use by another server":    {DataDir: taken},
		"a folder of its own":         {DataDir: likeTmp},
		"needs a data folder":         {},
		"must start with postgres://": {StoreURL: "mysql://localhost"},
		"the lease must be at least":  {DataDir: t.TempDir(), Lease: time.Millisecond},
		"inodes cannot be negative":   {DataDir: t.TempDir(), Limits: &api.Limits{Inodes: -1}},
	} {
		config.Host = vmtest.Host(t)
		_, err := actors.Start(t.Context(), config)
		require.ErrorContains(t, err, cause)
	}
}

func TestADrainedNodeIsNotReady(t *testing.T) {
	n := start(t, actors.Config{})
	require.NoError(t, n.Ready())
	require.NoError(t, n.Drain(n.ctx))
	actorstest.RequireStatus(t, n.Ready(), codes.Unavailable, "shutting down")
}
