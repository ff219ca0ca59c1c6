package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c *cli) awaitNoProcesses() {
	c.t.Helper()
	for c.inspect("dev").Usage["processes"] != "0" {
		time.Sleep(5 * time.Millisecond)
	}
}

// awaitShell waits until the list of shells has some text.
func (c *cli) awaitShell(text string) {
	c.t.Helper()
	for !strings.Contains(c.ok("shells", "dev"), text) {
		time.Sleep(5 * time.Millisecond)
	}
}

func TestExecPassesStreamsAndExitCodesThrough(t *testing.T) {
	c := serve(t)
	assert.Equal(t, result{3, "out\n", "err\n"}, c.run("exec", "dev", "--", "bash", "-c", "echo out; echo err >&2; exit 3"))
	assert.Equal(t, result{code: 137}, c.run("exec", "dev", "--", "bash", "-c", "kill -9 $$"))
	assert.Equal(t, "--help  $HOME *\n", c.ok("exec", "dev", "echo", "--help", "", "$HOME", "*"))
	assert.Equal(t, "/tmp a=b,c passed\n/opt\nonce\n", c.script(`
		head -c 20000000 /dev/urandom > data
		dormouse exec dev -- cat < data | cmp - data
		MINE=passed dormouse exec --env K=a=b,c dev --cwd /tmp -e MINE -- bash -c 'echo $PWD $K $MINE'
		DORMOUSE_CWD=/opt dormouse exec dev pwd
		for i in 1 2; do dormouse exec --request-id same dev -- bash -c 'echo once >> log'; done
		dormouse exec dev cat log`))

	late := c.run("exec", "--timeout", "100ms", "dev", "--", "sleep", "1000")
	assert.Equal(t, 124, late.code)
	assert.Contains(t, late.stderr, "timeout of 100ms")

	assert.Equal(t, "y\n141\n", c.script("dormouse exec dev -- yes | head -n 1 || echo $?"))
	c.awaitNoProcesses()
}

func TestExecPassesSignalsThrough(t *testing.T) {
	c := serve(t)
	cmd := c.Command(c.ctx, "exec", "dev", "--", "bash", "-c",
		"trap 'echo usr1' USR1; trap 'exit 9' TERM; echo ready; while :; do sleep 0.01; done")
	output := start(t, cmd)
	output.until("ready")
	require.NoError(t, cmd.Process.Signal(syscall.SIGUSR1))
	output.until("usr1")
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, 9, exitCode(cmd))

	// With nobody to pass it to, it does not wait out its patience.
	cmd = c.Command(c.ctx, "exec", "--patience", "1h", "dev", "--", "bash", "-c", "echo ready; sleep 1000")
	output = start(t, cmd)
	output.until("ready")
	c.Kill()
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	output.until("may still be running")
	assert.Equal(t, 125, exitCode(cmd))
}

func TestControlCEndsTheWholeTree(t *testing.T) {
	c := serve(t)
	// Bash can lose a SIGINT that comes just as a child exits, so the child that says "ready" stays.
	// With sync, the programs are stored beforehand, and not within the grace that Ctrl-C gives.
	const children = "set -m; (sleep 1000 >/dev/null 2>&1 &); set +m; echo ready >file; sync file; tail -f file"
	for trap, code := range map[string]int{"": 130, "trap 'exit 7' INT;": 7, "trap '' INT;": 130} {
		cmd := c.Command(c.ctx, "exec", "dev", "--", "bash", "-c", trap+children)
		start(t, cmd).until("ready")
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		assert.Equal(t, code, exitCode(cmd), trap)
		c.awaitNoProcesses()
	}
}

// A window is the CLI on a real terminal.
type window struct {
	*transcript
	cmd *exec.Cmd
	tty *os.File
}

func (c *cli) window(cols uint16, args ...string) window {
	return openWindow(c.t, cols, c.Command(c.ctx, args...))
}

func openWindow(t *testing.T, cols uint16, cmd *exec.Cmd) window {
	w := window{transcript: &transcript{t: t}, cmd: cmd}
	var err error
	w.tty, err = pty.StartWithSize(w.cmd, &pty.Winsize{Cols: cols, Rows: 30})
	require.NoError(t, err)
	t.Cleanup(func() { _, _, _ = w.cmd.Process.Kill(), w.cmd.Wait(), w.tty.Close() })
	go func() { _, _ = io.Copy(w.transcript, w.tty) }()
	return w
}

func (w window) press(keys string) {
	_, err := w.tty.WriteString(keys)
	require.NoError(w.t, err)
}

func TestExecRunsAsABackgroundJob(t *testing.T) {
	c := serve(t)
	job := c.Command(c.ctx, "exec", "dev", "bash", "-c", "cat; echo finished")
	shell := exec.CommandContext(c.ctx, "bash", append([]string{"-c", `set -m; "$@" & wait $!; echo "status $?"`, "-"}, job.Args...)...)
	shell.Env = job.Env
	w := openWindow(t, 80, shell)
	assert.Contains(t, w.until("status "), "finished")
}

