//go:build conformance

package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/vm/vmtest"
)

// skipped is the exit code of a test that does not apply here, as in Automake.
const skipped = 77

func host(t *testing.T, argv ...string) string {
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	require.NoError(t, err, argv)
	return string(out)
}

// differences returns the tests that docs/conformance.md expects to fail.
func differences(t *testing.T) map[string]bool {
	page, err := os.ReadFile("../../docs/conformance.md")
	require.NoError(t, err)
	names := map[string]bool{}
	for _, match := range regexp.MustCompile("`([a-z]+/[^` ]+)`").FindAllSubmatch(page, -1) {
		names[string(match[1])] = true
	}
	return names
}

// pack returns an archive of suite.sh, and a package's tests with the programs that they need.
func pack(t *testing.T, name string) []byte {
	paths := strings.Split(host(t, "go", "run", "../build", "-paths", name), "\n")
	cc := strings.TrimSpace(host(t, "go", "run", "../build", "-cc"))
	dir := t.TempDir()
	host(t, "tar", "-xf", paths[0], "-C", dir, "--strip-components=1")
	host(t, "cp", "-r", filepath.Join(paths[1], "host", "check"), "suite.sh", dir)
	helpers, err := filepath.Glob(filepath.Join(dir, "check", "*"))
	require.NoError(t, err)
	for _, path := range helpers {
		if filepath.Ext(path) != ".h" {
			host(t, cc, "-Wl,"+path, "-o", path)
		}
	}
	return []byte(host(t, "bash", "-c", `cd "$0" && tar -c --exclude=./{lib,doc,po,m4,gnulib-tests,configure,Makefile.in,'ChangeLog*'} .`, dir))
}

func boot(t *testing.T, archive []byte) *vmtest.VM {
	v := vmtest.New(t)
	v.WriteFile("/tmp/suite.tar", 0o644, archive)
	v.Run("tar -xf /tmp/suite.tar && rm /tmp/suite.tar")
	return v
}

func TestSuites(t *testing.T) {
	expected := differences(t)
	for _, name := range []string{"bash", "coreutils", "grep", "sed"} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			counts := map[string]int{}
			t.Cleanup(func() {
				fmt.Printf("%s: %d pass, %d differ, %d skip themselves\n", name, counts["pass"], counts["differ"], counts["skip"])
			})
			archive := pack(t, name)
			for test := range strings.FieldsSeq(boot(t, archive).Run("bash suite.sh list " + name)) {
				t.Run(test, func(t *testing.T) {
					t.Parallel()
					// Some tests need a terminal, but none types on it.
					v := boot(t, archive)
					code := v.Open("bash", "-c", `timeout --foreground -k 5 150 bash suite.sh run "$@" >/tmp/log 2>&1`, "-", name, test).Wait().Code
					outcome := "differ"
					switch code {
					case 0:
						outcome = "pass"
					case skipped:
						outcome = "skip"
					}
					mu.Lock()
					counts[outcome]++
					mu.Unlock()
					t.Logf("%s, exit code %d\n%s", outcome, code, v.Try("tail -c 100000 /tmp/log").Stdout)
					assert.Equal(t, expected[name+"/"+test], outcome == "differ", "docs/conformance.md must list just the tests that differ")
				})
			}
		})
	}
}
