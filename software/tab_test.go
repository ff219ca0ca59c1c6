package software_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/browserwasm/tabtest"
	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

func TestScriptsDoTheSameInATab(t *testing.T) {
	t.Parallel()
	tab, err := tabtest.Start()
	require.NoError(t, err)
	t.Cleanup(tab.Close)
	run := func(t *testing.T, script string) vmtest.Result {
		ctx, cancel := context.WithTimeout(t.Context(), 3*vmtest.Patience)
		defer cancel()
		created, err := tab.CreateVM(ctx, &api.CreateVMRequest{})
		require.NoError(t, err)
		done, err := tab.Exec(ctx, &api.ExecRequest{Vm: created.Id, Argv: commandFor(script)})
		require.NoError(t, err)
		_, err = tab.DeleteVM(ctx, &api.DeleteVMRequest{Vm: created.Id})
		require.NoError(t, err)
		return vmtest.Result{Stdout: string(done.Stdout), Stderr: string(done.Stderr), Code: int(done.Exit.Code)}
	}
	eachScript(t, func(t *testing.T, want vmtest.Result, script string) { assert.Equal(t, want, run(t, script)) })
}
