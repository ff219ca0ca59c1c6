package client

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
)

// No honest server sends these.
func TestADestinationRefusesEntriesThatLeaveIt(t *testing.T) {
	for _, bad := range []*api.FileInfo{
		{Path: "../secret"},
		{Path: "/secret"},
		{Path: ""},
		{Path: "up/secret"},
		{Path: "unannounced/file"},
		{Path: "twin", Kind: api.FileKind_FILE_KIND_HARD_LINK, Target: "../secret"},
		{Path: "twin", Kind: api.FileKind_FILE_KIND_HARD_LINK, Target: "up/secret"},
		{Path: "twin", Kind: api.FileKind_FILE_KIND_HARD_LINK, Target: "up"},
		{Path: ".", Kind: api.FileKind_FILE_KIND_SYMLINK, Target: ".."},
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "secret"), []byte("mine"), 0o600))
		d, err := newDestination(dir, "tree")
		require.NoError(t, err)
		require.NoError(t, d.write(&api.ReadFileResponse{File: &api.FileInfo{Path: ".", Kind: api.FileKind_FILE_KIND_DIRECTORY}}))
		require.NoError(t, d.write(&api.ReadFileResponse{File: &api.FileInfo{Path: "up", Kind: api.FileKind_FILE_KIND_SYMLINK, Target: ".."}}))
		assert.Error(t, d.write(&api.ReadFileResponse{File: bad}), bad)
		assert.Error(t, d.write(&api.ReadFileResponse{Data: []byte("theirs")}), bad)
		d.close()
		secret, err := os.ReadFile(filepath.Join(dir, "secret"))
		require.NoError(t, err)
		assert.Equal(t, "mine", string(secret))
	}
}

func TestALinkTakesTheFilesPlaceInOneStep(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	require.NoError(t, os.WriteFile(file, []byte("mine"), 0o600))
	d, err := newDestination(dir, "file")
	require.NoError(t, err)
	defer d.close()
	require.NoError(t, d.enter("."))

	// As on a filesystem that has no links: the name is found taken before the link is found impossible.
	require.ErrorIs(t, d.replace("file", func(name string) error {
		if _, err := d.parent.Lstat(name); err == nil {
			return os.ErrExist
		}
		return os.ErrPermission
	}), os.ErrPermission)
	require.FileExists(t, file)

	require.NoError(t, d.write(&api.ReadFileResponse{File: &api.FileInfo{Path: ".", Kind: api.FileKind_FILE_KIND_SYMLINK, Target: "there"}}))
	target, err := os.Readlink(file)
	require.NoError(t, err)
	assert.Equal(t, "there", target)
}

func TestAFileThatIsCutShortReplacesNothing(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "old"), []byte("mine"), 0o600))
	for _, name := range []string{"old", "new"} {
		d, err := newDestination(dir, name)
		require.NoError(t, err)
		require.NoError(t, d.write(&api.ReadFileResponse{File: &api.FileInfo{Path: "."}, Data: []byte("half")}))
		d.close()
	}
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.Equal(t, []string{filepath.Join(dir, "old")}, left)
	old, err := os.ReadFile(left[0])
	require.NoError(t, err)
	assert.Equal(t, "mine", string(old))
}
