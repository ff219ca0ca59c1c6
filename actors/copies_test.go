package actors_test

import (
	"bytes"
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"dormouse/actors"
	"dormouse/actors/actorstest"
	"dormouse/proto/api"
	"dormouse/vm/blob"
)

func (n *lone) export(ref string) []byte {
	var file bytes.Buffer
	require.NoError(n.t, n.ExportVM(n.ctx, ref, &file))
	return file.Bytes()
}

func TestForksAndImportsCarryProcessesAndThenDiverge(t *testing.T) {
	n, elsewhere := start(t, actors.Config{}), start(t, actors.Config{})
	_, err := n.CreateVM(n.ctx, &api.CreateVMRequest{Name: "vm", AllowedHosts: []string{"a.test"}, Limits: &api.Limits{Shells: 2}})
	require.NoError(t, err)
	shell := n.open("vm")
	n.write("vm", shell, "x=$((6*7)); echo set $x | tee file\n")
	n.watch("vm", shell).shows(t, "set 42")
	n.run("vm", "until [ -s file ]; do :; done")

	_, err = n.ForkVM(n.ctx, &api.ForkVMRequest{Vm: "vm", Name: "copy"})
	require.NoError(t, err)
	imported, err := elsewhere.ImportVM(n.ctx, "copy", bytes.NewReader(n.export("vm")))
	require.NoError(t, err)
	require.Empty(t, imported.GetAllowedHosts())
	require.EqualValues(t, 64, imported.GetLimits().GetShells())
	n.run("vm", "rm file")
	n.delete("vm")

	for _, node := range []*lone{n, elsewhere} {
		node.write("copy", shell, "echo $x and $(cat file)\n")
		node.watch("copy", shell).shows(t, "42 and set 42")
	}
}

func TestAVMThatNeverChangedCanBeCopied(t *testing.T) {
	n := start(t, actors.Config{})
	n.create("vm")
	n.restart()
	_, err := n.ForkVM(n.ctx, &api.ForkVMRequest{Vm: "vm", Name: "fork"})
	require.NoError(t, err)
	_, err = n.ImportVM(n.ctx, "imported", bytes.NewReader(n.export("fork")))
	require.NoError(t, err)
	require.Equal(t, "/workspace\n", n.run("imported", "pwd"))
}

func TestBadImportsLeaveNothing(t *testing.T) {
	n := start(t, actors.Config{})
	n.create("vm")
	n.run("vm", "head -c 300000 /dev/urandom >file")
	good := n.export("vm")
	flipped := func(at int) io.Reader {
		file := slices.Clone(good)
		file[at] ^= 2
		return bytes.NewReader(file)
	}
	var foreign bytes.Buffer
	var blobs blob.Memory
	root := blob.New(nil, []byte("a sound file, but not of a VM"))
	require.NoError(t, blobs.Put(root))
	require.NoError(t, blob.Export(n.ctx, &foreign, &blobs, root.Hash))

	for cause, file := range map[string]io.Reader{
		"not a Dormouse export": bytes.NewReader([]byte("#!/bin/sh\necho not one\n")),
		"truncated":             bytes.NewReader(good[:len(good)-1]),
		"damaged":               flipped(len(good) / 2),
		"format version 3":      flipped(len("dormouse\x00vm\n")),
		"past its end":          bytes.NewReader(slices.Concat(good, good)),
		"":                      &foreign,
	} {
		_, err := n.ImportVM(n.ctx, "imported", file)
		actorstest.RequireStatus(t, err, codes.InvalidArgument, cause)
	}
	_, err := n.ImportVM(n.ctx, "imported", io.MultiReader(bytes.NewReader(good[:1000]), iotest.ErrReader(io.ErrClosedPipe)))
	require.ErrorContains(t, err, io.ErrClosedPipe.Error())
	_, err = n.ImportVM(n.ctx, "VM", iotest.ErrReader(io.ErrClosedPipe))
	actorstest.RequireStatus(t, err, codes.AlreadyExists, `"VM"`)
	_, err = start(t, actors.Config{Limits: &api.Limits{FileBytes: 200000}}).ImportVM(n.ctx, "", bytes.NewReader(good))
	actorstest.RequireStatus(t, err, codes.ResourceExhausted, "file_bytes")

	all, err := n.ListVMs(n.ctx, &api.ListVMsRequest{})
	require.NoError(t, err)
	require.Len(t, all.GetVms(), 1)
}

func TestCorruptBlobsAreRefusedByName(t *testing.T) {
	n := start(t, actors.Config{})
	for _, name := range []string{"file", "root"} {
		n.create(name)
	}
	n.run("file", "head -c 1000000 /dev/urandom >large; echo fine >small")
	n.run("root", "echo fine >small")
	n.restart(func() {
		packs, err := filepath.Glob(filepath.Join(n.config.DataDir, "packs", "*"))
		require.NoError(t, err)
		for _, pack := range packs {
			require.NoError(t, os.Truncate(pack, 100))
		}
		db, err := sql.Open("sqlite", filepath.Join(n.config.DataDir, "store.db"))
		require.NoError(t, err)
		_, err = db.Exec(`UPDATE blobs SET data = x'000042' WHERE hash = (SELECT root FROM vms WHERE name = 'root')`)
		require.NoError(t, err)
		require.NoError(t, db.Close())
	})

	require.Equal(t, "cat: large: Input/output error\nfine\n", n.run("file", "cat large 2>&1 >/dev/null; cat small"))
	actorstest.RequireStatus(t, n.ExportVM(n.ctx, "file", io.Discard), codes.DataLoss, "corrupt blob")
	_, err := n.Exec(n.ctx, actorstest.Bash("root", "true"))
	actorstest.RequireStatus(t, err, codes.DataLoss, "corrupt blob")
	n.delete("root")
}
