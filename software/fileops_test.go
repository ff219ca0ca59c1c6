package software_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

var fileSeeds = flag.Int("file-seeds", 40, "how many runs of random file operations to compare with Linux")

func TestRandomFileOperationsDoWhatTheyDoOnLinux(t *testing.T) {
	t.Parallel()
	// Each run has a folder of its own, with room above it for "a/..", and opens it up afterwards for removal.
	script := fmt.Sprintf(`for seed in $(seq %d); do
		echo "seed $seed"; mkdir -p $seed/in; (cd $seed/in && ../../fileops $seed 400); chmod -R u+rwx $seed
	done`, *fileSeeds)
	dir := hostFolder(t)
	compile(t, filepath.Join(dir, "fileops"), []string{"cc", "-O2"}, "testdata/fileops.c")
	want := strings.Split(onLinux(t, dir, script).Stdout, "\n")
	require.Len(t, want, *fileSeeds*401+1)

	v := vmtest.New(t)
	v.WriteFile("fileops", 0o755, buildForGuest(t, "testdata/fileops.c"))
	v.Restless(1)
	got := strings.Split(v.Exec(&api.ExecRequest{Argv: commandFor(script)}).Stdout, "\n")
	for i := range min(len(want), len(got)) {
		require.Equal(t, want[i], got[i], "in %s, after\n%s", want[i/401*401], strings.Join(want[max(i-25, 0):i], "\n"))
	}
	require.Len(t, got, len(want))
	v.Fork() // checks that the filesystem's counts add up
}
