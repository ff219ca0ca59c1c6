package software_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/vm/vmtest"
)

var guestCompiler = sync.OnceValues(exec.Command("go", "run", "./build", "-cc").Output)

// compile runs a compiler, with -o and the path as its first arguments. A program for the host must
// be written by it and not by the test, whose other children could inherit the file and keep it busy.
func compile(t *testing.T, path string, compiler []string, args ...string) {
	messages, err := exec.CommandContext(t.Context(), compiler[0], append(append(compiler[1:], "-o", path), args...)...).CombinedOutput()
	require.NoError(t, err, "%s", messages)
}

// build returns what a compiler makes.
func build(t *testing.T, compiler []string, args ...string) []byte {
	path := filepath.Join(t.TempDir(), "program")
	compile(t, path, compiler, args...)
	program, err := os.ReadFile(path)
	require.NoError(t, err)
	return program
}

func buildForGuest(t *testing.T, args ...string) []byte {
	cc, err := guestCompiler()
	require.NoError(t, err)
	return build(t, []string{strings.TrimSpace(string(cc)), "-O2"}, args...)
}

func buildGoForWASI(t *testing.T) []byte {
	return build(t, []string{"env", "GOOS=wasip1", "GOARCH=wasm", "go", "build"}, "./testdata/wasi")
}

func TestLibcAgreesWithPlainVersionsOfItself(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.WriteFile("libc", 0o755, buildForGuest(t, "-fno-builtin", "testdata/libc.c"))
	assert.Equal(t, "ok\n", v.Run("./libc"))
}

func TestCProgramDoesWhatItDoesOnLinux(t *testing.T) {
	t.Parallel()
	const script = "ulimit -c 0; ./posix 2>/dev/null" // a VM explains each crash there
	dir := hostFolder(t)
	compile(t, filepath.Join(dir, "posix"), []string{"cc", "-O2"}, "testdata/posix.c")
	want := onLinux(t, dir, script)
	require.Equal(t, 9, want.Code)
	program := buildForGuest(t, "testdata/posix.c")
	requireSame(t, want, script, func(v *vmtest.VM) { v.WriteFile("posix", 0o755, program) })
}

func TestGoProgramForWASIRunsLikeAnyCommand(t *testing.T) {
	t.Parallel()
	// Compiling Go's runtime takes wazero minutes under the race detector, so this test does without.
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		messages, err := exec.CommandContext(t.Context(), "go", "test", "-race=false", "-count=1", "-run", t.Name()).CombinedOutput()
		require.NoError(t, err, "%s", messages)
		return
	}
	v := vmtest.New(t)
	v.WriteFile("/usr/local/bin/tool", 0o755, buildGoForWASI(t))

	assert.Equal(t, "é\né\n1177790\n", v.Run("echo é | tool twice; seq 100000 | tool twice | wc -c"))
	assert.Equal(t, "hi", v.Run("GREETING=hi tool world"))
	assert.Equal(t, "b ----------\nl L---------\ntmp d---------\ntext\n",
		v.Run("mkdir -p d/tmp; cd d; ln -s b l; echo text >tmp/a; tool move tmp/a /tmp/a; tool move /tmp/a ../d/b; tool list .; cat l"))
	assert.Equal(t, vmtest.Result{Stderr: "open missing: No such file or directory\n", Code: 3}, v.Try("tool move missing x"))

	shell := v.Open()
	shell.Type("tool ask\r")
	shell.Expect("Name? ")
	v.Restart()
	shell.Type("Ada\r")
	shell.Expect("Hello, Ada\r\n")
	shell.Type("tool spin\r")
	shell.Expect("spinning")
	shell.Type("\x03")
	shell.Expect("$ ")
	shell.Type("echo status $?\r")
	shell.Expect("status 130")
}

func TestCProgramForWASIRunsLikeAnyCommand(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.WriteFile("/usr/local/bin/tool", 0o755, build(t, []string{"clang-19", "--target=wasm32-wasi", "-O2"}, "testdata/wasi.c"))
	assert.Equal(t, "é\nhi there\n", v.Run("mkdir d; cd d; echo there | GREETING='hi ' tool é; cat é"))
	assert.Equal(t, "hi", v.Run("GREETING=hi tool /tmp/far >/dev/null; cat /tmp/far"))
	assert.Equal(t, vmtest.Result{Stderr: "missing/x: No such file or directory\n", Code: 3}, v.Try("tool missing/x"))
}

func TestRipgrepAndFd(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	// Some names here also exist at the root, which WASI makes easy to confuse.
	v.Run(`git init -q; mkdir -p src tmp; echo '*.log' >.gitignore; echo needle | tee src/é.txt a.log .hidden bin >/tmp/far
		echo near >tmp/far; chmod +x bin; ln -s src link; echo packed needle | gzip >src/z.gz`)
	for script, want := range map[string]string{
		"rg needle --sort path":                                             "bin:needle\nsrc/é.txt:needle\n",
		"rg -l -uu needle | sort":                                           ".hidden\na.log\nbin\nsrc/é.txt\n",
		"cd src; rg -n needle . ../bin":                                     "./é.txt:1:needle\n../bin:1:needle\n",
		"rg ne /tmp/far; rg ne tmp/far":                                     "needle\nnear\n",
		"seq 20 | rg '^1[12]'":                                              "11\n12\n",
		"rg absent; echo $?":                                                "1\n",
		"seq 20 | rg -n -m1 -A 1 -e 9 -iexyz":                               "9:9\n10-10\n",
		"rg --color never -Fc -- -x <<<-x; seq 3 | rg -c ne bin":            "1\n1\n",
		"rg -iz packed 2>&1 | cut -d' ' -f2-4; fd -tx 2>/dev/null; echo $?": "--search-zip needs threads,\n2\n",
		"fd -e gz -x echo {/} {//} {.}.x {/.} {{}} \\; -x echo":             "z.gz ./src ./src/z.x z {}\n./src/z.gz\n",
		"fd | sort":                         "bin\nlink\nsrc/\nsrc/z.gz\nsrc/é.txt\ntmp/\ntmp/far\n",
		"fd -t l; fd far /tmp":              "link\n/tmp/far\n",
		"cd src; fd -a -e txt":              "/workspace/src/é.txt\n",
		"fd -e txt -x wc -c; fd far -X cat": "7 ./src/é.txt\nnear\n",
		"fd far -x printf '[%s]' {} '' \\;": "[./tmp/far][]",
		"fd far -x sh -c 'exit 3'; echo $?": "1\n",
	} {
		assert.Equal(t, vmtest.Result{Stdout: want}, v.Try(script), script)
	}
	shell := v.Open("rg", "near")
	shell.Expect("\x1b[31mnear") // in colour, on a terminal
}

func TestEveryPackageIsListedWithItsLicence(t *testing.T) {
	t.Parallel()
	recipes, err := filepath.Glob("recipes/*/recipe.sh")
	require.NoError(t, err)
	var want strings.Builder
	for _, path := range recipes {
		want.WriteString(filepath.Base(filepath.Dir(path)) + "\n")
	}
	assert.Equal(t, want.String(), vmtest.New(t).Run(`cd /opt/dormouse/pkgs; tail -n +2 catalogue/1/packages.txt |
		while read -r name version _; do grep -qri 'copyright\|licen[cs]e' "$name/$version/share/licences" && echo "$name"; done`))
}
