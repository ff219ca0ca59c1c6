package software_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/vm/vmtest"
)

const leaveFullScreen = "\x1b[?1049l"

func TestVimWritesAScriptThatGitCommitsWithNoWarning(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	shell := v.Open()
	shell.Type("vi hello.sh\r")
	shell.Expect("[New]")
	shell.Type("i#!/bin/sh\recho café\x1b")
	shell.Expect("\x1b[38;5;") // syntax, in 256 colours
	v.Restart()
	shell.Type(":help :wq\r")
	shell.Expect("editing.txt")
	shell.Type(":q\r:wq\r")
	shell.Expect(leaveFullScreen)
	shell.Expect("$ ") // its swap file goes last
	assert.Regexp(t, `^café\nInitialized empty Git repository in /workspace/.git/\n[0-9a-f]{40}\n$`,
		v.Run("chmod +x hello.sh; ./hello.sh; git init; git add .; git commit -qm one; git rev-parse HEAD"))
}

func TestVimDoesNotWaitForAKeyWhenItIsHeldUp(t *testing.T) {
	t.Parallel()
	shell := vmtest.New(t).Open("bash", "-c", `
		(while kill -STOP $$; do sleep 0.002; kill -CONT $$; sleep 0.001; done) &
		exec vim --clean -c 'for i in range(100000) | call getchar(0) | endfor | quit'`)
	assert.Zero(t, shell.Wait().Code)
}

func TestVimRunsCommandsAndCanBeSuspended(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	shell := v.Open()
	shell.Type("vim f\r")
	shell.Expect("[New]")
	shell.Type(":r !seq 3\r:%!tac\r\x1a")
	shell.Expect("Stopped")
	shell.Type("fg\r")
	shell.Expect("\x1b[?1049h")
	shell.Type(":wq\r")
	shell.Expect(leaveFullScreen)
	assert.Equal(t, "3\n2\n1\n\n", v.Run("cat f"))
}

func TestGitRebasesInVimAndPagesInLess(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Run("git init -q; for n in {1..30}; do echo $n >$n; git add $n; git commit -qm change-$n; done")
	shell := v.Open()
	shell.Type("git rebase -i HEAD~3\r")
	shell.Expect("change-30")
	shell.Type("ddp:3s/pick/fixup\r:wq\r")
	shell.Expect("Successfully rebased")
	assert.Equal(t, "change-28\nchange-29\nchange-27\n", v.Run("git log -3 --format=%s"))

	shell.Type("git log\r")
	assert.NotContains(t, shell.Expect(":\x1b[K"), "change-2\x1b")
	shell.Type("G")
	shell.Expect("(END)")
	shell.Type("q")
	shell.Expect("$ ")
}

func TestRepositoryCopiedOutPassesTheHostsFsck(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	head := v.Run(`git init -q; for n in {1..6}; do seq ${n}000 >f; git add f; git commit -qm $n; [ $n != 4 ] || git gc -q; done
		git rev-parse HEAD`)
	dir := hostFolder(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "copy.tgz"), []byte(v.Run("tar -czf - .git f")), 0o644))
	assert.Equal(t, vmtest.Result{Stdout: head},
		onLinux(t, dir, "tar -xf copy.tgz && rm copy.tgz && git fsck --strict --full && git status --short && git rev-parse HEAD"))
}

func TestBashKnowsItsTerminal(t *testing.T) {
	t.Parallel()
	shell := vmtest.New(t).Open()
	line := strings.Repeat("a", 200)
	shell.Type("#" + line + "\x0c")
	// With no terminfo, readline would scroll the line sideways, and could not clear the screen.
	assert.NotContains(t, shell.Expect("\x1b[H\x1b[2J"), "<")
}

func TestWhatIsRemovedKeepsItsPlaceThroughASleep(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	shell := v.Open()
	shell.Type("exec 5>gone; rm gone; mkdir here beside; cd here; rmdir ../here; echo removed $?\r")
	shell.Expect("removed 0")
	v.Restart()
	shell.Type("readlink /proc/self/{fd/5,cwd}; ls ..\r")
	shell.Expect("/workspace/gone (deleted)\r\n/workspace/here (deleted)\r\nbeside\r\n")
}
