package vm_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/vm"
	"dormouse/vm/engine"
	"dormouse/vm/vmtest"
	"dormouse/vm/vmtest/wat"
)

// A slowEngine does not finish an executable that holds the word "slow" until it is told to.
type slowEngine struct {
	engine.Engine
	begun, finish chan struct{}
}

func (e *slowEngine) Compile(ctx context.Context, executable []byte, shared bool) (engine.Program, error) {
	if !shared && bytes.Contains(executable, []byte("slow")) {
		e.begun <- struct{}{}
		<-e.finish
	}
	return e.Engine.Compile(ctx, executable, shared)
}

func TestALongCompilationHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	const programs = 40
	config := vmtest.Config(t)
	slow := &slowEngine{config.Engine, make(chan struct{}, programs), make(chan struct{})}
	defer close(slow.finish)
	config.Engine = slow
	host := vm.NewHost(config)
	offender, other := vmtest.NewOn(t, host, vm.Config{}), vmtest.NewOn(t, host, vm.Config{})
	install := func(v *vmtest.VM, name string) {
		v.WriteFile(name, 0o755, wat.Assemble(t, fmt.Sprintf(`(module (memory 1) (data (i32.const 0) %q) (func (export "_start")))`, name)))
	}
	for i := range programs {
		install(offender, fmt.Sprint("slow", i))
	}
	install(other, "quick")

	offender.Open("bash", "-c", "for program in slow*; do ./$program & done; wait")
	<-slow.begun
	require.Equal(t, "0\n", other.Run("./quick; echo $?"))
	require.Equal(t, "124\n", offender.Run("timeout 0.1 ./slow0; echo $?"), "a process that waits for it can be ended")
	require.Empty(t, slow.begun, "a VM compiles one at a time")
	offender.Restart()
	require.Equal(t, "fine\n", offender.Run("echo fine"))
}
