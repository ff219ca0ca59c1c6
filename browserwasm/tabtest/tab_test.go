//go:build !js

package tabtest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/proto/api"
	"dormouse/vm/vmtest/wat"
)

type machine struct {
	t   *testing.T
	tab *Tab
	id  string
}

func open(t *testing.T) *Tab {
	tab, err := Start()
	require.NoError(t, err)
	t.Cleanup(tab.Close)
	return tab
}

func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func create(t *testing.T, tab *Tab) machine {
	created, err := tab.CreateVM(deadline(t), &api.CreateVMRequest{})
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := tab.DeleteVM(context.Background(), &api.DeleteVMRequest{Vm: created.Id})
		require.NoError(t, err)
	})
	return machine{t, tab, created.Id}
}

func (m machine) try(script string, stdin []byte) *api.ExecResponse {
	m.t.Helper()
	done, err := m.tab.Exec(deadline(m.t), &api.ExecRequest{Vm: m.id, Argv: []string{"bash", "-c", script}, Stdin: stdin})
	require.NoError(m.t, err)
	return done
}

func (m machine) run(script string) string {
	m.t.Helper()
	done := m.try(script, nil)
	require.Zero(m.t, done.Exit.Code, "%s", done.Stderr)
	return string(done.Stdout)
}

func (m machine) install(name, text string) {
	m.t.Helper()
	module := wat.Assemble(m.t, `(module (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))`+text+")")
	require.Zero(m.t, m.try("cat >"+name+"; chmod +x "+name, module).Exit.Code)
}

// One browser serves them all, which also shows that each leaves it fit for the next.
func TestTab(t *testing.T) {
	tab := open(t)
	for name, test := range map[string]func(*testing.T, machine){
		"a used memory is all zeros for the next program": testScrubbing,
		"processes outnumber memories":                    testParking,
		"recursion is not bound by the Worker's stack":    testRecursion,
		"traps become signals":                            testTraps,
		"a spinning guest shares the Worker":              testSpinning,
		"limits hold":                                     testLimits,
		"HTTP goes through fetch":                         testFetch,
	} {
		t.Run(name, func(t *testing.T) { test(t, create(t, tab)) })
	}
}

func testScrubbing(t *testing.T, m machine) {
	m.install("inspect", `(memory 256) (func (export "_start") (local $at i32)
		(loop (if (i64.ne (i64.load (local.get $at)) (i64.const 0)) (then (call $exit (i32.const 1))))
			(br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 0x1000000))))
		(memory.fill (i32.const 0) (i32.const 7) (i32.const 0x1000000)))`)
	other := create(t, m.tab)
	for _, script := range []string{
		`secret=$(seq 50000)`,
		`f() { (($1)) && f $(($1 - 1)); }; f 500; (f 900) | cat; :`,
		`rg --version; awk 'BEGIN { print 1 }' | sort`,
	} {
		other.run(script)
		m.run(`for i in {1..6}; do ./inspect & pids+=" $!"; done; for pid in $pids; do wait $pid || exit; done`)
	}
}

func testParking(t *testing.T, m machine) {
	require.Equal(t, "11325\n", m.run(`mkfifo gate; exec 3<>gate
		for i in {1..150}; do (read -rn1 -u3; echo $i >>out) & done
		printf '%150s' | tr ' ' x >&3; wait; awk '{ sum += $1 } END { print sum }' out`))
}

func testRecursion(t *testing.T, m machine) {
	const text = `(func $down (param i32) (result i32)
			(if (result i32) (local.get 0) (then (i32.add (call $down (i32.sub (local.get 0) (i32.const 1))) (i32.const 1))) (else (i32.const 0))))
		(func (export "_start") (call $exit (i32.sub (call $down (i32.const %d)) (i32.const 499958))))`
	m.install("deep", fmt.Sprintf(text, 500000))
	m.install("endless", fmt.Sprintf(text, -1))
	require.Equal(t, "42\n139\n", m.run(`./deep; echo $?; ./endless; echo $?`))
	require.Equal(t, "1500\n", m.run(`node -e 'const f = (n) => (n ? f(n - 1) + 1 : 0); console.log(f(1500))'`))
}

func testTraps(t *testing.T, m machine) {
	m.install("illegal", `(func (export "_start") unreachable)`)
	m.install("divide", `(func (export "_start") (drop (i32.div_u (i32.const 1) (i32.const 0))))`)
	m.install("wild", `(memory 1) (func (export "_start") (drop (i32.load (i32.const -4))))`)
	require.Equal(t, "132\n136\n139\n", m.run(`for p in illegal divide wild; do ./$p; echo $?; done`))
}

func testSpinning(t *testing.T, m machine) {
	m.install("spin", `(func (export "_start") (loop (br 0)))`)
	m.run(`for i in {1..20}; do ./spin & done >/dev/null 2>&1; yes 2>/dev/null | cat >/dev/null 2>&1 &`)
	require.Equal(t, "100\n", create(t, m.tab).run(`sleep 0.01; seq 100 | wc -l`))
}

func testLimits(t *testing.T, m machine) {
	require.Equal(t, "1023\n", m.run(`while exec {fd}</dev/null; do :; done 2>errors; echo $fd`))
	require.Contains(t, m.run(`cat errors`), "Too many open files")

	// Bash exits once it gives up on a fork, which would leave room for one more.
	m.run(`mkfifo never; exec 3<>never; (trap 'read -ru3' EXIT; while :; do read -ru3 & done) &>/dev/null &`)
	require.Eventually(t, func() bool {
		vm, err := m.tab.GetVM(deadline(t), &api.GetVMRequest{Vm: m.id})
		return err == nil && vm.Usage.Processes == vm.Limits.Processes
	}, 3*time.Minute, 10*time.Millisecond)
	_, err := m.tab.Exec(deadline(t), &api.ExecRequest{Vm: m.id, Argv: []string{"true"}})
	require.Equal(t, codes.ResourceExhausted, status.Code(err))
	require.ErrorContains(t, err, "processes")
	require.Equal(t, "room\n", create(t, m.tab).run("echo room | cat"))
}

func testFetch(t *testing.T, m machine) {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/closed" {
			w.Header().Set("Access-Control-Allow-Origin", "*")
		}
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusFound)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s", r.Method, body)
	}))
	defer mock.Close()
	named := strings.Replace(mock.URL, "127.0.0.1", "mock.test", 1)
	refusal := func(url string) string { return string(m.try("curl -fsS "+url, nil).Stderr) }
	require.Contains(t, refusal(named), "allow-list")

	_, err := m.tab.UpdateVM(deadline(t), &api.UpdateVMRequest{Vm: m.id, AllowHosts: []string{"*"}})
	require.NoError(t, err)
	require.Equal(t, "POST hello", m.run("curl -fsS -d hello "+named))
	require.Contains(t, refusal(named+"/closed"), "CORS")
	require.Contains(t, refusal(named+"/moved"), "redirect")
	require.Contains(t, refusal(mock.URL), "private address")
	require.Contains(t, refusal(strings.Replace(mock.URL, "127.0.0.1", "localhost", 1)), "private address")
	require.Contains(t, refusal(m.tab.server.URL), "its page came from")
}
