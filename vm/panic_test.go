package vm_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/engine"
	"dormouse/vm/network"
	"dormouse/vm/session"
	"dormouse/vm/vmtest"
	"dormouse/vm/vmtest/wat"
)

// bugs stands in for all that a machine calls outside its lock, and panics in one place.
type bugs struct {
	*vmtest.Store
	engine.Engine
	place atomic.Value
}

func (b *bugs) reach(place string) {
	if b.place.Load() == place {
		panic("a bug in " + place)
	}
}

func (b *bugs) Commit(ctx context.Context, c *vm.Checkpoint) error {
	b.reach("Commit")
	return b.Store.Commit(ctx, c)
}

func (b *bugs) Get(ctx context.Context, h blob.Hash) ([]byte, error) {
	b.reach("Get")
	return b.Store.Get(ctx, h)
}

func (b *bugs) RoundTrip(context.Context, *network.Request) (*network.Response, error) {
	b.reach("RoundTrip")
	return nil, network.Unreachable("there is no network")
}

func (b *bugs) Compile(ctx context.Context, executable []byte, shared bool) (engine.Program, error) {
	b.reach("Compile")
	return b.Engine.Compile(ctx, executable, shared)
}

func TestAPanicOutsideTheLockEndsOneVM(t *testing.T) {
	t.Parallel()
	b, config := new(bugs), vmtest.Config(t)
	b.Engine, config.Engine, config.Network = config.Engine, b, b
	host := vm.NewHost(config)
	run := func(text string) func(*vm.Machine) error {
		return func(m *vm.Machine) error {
			_, err := session.Exec(t.Context(), m, script("", text))
			return err
		}
	}
	for i, c := range []struct {
		place string
		act   func(*vm.Machine) error
	}{
		{"Commit", run("echo lost >f")},
		{"Commit", func(m *vm.Machine) error { return m.Sleep(t.Context()) }},
		{"Get", run("cat large")},
		{"RoundTrip", run("curl http://example.invalid")},
		{"Compile", run("./program")},
	} {
		v := vmtest.NewOn(t, host, vm.Config{})
		v.WriteFile("large", 0o644, vmtest.Noise(10_000))
		v.WriteFile("program", 0o755, wat.Assemble(t, fmt.Sprintf(`(module (memory %d) (func (export "_start")))`, i+1)))
		v.Run("echo kept >f")
		require.NoError(t, v.Machine().Sleep(t.Context()))
		b.Store = v.Store
		wake := func(epoch uint64) *vm.Machine {
			last, _ := b.Last()
			m, err := host.Restore(t.Context(), vm.Config{ID: "id", Epoch: epoch, Store: b, AllowedHosts: []string{"*"}}, last.Root)
			require.NoError(t, err)
			return m
		}

		m := wake(1)
		b.place.Store(c.place)
		require.ErrorIs(t, c.act(m), vm.ErrStopped, c.place)
		m.Close()
		require.ErrorContains(t, m.Err(), "a bug in "+c.place)
		require.Zero(t, host.Memory())

		b.place.Store("")
		m = wake(2)
		response, err := session.Exec(t.Context(), m, script("", "./program && cat f"))
		require.NoError(t, err)
		require.Equal(t, "kept\n", string(response.Stdout), c.place)
		require.NoError(t, m.Sleep(t.Context()))
	}
}
