package client_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

func native(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

const (
	makeTree = `mkdir -p tree/{empty,sealed,a/b/c}; cd tree
		printf '\xef\xbb\xbfline\r\n' > 'with space.txt'; : > nothing; echo x > $'latin\xe9'; echo y > 日本語; echo z > $'new\nline'
		seq 300000 > a/b/c/large; echo '#!/bin/sh' > run; chmod 751 run; echo s > sealed/secret; chmod 400 sealed/secret; chmod 555 sealed
		ln run a/twin; ln -s ../run a/link; ln -s /no/where dangling
		find . ! -type l -exec touch -d @1234567890.5 {} +`
	describeTree = `export LC_ALL=C; find . -type l -printf '%p -> %l\n' -o -type d -printf '%p %m %T@\n' -o -printf '%p %m %T@ %n\n' | sort
		find . -type f -print0 | sort -z | xargs -0 sha256sum`
)

func TestATreeGoesInAndComesBackTheSame(t *testing.T) {
	s, dir := serve(t), t.TempDir()
	t.Cleanup(func() { native(t, dir, "chmod -R u+w .") })
	native(t, dir, makeTree)
	want := native(t, dir+"/tree", describeTree)
	require.NoError(t, os.Mkdir(dir+"/back", 0o700))

	// The second round writes over the first.
	for range 2 {
		in, err := s.Upload(s.ctx, dir+"/tree", vm, ".", nil)
		require.NoError(t, err)
		assert.Equal(t, want, s.bash("cd tree; "+describeTree))
		out, err := s.Download(s.ctx, vm, "tree", dir+"/back", nil)
		require.NoError(t, err)
		assert.Equal(t, want, native(t, dir+"/back/tree", describeTree))
		assert.Equal(t, in, out)
	}
}

func TestCopiesLandWhereCpPutsThem(t *testing.T) {
	s := serve(t)
	const start = "mkdir -p src/sub there; echo 1 > src/sub/f; echo 2 > file; echo 3 > old; ln -s src link"
	const list = "find . ! -type l | LC_ALL=C sort; cat old"
	for _, c := range [][2]string{
		{"file", "new"}, {"file", "old"}, {"file", "there"}, {"file", "there/"}, {"src/sub/f", "."},
		{"src", "new"}, {"src", "there"}, {"src/", "there"}, {"src/.", "there"}, {"src/.", "new"}, {"link", "new"},
	} {
		reference, from, to := t.TempDir(), t.TempDir(), t.TempDir()
		want := native(t, reference, start+"; cp -RH "+c[0]+" "+c[1]+"; "+list)
		native(t, from, start)
		native(t, to, start)
		s.bash("rm -rf ./*; " + start)

		_, err := s.Download(s.ctx, vm, c[0], to+"/"+c[1], nil)
		require.NoError(t, err, c)
		assert.Equal(t, want, native(t, to, list), "out: %v", c)
		_, err = s.Upload(s.ctx, from+"/"+c[0], vm, c[1], nil)
		require.NoError(t, err, c)
		assert.Equal(t, want, s.bash(list), "in: %v", c)
	}
}

func TestLinksNeverLeadACopyOutside(t *testing.T) {
	s, dir := serve(t), t.TempDir()
	native(t, dir, "mkdir -p outside out/sibling; echo mine > outside/file")
	copyOut := func(script string) {
		s.bash("rm -rf tree; " + script)
		_, err := s.Download(s.ctx, vm, "tree", dir+"/out", nil)
		require.NoError(t, err)
	}
	// Each first copy leaves links where the second has files and folders.
	copyOut("mkdir tree; ln -s " + dir + "/outside tree/a; ln -s ../../outside/file tree/b; ln -s ../sibling tree/c; mkfifo tree/pipe")
	copyOut("mkdir -p tree/{a,c}; echo theirs | tee tree/{a/file,b,c/file}; chmod 4755 tree/b")
	assert.Equal(t, "theirs\ntheirs\n755\n", native(t, dir, "cat out/tree/{a/file,b}; stat -c %a out/tree/b"))
	native(t, dir, "rm -r out/tree; ln -s ../outside out/tree")
	copyOut("mkdir tree; echo theirs > tree/file")

	assert.Equal(t, "mine\n", native(t, dir, "cat outside/*; ls out/sibling"))
}

func TestAFailedCopyKeepsWhatWasThere(t *testing.T) {
	s, dir := serve(t), t.TempDir()
	s.bash("echo old > file; mkdir folder")
	err := s.Put(s.ctx, vm, "file", io.MultiReader(bytes.NewReader(vmtest.Noise(3<<20)), iotest.ErrReader(io.ErrUnexpectedEOF)))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, "old\n", s.bash("cat file"))

	native(t, dir, "echo mine > mine; mkfifo pipe")
	_, err = s.Download(s.ctx, vm, "folder", dir+"/mine", nil)
	require.ErrorContains(t, err, "a folder cannot replace a file")
	_, err = s.Download(s.ctx, vm, "file", dir+"/pipe", nil)
	require.ErrorContains(t, err, "only a file or a link can be replaced")
	_, err = s.Download(s.ctx, vm, "missing", dir+"/mine", nil)
	assert.Equal(t, codes.NotFound, status.Code(err))
	assert.Equal(t, "mine\npipe\nmine\n", native(t, dir, "ls -A; cat mine"))

	done, err := s.Upload(s.ctx, dir, vm, "copy", nil)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(dir, "pipe")}, done.Skipped)
}

func TestAnExportComesBackAsAnotherVM(t *testing.T) {
	s := serve(t)
	data := vmtest.Noise(3 << 20)
	require.NoError(t, s.Put(s.ctx, vm, "data", bytes.NewReader(data)))
	var export, back bytes.Buffer
	require.NoError(t, s.Export(s.ctx, vm, &export))

	for _, damaged := range []io.Reader{strings.NewReader(""), bytes.NewReader(export.Bytes()[:export.Len()-1])} {
		_, err := s.Import(s.ctx, "copy", damaged)
		assert.Equal(t, codes.InvalidArgument, status.Code(err), err)
	}
	_, err := s.GetVM(s.ctx, &api.GetVMRequest{Vm: "copy"})
	require.Equal(t, codes.NotFound, status.Code(err))

	_, err = s.Import(s.ctx, "copy", &export)
	require.NoError(t, err)
	require.NoError(t, s.Get(s.ctx, "copy", "data", &back))
	assert.True(t, bytes.Equal(data, back.Bytes()))
}