func TestExecGivesAPipeOnlyWhenThereIsInput(t *testing.T) {
	c := serve(t)
	assert.Equal(t, "/dev/null\nhay:needle\nneedle too\n", c.script(`
		dormouse exec dev -- bash -c 'echo needle > hay; readlink /proc/self/fd/0' < /dev/null
		dormouse exec dev -- rg needle < /dev/null
		echo needle too | dormouse exec dev -- rg needle`))
	c.window(80, "exec", "dev", "rg", "needle").until("hay:needle")

	w := c.window(80, "exec", "-i", "dev", "tr", "a-z", "A-Z")
	w.press("typed\r\x04")
	w.until("TYPED")
	assert.Zero(t, exitCode(w.cmd))

	// A command with no input is still a stream after a restart.
	cmd := c.Command(c.ctx, "exec", "dev", "--", "bash", "-c", "echo before; until [ -e go ]; do sleep 0.01; done; echo after; sleep 1000")
	output := start(t, cmd)
	output.until("before")
	require.NoError(t, c.Restart(c.ctx))
	c.ok("exec", "dev", "touch", "go")
	output.until("after")
}

func TestNoticesShowOverAFullScreenProgram(t *testing.T) {
	c := serve(t)
	c.ok("exec", "dev", "bash", "-c", "echo first-line > file")
	w := c.window(80, "shell", "dev", "--", "vim", "file")
	w.until("first-line")
	require.NoError(t, c.Stop())
	w.until("\x1b[7m[dormouse: connection lost; reconnecting]\x1b8")
	require.NoError(t, c.Restart(c.ctx))
	w.until("first-line")
	c.awaitShell("80x30")

	// The crash has to come before the VM's next commit, which on a slow machine it may not.
	for told := false; !told; {
		w.press("\x1bSunsaved\x1b\x0c")
		w.until("unsaved")
		c.Kill()
		require.NoError(t, c.Restart(c.ctx))
		told = w.shows("\x1b[7m[dormouse: the server crashed", 5*time.Second)
	}
}

func TestShellDetachesAndComesBack(t *testing.T) {
	c := serve(t)
	w := c.window(100, "shell", "dev", "--env", "X=42")
	w.until("$ ")
	w.press("stty size; printf '\\e[6n'; sleep 1000\r")
	w.until("30 100\r\n")
	w.until("\x1b[6n")
	c.awaitShell("sleep") // a Ctrl-C that comes just before Bash forks would never reach it
	w.press("\x03")
	w.until("$ ")
	w.press("\x1d")
	w.until("to return: dormouse shell dev ")
	id := w.until("]")
	require.Zero(t, exitCode(w.cmd))
	assert.Regexp(t, "^"+id+` +running +100x30 +bash`, c.ok("shells", "dev"))

	viewer := c.window(40, "shell", "--read-only", "dev", id)
	viewer.until("30 100\r\n")
	viewer.press("exit\r")

	w = c.window(90, "shell", "dev", id)
	w.until("30 100\r\n")
	assert.NotContains(t, w.until("$ "), "\x1b[6n", "a replayed question would be answered")
	require.NoError(t, pty.Setsize(w.tty, &pty.Winsize{Cols: 70, Rows: 20}))
	w.press("until [[ $(stty size) = '20 70' ]]; do :; done; echo sized-$X\r")
	w.until("sized-42")

	require.NoError(t, c.Restart(c.ctx))
	w.until("reconnecting")
	w.press("exit $X\r")
	assert.Equal(t, 42, exitCode(w.cmd))
	assert.Equal(t, 42, exitCode(viewer.cmd))
}

func TestEndingTheClientOnlyDetaches(t *testing.T) {
	c := serve(t)
	w := c.window(80, "shell", "dev")
	w.until("$ ")
	require.NoError(t, w.cmd.Process.Signal(syscall.SIGHUP))
	require.Zero(t, exitCode(w.cmd))
	id := strings.Fields(c.ok("shells", "dev"))[0]

	assert.Regexp(t, `^http://\S+/actor.html#share=\S+\n$`, c.ok("share", "dev", id, "--expires", "7d"))
	assert.Equal(t, id+"\tbash\n:4\n", c.ok("__complete", "close", "dev", ""))
	share := strings.Fields(c.ok("shares", "dev"))
	assert.Equal(t, []string{id, "read-only"}, share[1:3])
	c.ok("unshare", share[0])
	assert.Empty(t, c.ok("shares", "dev"))

	assert.Contains(t, c.script(`printf 'echo $((6*7)); exit\n' | dormouse shell dev `+id), "42\r\n")
	c.ok("close", "dev", id)
	assert.Empty(t, c.ok("shells", "dev"))
}

func TestExportsStayOffTerminals(t *testing.T) {
	c := serve(t)
	c.window(80, "export", "dev").until("redirect it to a file")
	c.window(80, "import", "new").until("redirect it from its file")
}
