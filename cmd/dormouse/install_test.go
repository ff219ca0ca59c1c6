package main

import (
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/cmd/launch"
)

var clone = flag.Bool("clone", false, "install from a fresh clone of HEAD, which builds everything again")

const nobody = 65534

func TestWhatIsInstalledStandsAlone(t *testing.T) {
	// Another user must be able to get here, and t.TempDir keeps them out.
	dir, err := os.MkdirTemp("", "dormouse install ")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))

	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	targets := []string{"dist", "install", "DIST=" + dir, "PREFIX=" + dir + "/prefix", "VERSION=test"}
	if *clone {
		ok(t, exec.Command("git", "clone", "--quiet", "file://"+checkout, dir+"/clone"))
		ok(t, exec.Command("make", append(targets, "-C", dir+"/clone")...))
		require.NoError(t, os.RemoveAll(dir+"/clone"))
	} else {
		binary, err := launch.Binary()
		require.NoError(t, err)
		ok(t, exec.Command("make", append(targets, "-C", checkout, "--old-file", "build", "BINARY="+binary)...))
	}

	unpack := exec.Command("bash", "-ec", `mkdir unpacked; tar -C unpacked --strip-components 1 -xzf dormouse-test-*.tar.gz
		cmp unpacked/dormouse prefix/bin/dormouse
		diff -r unpacked/licences prefix/share/doc/dormouse/licences
		cd unpacked/licences; find . -type f`)
	unpack.Dir = dir
	licences := ok(t, unpack)
	for _, part := range []string{"./server/go/", "tetratelabs/wazero@", "./pages.md", "./guests/packages.txt", "bash"} {
		assert.Contains(t, licences, part)
	}

	home := filepath.Join(dir, "home")
	require.NoError(t, os.Mkdir(home, 0o700))
	user := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(testContext(t), dir+"/unpacked/dormouse", args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = home, []string{"HOME=" + home, "PATH=/nowhere"}, &syscall.SysProcAttr{}
		if os.Getuid() == 0 {
			require.NoError(t, os.Chown(home, nobody, nobody))
			cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		}
		return cmd
	}
	output := start(t, user("serve", "--listen", "127.0.0.1:0"))
	output.until("  http://")
	site := "http://" + output.until("#token=")
	script := regexp.MustCompile(`assets/[^"]+\.js`).FindString(get(t, site+"actor.html"))
	require.NotEmpty(t, script)
	assert.NotEmpty(t, get(t, site+script))

	ok(t, user("create", "dev"))
	w := openWindow(t, 80, user("shell", "dev"))
	w.until("$ ")
	w.press("echo $((6*7)); exit\r")
	w.until("42\r\n")
	assert.Zero(t, exitCode(w.cmd))
}

func get(t *testing.T, url string) string {
	answer, err := http.Get(url)
	require.NoError(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, answer.StatusCode, url)
	return string(body)
}
