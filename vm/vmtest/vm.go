package vmtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	mathrand "math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/session"
)

// Patience is how long a test waits for anything. It is long, so that a slow
// machine makes no test fail.
const Patience = 3 * time.Minute

// A VM outlives its activations, as one behind an actor does. It is a session.Caller.
type VM struct {
	Store *Store

	t      testing.TB
	host   *vm.Host
	config vm.Config

	mu      sync.RWMutex
	machine *vm.Machine
}

// New returns an empty VM on the shared host, which ends with the test.
func New(t testing.TB) *VM {
	t.Helper()
	return NewOn(t, Host(t), vm.Config{})
}

// NewOn is New with a host, and with limits or other settings.
func NewOn(t testing.TB, host *vm.Host, config vm.Config) *VM {
	t.Helper()
	v := prepare(t, host, config)
	require.NoError(t, v.activate())
	return v
}

func prepare(t testing.TB, host *vm.Host, config vm.Config) *VM {
	t.Helper()
	v := &VM{Store: &Store{image: Image(t)}, t: t, host: host, config: config}
	v.config.ID, v.config.Name, v.config.Store = rand.Text(), "test", v.Store
	t.Cleanup(func() {
		if m := v.Machine(); m != nil {
			m.Close()
			assert.NoError(t, m.Err())
		}
		v.Store.mu.Lock()
		defer v.Store.mu.Unlock()
		assert.NoError(t, v.Store.broken)
	})
	return v
}

func (v *VM) activate() (err error) {
	v.config.Epoch++
	var m *vm.Machine
	if last, _ := v.Store.Last(); last == nil {
		m, err = v.host.Boot(v.config)
	} else {
		m, err = v.host.Restore(context.Background(), v.config, last.Root)
	}
	if err == nil {
		v.machine = m
	}
	return err
}

// Machine returns the current activation.
func (v *VM) Machine() *vm.Machine {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.machine
}

// Call implements session.Caller, across restarts.
func (v *VM) Call(ctx context.Context, request proto.Message) (proto.Message, error) {
	for {
		m := v.Machine()
		reply, err := m.Call(ctx, request)
		if !errors.Is(err, vm.ErrStopped) || v.Machine() == m {
			return reply, errors.Join(err, m.Err())
		}
	}
}

func (v *VM) restart() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := v.machine.Sleep(context.Background()); err != nil {
		return errors.Join(err, v.machine.Err())
	}
	return v.activate()
}

// Restart puts the VM to sleep and wakes it from its checkpoint.
func (v *VM) Restart() {
	v.t.Helper()
	require.NoError(v.t, v.restart())
}

// Move is Restart onto another host.
func (v *VM) Move(to *vm.Host) {
	v.t.Helper()
	v.mu.Lock()
	v.host = to
	v.mu.Unlock()
	v.Restart()
}

// Crash throws the VM away, and wakes it from whatever it last committed.
func (v *VM) Crash() {
	v.t.Helper()
	v.mu.Lock()
	defer v.mu.Unlock()
	// A commit that is under way must not land after the next activation has begun.
	v.Store.Fail(vm.ErrFenced)
	v.machine.Close()
	_, _ = v.machine.Checkpoint(context.Background()) // only to wait for that commit
	v.Store.Fail(nil)
	require.NoError(v.t, v.activate())
}

// Restless restarts the VM at seeded random moments until the test ends. The
// gaps start short, to catch short scripts, and lengthen, so that long ones finish.
func (v *VM) Restless(seed uint64) {
	random, stop := mathrand.New(mathrand.NewPCG(seed, 0)), make(chan struct{}) //nolint:gosec // it is meant to repeat
	var running sync.WaitGroup
	running.Go(func() {
		for longest := 2 * time.Millisecond; ; longest += longest / 8 {
			select {
			case <-stop:
				return
			case <-time.After(time.Duration(random.Int64N(int64(longest)))):
				if !assert.NoError(v.t, v.restart()) {
					return
				}
			}
		}
	})
	v.t.Cleanup(func() {
		close(stop)
		running.Wait()
	})
}

// Fork returns a copy of the VM, by way of an export, as an import would make it.
func (v *VM) Fork() *VM {
	v.t.Helper()
	ctx := v.Context()
	root, err := v.Machine().Checkpoint(ctx)
	require.NoError(v.t, err)
	var file bytes.Buffer
	require.NoError(v.t, blob.Export(ctx, &file, v.Store, root))

	v.mu.RLock() // a restless VM changes its epoch meanwhile
	host, config := v.host, v.config
	v.mu.RUnlock()
	imported, fork := new(blob.Memory), prepare(v.t, host, config)
	root, err = blob.Import(ctx, &file, imported.Put)
	require.NoError(v.t, err)
	_, err = host.Verify(ctx, imported, root, config.Limits)
	require.NoError(v.t, err)
	require.NoError(v.t, fork.Store.adopt(ctx, imported, root))
	fork.config.Epoch = 0
	require.NoError(v.t, fork.activate())
	return fork
}

// Context ends with the test, or when Patience runs out.
func (v *VM) Context() context.Context {
	ctx, cancel := context.WithTimeout(v.t.Context(), Patience)
	v.t.Cleanup(cancel)
	return ctx
}

// A Result is how a script went.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Exec runs a command, which must start.
func (v *VM) Exec(request *api.ExecRequest) Result {
	v.t.Helper()
	response, err := session.Exec(v.Context(), v, request)
	require.NoError(v.t, err)
	return Result{string(response.Stdout), string(response.Stderr), int(response.Exit.Code)}
}

// Try runs a script with `bash -c`.
func (v *VM) Try(script string) Result {
	v.t.Helper()
	return v.Exec(&api.ExecRequest{Argv: []string{"bash", "-c", script}})
}

// Run is Try for a script that must succeed in silence. It returns the output.
func (v *VM) Run(script string) string {
	v.t.Helper()
	result := v.Try(script)
	require.Equal(v.t, Result{Stdout: result.Stdout}, result, script)
	return result.Stdout
}

// WriteFile puts a file in the VM.
func (v *VM) WriteFile(path string, mode uint32, data []byte) {
	v.t.Helper()
	first := &api.WriteFileRequest{File: &api.FileInfo{Path: path, Mode: &mode}, Data: data}
	_, err := session.WriteFile(v.Context(), v, first, Messages[api.WriteFileRequest]())
	require.NoError(v.t, err)
}

// A Stream is a channel as a session.Receiver or session.Sender.
type Stream[T any] chan *T

// Messages returns a stream that holds some messages and then ends.
func Messages[T any](messages ...*T) Stream[T] {
	s := make(Stream[T], len(messages))
	for _, m := range messages {
		s <- m
	}
	close(s)
	return s
}

// Recv implements session.Receiver.
func (s Stream[T]) Recv() (*T, error) {
	if m, open := <-s; open {
		return m, nil
	}
	return nil, io.EOF
}

// Send implements session.Sender.
func (s Stream[T]) Send(m *T) error {
	s <- m
	return nil
}

// A Sink is a function as a session.Sender.
type Sink[T any] func(*T) error

// Send implements session.Sender.
func (s Sink[T]) Send(m *T) error { return s(m) }
