package software_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/browserwasm/tabtest"
	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

// openTab returns a way to run a script, each time in a new VM of one browser tab.
func openTab(t *testing.T) func(t *testing.T, script string, stdin []byte) vmtest.Result {
	tab, err := tabtest.Start()
	require.NoError(t, err)
	t.Cleanup(tab.Close)
	return func(t *testing.T, script string, stdin []byte) vmtest.Result {
		ctx, cancel := context.WithTimeout(t.Context(), 3*vmtest.Patience)
		defer cancel()
		created, err := tab.CreateVM(ctx, &api.CreateVMRequest{})
		require.NoError(t, err)
		done, err := tab.Exec(ctx, &api.ExecRequest{Vm: created.Id, Argv: commandFor(script), Stdin: stdin})
		require.NoError(t, err)
		_, err = tab.DeleteVM(ctx, &api.DeleteVMRequest{Vm: created.Id})
		require.NoError(t, err)
		return vmtest.Result{Stdout: string(done.Stdout), Stderr: string(done.Stderr), Code: int(done.Exit.Code)}
	}
}

func TestScriptsDoTheSameInATab(t *testing.T) {
	t.Parallel()
	run := openTab(t)
	eachScript(t, func(t *testing.T, want vmtest.Result, script string) { assert.Equal(t, want, run(t, script, nil)) })
}

func TestGoProgramForWASIRunsInATab(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer // the program itself is more than a call's stdin may hold
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(buildGoForWASI(t))
	require.NoError(t, errors.Join(err, packer.Close()))
	assert.Equal(t, vmtest.Result{Stdout: "hi\nb ----------\né\né\n", Stderr: "open missing: No such file or directory\n", Code: 3},
		openTab(t)(t, `gunzip >/tmp/tool; chmod +x /tmp/tool; PATH+=:/tmp
			GREETING=$'hi\n' tool world
			echo é | tool twice >a; tool move a b; tool list .; cat b
			tool move missing x`, packed.Bytes()))
}
