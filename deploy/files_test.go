package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheGuestLayerHasAllThatItsBuildImports(t *testing.T) {
	dockerfile, err := os.ReadFile("Dockerfile")
	require.NoError(t, err)
	layer, _, found := strings.Cut(string(dockerfile), "RUN make guests")
	require.True(t, found)
	imports, err := exec.Command("go", "list", "-deps", "dormouse/software/build").Output()
	require.NoError(t, err)
	for path := range strings.FieldsSeq(string(imports)) {
		if dir, ours := strings.CutPrefix(path, "dormouse/"); ours && !strings.HasPrefix(dir, "software/") {
			require.Contains(t, layer, "\nCOPY "+dir+" "+dir+"\n")
		}
	}
}

func TestThePasswordIsGeneratedOnce(t *testing.T) {
	generate := func(dir string) string {
		out, err := exec.Command("./make-password", dir).CombinedOutput()
		require.NoError(t, err, "%s", out)
		password, err := os.ReadFile(filepath.Join(dir, "password"))
		require.NoError(t, err)
		pgpass, err := os.ReadFile(filepath.Join(dir, "pgpass"))
		require.NoError(t, err)
		require.Equal(t, "*:*:*:dormouse:"+string(password)+"\n", string(pgpass))
		return string(password)
	}
	dir := t.TempDir()
	first := generate(dir)
	require.Regexp(t, `^[0-9a-f]{48}$`, first)
	require.Equal(t, first, generate(dir))
	require.NotEqual(t, first, generate(t.TempDir()))
}
