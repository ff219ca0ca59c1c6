package node_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

// Each script of testdata must print and exit here as it does on the host's Node.
func TestAgainstNode(t *testing.T) {
	scripts, err := os.ReadDir("testdata")
	require.NoError(t, err)
	for _, script := range scripts {
		t.Run(script.Name(), func(t *testing.T) {
			t.Parallel()
			source, err := os.ReadFile(filepath.Join("testdata", script.Name()))
			require.NoError(t, err)
			argv := []string{map[string]string{".js": "node", ".sh": "bash"}[filepath.Ext(script.Name())], script.Name()}

			native := exec.CommandContext(t.Context(), argv[0], argv[1])
			native.Dir, native.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
			require.NoError(t, os.WriteFile(filepath.Join(native.Dir, script.Name()), source, 0o644))
			want, _ := native.Output() // The exit code is compared below.
			require.NotEmpty(t, want)

			v := vmtest.New(t)
			v.WriteFile("/workspace/"+script.Name(), 0o644, source)
			assert.Equal(t, vmtest.Result{Stdout: string(want), Code: native.ProcessState.ExitCode()}, v.Exec(&api.ExecRequest{Argv: argv}))
		})
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	v := vmtest.New(t)
	for script, name := range map[string]string{
		`require("net").createServer()`:                     "net.createServer is not supported",
		`import {createServer} from "http"; createServer()`: "http.createServer is not supported",
		`new (require("worker_threads").Worker)("x")`:       "worker_threads.Worker is not supported",
		`require("crypto").createCipheriv()`:                "crypto.createCipheriv is not supported",
		`require("fs").statfsSync("/")`:                     "fs.statfsSync is not supported",
		`new Intl.ListFormat()`:                             "Intl.ListFormat is not supported",
		`new ArrayBuffer(1).transfer()`:                     "transfer is not a function",
		`WebAssembly.compile()`:                             "'WebAssembly' is not defined",
	} {
		result := v.Exec(&api.ExecRequest{Argv: []string{"node", "-e", script}})
		assert.Equal(t, 1, result.Code, script)
		assert.Contains(t, result.Stderr, name)
	}
}

func TestEveryModuleLoads(t *testing.T) {
	assert.Equal(t, "true\n", vmtest.New(t).Run(`node -p '
		const load = (object) => Object.getOwnPropertyNames(object).map((name) => object[name]);
		load(globalThis), require("module").builtinModules.map((name) => Object.values(require(name))).length > 40'`))
}

func TestRunawayRecursionIsCaught(t *testing.T) {
	assert.Equal(t, "true\n", vmtest.New(t).Run(`node -p '
		[
			function plain() { plain() },
			function viaNative() { [1].map(viaNative) },
			() => JSON.parse("[".repeat(1e6)),
			() => eval("(".repeat(1e6)),
		].every((run) => { try { run() } catch (error) { return /stack/.test(error.message) } })'`))
}

func TestCheckpointInsideSpawnSync(t *testing.T) {
	v := vmtest.New(t)
	shell := v.Open("node", "-p", `child_process.spawnSync("sh", ["-c", "echo waiting >&2; read x; echo got $x"], {stdio: [0, "pipe", 2]}).stdout + "and went on"`)
	shell.Expect("waiting")
	v.Restart()
	shell.Type("this\r")
	shell.Expect("got this\r\nand went on")
	assert.Zero(t, shell.Wait().Code)
}

func TestCheckpointInsideEndlessLoop(t *testing.T) {
	v := vmtest.New(t)
	shell := v.Open()
	shell.Type(`node -e 'console.log("spin" + "ning"); while (true) {}'` + "\r")
	shell.Expect("spinning")
	v.Restart()
	shell.ExpectProgram("node")
	shell.Type("\x03")
	shell.Expect("$ ")
	shell.Type("echo status $?\r")
	shell.Expect("status 130")
}

func TestTerminal(t *testing.T) {
	v := vmtest.New(t)
	v.WriteFile("/workspace/keys.js", 0o644, []byte(`
		process.stdout.on("resize", () => console.log("size", String(process.stdout.getWindowSize())));
		process.stdin.setRawMode(true).on("data", (key) => (key[0] === 3 ? process.exit() : console.log("key " + key[0])));
		console.log("ready");`))
	shell := v.Open()
	shell.Type("node keys.js; stty -a\r")
	shell.Expect("ready")
	shell.Type("\x1a")
	shell.Expect("key 26")
	shell.Resize(50, 10)
	shell.Expect("size 50,10")
	shell.Type("\x03")
	shell.Expect(" icanon")

	shell.Type("node\r")
	shell.Expect("> ")
	shell.Type("function twice(x) {\rreturn x + x }\rtwice('ab')\r")
	shell.Expect("abab")
	for _, step := range [][2]string{
		{"const {length} = await Promise.resolve('abc')\r`${length}rd`\r", "3rd"},
		{"{a: 1, b: 'x' + 'y'}\r", "xy"},
		{"f(1 2)\r", "Uncaught SyntaxError"},
		{"[\r", "... "},
	} {
		shell.Type(step[0])
		shell.Expect(step[1])
	}
	shell.Type("\x03")
	shell.Expect("> ")
	shell.Type("\x04")
	shell.Expect("$ ")

	shell.Type(`node -e 'const lines = readline.createInterface(process.stdin).on("SIGINT", () => lines.close()); console.log(1 + "st")'; echo status $?` + "\r")
	shell.Expect("1st")
	shell.Type("\x03")
	shell.Expect("status 0")
}
