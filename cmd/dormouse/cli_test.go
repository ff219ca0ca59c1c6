package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/cmd/launch"
)

// deadline is generous: no test waits for it unless it is failing.
const deadline = 3 * time.Minute

// A cli runs the real binary against a real server, which has a VM named dev.
type cli struct {
	*launch.Server
	t   *testing.T
	ctx context.Context
}

func testContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	t.Cleanup(cancel)
	return ctx
}

func serve(t *testing.T, flags ...string) *cli {
	c := &cli{t: t, ctx: testContext(t)}
	var err error
	c.Server, err = launch.Start(c.ctx, launch.Options{Data: t.TempDir(), Args: flags})
	require.NoError(t, err)
	t.Cleanup(c.Kill)
	require.Equal(t, "dev\n", c.ok("create", "dev"))
	return c
}

// alone is a run of the binary that knows of no server.
func alone(t *testing.T, env []string, args ...string) *exec.Cmd {
	binary, err := launch.Binary()
	require.NoError(t, err)
	cmd := exec.CommandContext(testContext(t), binary, args...)
	cmd.Env = append(append(launch.Environment(), "XDG_DATA_HOME="+t.TempDir()), env...)
	return cmd
}

type result struct {
	code           int
	stdout, stderr string
}

func run(t *testing.T, cmd *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.IsType(t, &exec.ExitError{}, err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func ok(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	r := run(t, cmd)
	require.Zero(t, r.code, "%s\n%s%s", cmd, r.stdout, r.stderr)
	return r.stdout
}

func (c *cli) run(args ...string) result { c.t.Helper(); return run(c.t, c.Command(c.ctx, args...)) }
func (c *cli) ok(args ...string) string  { c.t.Helper(); return ok(c.t, c.Command(c.ctx, args...)) }

// script runs a user's script in a new folder, with dormouse on its PATH.
func (c *cli) script(text string) string {
	c.t.Helper()
	dormouse := c.Command(c.ctx)
	cmd := exec.CommandContext(c.ctx, "bash", "-euo", "pipefail", "-c", text)
	cmd.Dir, cmd.Env = c.t.TempDir(), append(dormouse.Env, "PATH="+filepath.Dir(dormouse.Path)+":"+os.Getenv("PATH"))
	return ok(c.t, cmd)
}

// A transcript is what a running process has written.
type transcript struct {
	t      *testing.T
	mu     sync.Mutex
	unread string
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.unread += string(p)
	return len(p), nil
}

// until returns what comes before the next place where the text does.
func (tr *transcript) until(text string) (before string) {
	tr.t.Helper()
	require.EventuallyWithT(tr.t, func(t *assert.CollectT) {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		require.Contains(t, tr.unread, text)
		before, tr.unread, _ = strings.Cut(tr.unread, text)
	}, deadline, 2*time.Millisecond)
	return before
}

// shows reports whether the text comes within a time.
func (tr *transcript) shows(text string, within time.Duration) (found bool) {
	for end := time.Now().Add(within); !found && time.Now().Before(end); time.Sleep(2 * time.Millisecond) {
		tr.mu.Lock()
		found = strings.Contains(tr.unread, text)
		tr.mu.Unlock()
	}
	return found
}

// start runs a process in the background until the test ends, at the latest.
func start(t *testing.T, cmd *exec.Cmd) *transcript {
	output := &transcript{t: t}
	cmd.Stdout, cmd.Stderr = output, output
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return output
}

func exitCode(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

type vmJSON struct {
	Name         string
	State        string
	AllowedHosts []string `json:"allowed_hosts"`
	Limits       map[string]string
	Usage        map[string]string
}

func (c *cli) inspect(name string) (vm vmJSON) {
	require.NoError(c.t, json.Unmarshal([]byte(c.ok("inspect", name, "--json")), &vm))
	return vm
}

func TestVMsFromCreationToDeletion(t *testing.T) {
	c := serve(t, "--max-processes", "100")
	picked := strings.TrimSpace(c.ok("create", "--max-memory", "64MiB", "--allow", "example.com"))
	c.ok("update", picked, "--max-shells", "2", "--rename", "small")
	c.ok("allow", "small", "example.org,example.net", "*.example.net", "example.com:8080")
	assert.Contains(t, c.run("deny", "small", "WWW.example.net").stderr, `still allowed by the entry "*.example.net"`)
	assert.Contains(t, c.run("deny", "small", "example.com").stderr, `still allowed by the entry "example.com:8080"`)
	c.ok("deny", "small", "*.example.net", "example.com:8080")
	c.ok("sleep", "small")
	vm := c.inspect("small")
	assert.Equal(t, "VM_STATE_ASLEEP", vm.State)
	assert.Equal(t, []string{"example.net", "example.org"}, vm.AllowedHosts)
	assert.Subset(t, vm.Limits, map[string]string{"memory_bytes": "67108864", "shells": "2", "processes": "100"})
	assert.Regexp(t, `(?s)of 64 MiB.*descriptors +0 of 1024`, c.ok("inspect", "small"))
	c.ok("update", "small", "--reset-limits")
	assert.Equal(t, c.inspect("dev").Limits, c.inspect("small").Limits)

	assert.Equal(t, "forked\nimported\n600\nkept\nkept\n", c.script(`
		dormouse exec dev -- bash -c 'echo kept > file'
		dormouse fork dev forked
		umask 022; dormouse export dev > saved
		dormouse import imported < saved
		stat -c %a saved
		dormouse exec forked cat file; dormouse exec imported cat file`))

	assert.Contains(t, c.run("delete", "forked", "nobody", "imported").stderr, `there is no VM "nobody"`)
	assert.Regexp(t, `^dev +awake .*\nsmall +asleep .*\n$`, c.ok("list"))
	assert.Equal(t, "[]\n", c.ok("list", "--json", "nothing"))
	assert.Equal(t, "small\n:4\n", c.ok("__complete", "exec", "sm"))
}

func TestCp(t *testing.T) {
	c := serve(t)
	assert.Equal(t, "{\n  \"files\": 3,\n  \"bytes\": 100000\n}\npiped\npiped\n", c.script(`
		mkdir -p 'my project/a:b'; head -c 100000 /dev/urandom > 'my project/a:b/data'
		dormouse cp 'my project' dev: --json
		dormouse cp 'dev:/workspace/my project' back
		diff -r 'my project' back
		echo piped | dormouse cp - dev:new/folder/file
		dormouse cp dev:new/folder/file -
		dormouse cp dev:new/folder/file ./x:y; cat x:y`))
	assert.Equal(t, "4\n3\nback/a\nback/b\nback/c\n", c.script(`
		echo a > a; echo b > b
		dormouse cp a b 'dev:~/both' --json | jq .bytes
		printf abc | dormouse cp - dev:c --json | jq .bytes
		dormouse cp dev:/home/user/both/a dev:/home/user/both/b dev:c back
		ls back/*`))
}

func TestAnInterruptedDownloadLeavesNothingBehind(t *testing.T) {
	c := serve(t)
	c.ok("exec", "dev", "truncate", "-s", "1T", "endless")
	folder := t.TempDir()
	cmd := c.Command(c.ctx, "cp", "dev:endless", folder)
	output := start(t, cmd)
	files := func() []os.DirEntry {
		entries, _ := os.ReadDir(folder)
		return entries
	}
	require.Eventually(t, func() bool { return len(files()) > 0 }, deadline, time.Millisecond)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	output.until("interrupt")
	assert.Equal(t, 1, exitCode(cmd))
	assert.Empty(t, files())
}

func TestMistakesSayWhatToDoNext(t *testing.T) {
	c := serve(t, "--max-processes", "100")
	for command, want := range map[string]result{
		"create dev":                     {code: 1, stderr: `"dev"`},
		"create a b":                     {code: 1, stderr: "Usage: dormouse create [NAME]"},
		"create --max-memory 1,5GB":      {code: 1, stderr: "write a size like"},
		"create --max-processes 101":     {code: 1, stderr: "processes"},
		"delete nobody":                  {code: 1, stderr: "`dormouse list` shows"},
		"lsit":                           {code: 1, stderr: "Did you mean"},
		"version":                        {code: 1, stderr: "`dormouse --help`"},
		"--json list":                    {code: 1, stderr: "flags go after"},
		"cp - a dev:":                    {code: 1, stderr: "one file"},
		"exec -it dev bash":              {code: 125, stderr: "`dormouse shell NAME"},
		"shell --read-only dev":          {code: 125, stderr: "give its ID"},
		"update dev":                     {code: 1, stderr: "nothing to change"},
		"cp a b":                         {code: 1, stderr: "one side must be NAME:PATH"},
		"cp no-such dev:":                {code: 1, stderr: "no-such: no such file"},
		"import":                         {code: 1, stderr: "export"},
		"list --addr localhost":          {code: 1, stderr: "write HOST:PORT"},
		"list --addr https://" + c.Addr:  {code: 1, stderr: "has no TLS"},
		"exec dev":                       {code: 125, stderr: "missing"},
		"exec dev --":                    {code: 125, stderr: "the program is missing"},
		"exec --bogus dev true":          {code: 125, stderr: "--help"},
		"exec --timeout 5 dev true":      {code: 125, stderr: "missing unit"},
		"exec nobody -- true":            {code: 125, stderr: "`dormouse create NAME`"},
		"exec dev --cwd /nowhere -- w":   {code: 125, stderr: "/nowhere"},
		"exec dev -e UNSET_HERE -- true": {code: 125, stderr: "UNSET_HERE=VALUE"},
		"exec dev -- echo \xff":          {code: 125, stderr: "not UTF-8"},
		"exec dev -- /workspace":         {code: 126, stderr: "/workspace"},
		"exec dev -- no-such":            {code: 127, stderr: "bash -c"},
		"shell dev 99":                   {code: 125, stderr: "`dormouse shells NAME`"},
		"shell dev -- no-such":           {code: 127, stderr: "no-such"},
	} {
		got := c.run(strings.Fields(command)...)
		assert.Equal(t, want.code, got.code, command)
		assert.Contains(t, got.stderr, want.stderr, command)
		assert.Empty(t, got.stdout, command)
	}

	assert.Contains(t, run(t, alone(t, nil, "list")).stderr, "`dormouse serve`")
	wrong := []string{"DORMOUSE_ADDR=" + c.Addr, "DORMOUSE_TOKEN=wrong"}
	assert.Contains(t, run(t, alone(t, wrong, "list")).stderr, "Set DORMOUSE_TOKEN")
	assert.Contains(t, run(t, alone(t, append(wrong, "DORMOUSE_JSON=maybe"), "list")).stderr, "DORMOUSE_JSON")
	assert.Contains(t, ok(t, alone(t, wrong, "health")), "is ready")
	require.NoError(t, c.Stop())
	down := c.run("health")
	assert.Equal(t, 1, down.code)
	assert.Contains(t, down.stderr, "`dormouse serve`")
	gone := c.run("exec", "dev", "true")
	assert.Equal(t, 125, gone.code)
	assert.Regexp(t, "^dormouse: no connection: dial tcp .*refused\n.*check DORMOUSE_ADDR", gone.stderr)
}

func TestHelpAndTheManualCoverEverything(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	for _, cmd := range newRoot().Commands() {
		assert.Contains(t, cmd.Example, cmd.Name())
		assert.True(t, bytes.Contains(manual, []byte("`"+cmd.Name())), "docs/cli.md lacks %s", cmd.Name())
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			assert.True(t, regexp.MustCompile("--"+flag.Name+"[ `]").Match(manual), "docs/cli.md lacks --%s", flag.Name)
		})
	}
	assert.Contains(t, ok(t, alone(t, nil, "exec", "dev", "--help")), "Examples:")
	assert.Regexp(t, `^dormouse version \S+\n$`, ok(t, alone(t, []string{"DORMOUSE_VERSION=1.2"}, "--version")))
	check := exec.Command("bash", "-n")
	check.Stdin = strings.NewReader(ok(t, alone(t, nil, "completion", "bash")))
	ok(t, check)
}
