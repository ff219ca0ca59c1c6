package software_test

import (
	"context"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

// environment is all that a script has, on both sides.
var environment = []string{
	"PATH=/usr/bin:/bin", "HOME=/nonexistent", "LANG=C.UTF-8", "TZ=UTC", "TERM=xterm-256color", "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_AUTHOR_DATE=@1700000000 +0000",
	"GIT_COMMITTER_NAME=C", "GIT_COMMITTER_EMAIL=c@example.com", "GIT_COMMITTER_DATE=@1700000000 +0000",
}

// commandFor undoes whatever the test inherited. The closing exit keeps Bash
// from replacing itself with the last command, which its versions decide differently.
func commandFor(script string) []string {
	argv := append([]string{"env", "--default-signal", "--ignore-environment"}, environment...)
	return append(argv, "bash", "-c", "umask 022\n"+script+"\nexit")
}

// TestMain keeps whatever descriptors the test inherited from the scripts.
func TestMain(m *testing.M) {
	for fd := 3; fd < 1024; fd++ {
		syscall.CloseOnExec(fd)
	}
	os.Exit(m.Run())
}

// hostFolder returns an empty folder that onLinux's user may work in.
func hostFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("", "dormouse")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	if user := hostUser(); user != nil {
		require.NoError(t, os.Chown(dir, int(user.Uid), int(user.Gid)))
	}
	return dir
}

// hostUser is nobody in place of root, which ignores permissions.
func hostUser() *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: 65534, Gid: 65534}
}

func onLinux(t *testing.T, dir, script string) vmtest.Result {
	ctx, cancel := context.WithTimeout(t.Context(), vmtest.Patience)
	defer cancel()
	argv := commandFor(script)
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: hostUser()}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	require.True(t, cmd.ProcessState != nil && cmd.ProcessState.Exited(), "on Linux: %v", err)
	return vmtest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// requireSame runs a script in a VM twice: left alone, and put to sleep and woken at random moments.
func requireSame(t *testing.T, want vmtest.Result, script string, prepare func(*vmtest.VM)) {
	for _, manner := range []string{"undisturbed", "restless"} {
		v := vmtest.New(t)
		if prepare(v); manner == "restless" {
			v.Restless(uint64(crc32.ChecksumIEEE([]byte(script))))
		}
		got := v.Exec(&api.ExecRequest{Argv: commandFor(script)})
		assert.Equal(t, want.Stderr, got.Stderr, manner)
		assert.Equal(t, want.Stdout, got.Stdout, manner)
		assert.Equal(t, want.Code, got.Code, manner)
		if t.Failed() {
			t.FailNow()
		}
	}
}

func TestScriptsDoWhatTheyDoOnLinux(t *testing.T) {
	t.Parallel()
	eachScript(t, func(t *testing.T, want vmtest.Result, script string) {
		requireSame(t, want, script, func(*vmtest.VM) {})
	})
}

// eachScript hands check each script, and what it does on Linux.
func eachScript(t *testing.T, check func(t *testing.T, want vmtest.Result, script string)) {
	paths, err := filepath.Glob("testdata/scripts/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(t, err)
		for _, script := range archive.Files {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txt")+"/"+script.Name, func(t *testing.T) {
				t.Parallel()
				want := onLinux(t, hostFolder(t), string(script.Data))
				require.NotEmpty(t, want.Stdout+want.Stderr, "a script must show something")
				check(t, want, string(script.Data))
			})
		}
	}
}
