package actors_test

import (
	"bytes"
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"dormouse/actors"
	"dormouse/actors/actorstest"
	"dormouse/proto/api"
	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/engine"
	"dormouse/vm/vmtest"
)

// buggy is the real engine, but for a panic inside the kernel when a guest writes "BUG!".
type (
	buggy         struct{ engine.Engine }
	buggyProgram  struct{ engine.Program }
	buggyInstance struct{ engine.Instance }
)

func (e buggy) Compile(ctx context.Context, executable []byte, shared bool) (engine.Program, error) {
	program, err := e.Engine.Compile(ctx, executable, shared)
	return buggyProgram{program}, err
}

func (p buggyProgram) Instantiate() (engine.Instance, error) {
	instance, err := p.Program.Instantiate()
	return buggyInstance{instance}, err
}

func (i buggyInstance) Read(addr uint32, b []byte) bool {
	ok := i.Instance.Read(addr, b)
	if bytes.Equal(b, []byte("BUG!")) {
		panic("a bug")
	}
	return ok
}

func TestAKernelPanicTakesOneVMBackToItsCheckpoint(t *testing.T) {
	parts := vmtest.Config(t)
	parts.Engine = buggy{parts.Engine}
	n := start(t, actors.Config{Host: vm.NewHost(parts)})
	n.create("other")
	n.create("vm")
	shell := n.open("vm")
	v := n.watch("vm", shell)
	n.write("vm", shell, "x=$((6*7)); echo set $x\n")
	v.shows(t, "set 42")
	n.run("vm", "echo kept >file")

	_, err := n.Exec(n.ctx, actorstest.Bash("vm", "printf %s! BUG"))
	actorstest.RequireStatus(t, err, codes.Internal, "back at its last checkpoint: kernel panic: a bug")
	require.Equal(t, awake, n.get("other").GetState())
	n.write("vm", shell, "echo $x $(<file)\n")
	v.shows(t, "42 kept")
}

// buggyImage panics once, when it is armed. A commit reads the image to store the package of a process that is running.
type buggyImage struct {
	blob.Source
	armed atomic.Bool
}

func (b *buggyImage) Get(ctx context.Context, hash blob.Hash) ([]byte, error) {
	if b.armed.Swap(false) {
		panic("a bug")
	}
	return b.Source.Get(ctx, hash)
}

func TestAPanicInACommitTakesOneVMBackToItsCheckpoint(t *testing.T) {
	image, metrics := &buggyImage{Source: vmtest.Image(t)}, prometheus.NewRegistry()
	n := start(t, actors.Config{Image: image, Metrics: metrics})
	n.create("other")
	n.create("vm")
	n.run("vm", "echo kept >file")

	image.armed.Store(true)
	// The caller hears of the crash, unless its call is repeated on the VM that comes back.
	if _, err := n.Exec(n.ctx, actorstest.Bash("vm", "sed p < <(sleep 1000) &>/dev/null & until [[ $(</proc/$!/comm) = sed ]]; do :; done")); err != nil {
		actorstest.RequireStatus(t, err, codes.Internal, "panic: a bug")
	}
	require.Eventually(t, func() bool {
		families, _ := metrics.Gather()
		for _, family := range families {
			if family.GetName() == "dormouse_vm_crashes_total" {
				return family.GetMetric()[0].GetCounter().GetValue() == 1
			}
		}
		return false
	}, time.Minute, 10*time.Millisecond)
	require.Equal(t, "kept\n", n.run("vm", "cat file"))
	require.Equal(t, awake, n.get("other").GetState())
}

func TestBusyVMsThatFillTheBudgetRefuseNewWork(t *testing.T) {
	const budget = 48 << 20
	host := vmtest.NewHost(t, budget)
	n := start(t, actors.Config{Host: host, MemoryBudget: budget})
	n.create("hog")
	n.create("other")
	n.run("hog", "(printf -v x %8000000s; touch full; while :; do :; done) &>/dev/null & until [ -e full ]; do sleep 0.01; done")
	result, err := n.Exec(n.ctx, actorstest.Bash("other", "printf -v x %12000000s; y=$x$x"))
	require.NoError(t, err)
	require.Contains(t, string(result.GetStderr()), "cannot allocate")
	n.delete("hog")
	require.Equal(t, "hi\n", n.run("other", "echo hi"))
}

func TestAnUploadKeepsItsVMAwakeAndIsCutByASleep(t *testing.T) {
	n := start(t, actors.Config{IdleTime: 10 * time.Millisecond})
	n.create("vm")
	parts, result := make(vmtest.Stream[api.WriteFileRequest]), make(chan error)
	go func() {
		_, err := n.WriteFile(n.ctx, &api.WriteFileRequest{Vm: "vm", File: &api.FileInfo{Path: "file"}}, parts)
		result <- err
	}()
	for range 8 {
		parts <- &api.WriteFileRequest{Data: make([]byte, 1<<20)}
	}
	n.never("vm", "slept during an upload", 100*time.Millisecond, isAsleep)
	n.sleep("vm")
	close(parts)
	actorstest.RequireStatus(t, <-result, codes.Unavailable, "start it again")
	require.Empty(t, n.run("vm", "ls"))
}

// slowImage holds a commit up, from when it asks for a package until the gate is closed.
type slowImage struct {
	blob.Source
	asked func()
	gate  chan struct{}
}

func (s slowImage) Get(ctx context.Context, hash blob.Hash) ([]byte, error) {
	s.asked()
	<-s.gate
	return s.Source.Get(ctx, hash)
}

func TestAnUploadThatBeginsAsItsVMDozesOffIsNotCut(t *testing.T) {
	// The command keeps the VM awake until a commit is under way, and the sleep then queues behind that.
	untilCommit, committing := context.WithCancel(t.Context())
	image := slowImage{vmtest.Image(t), committing, make(chan struct{})}
	n := start(t, actors.Config{Image: image, IdleTime: 10 * time.Millisecond})
	n.create("vm")
	request := actorstest.Bash("vm", "sleep 1000")
	request.RequestId = "outlives its call"
	_, _ = n.Exec(untilCommit, request)

	// The pauses make the worst order likely. The upload must succeed in any.
	time.Sleep(100 * time.Millisecond)
	parts, result := make(vmtest.Stream[api.WriteFileRequest]), make(chan error)
	go func() {
		_, err := n.WriteFile(n.ctx, &api.WriteFileRequest{Vm: "vm", File: &api.FileInfo{Path: "file"}, Data: make([]byte, 1<<20)}, parts)
		result <- err
	}()
	time.Sleep(100 * time.Millisecond)
	close(image.gate)
	_, err := n.ForkVM(n.ctx, &api.ForkVMRequest{Vm: "vm"}) // which queues behind the sleep
	require.NoError(t, err)
	close(parts)
	require.NoError(t, <-result)
	require.Equal(t, "1048576\n", n.run("vm", "wc -c <file"))
}
