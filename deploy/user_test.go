package deploy_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"dormouse/actors/actorstest"
	"dormouse/cmd/launch"
	"dormouse/gateway/client"
	"dormouse/proto/api"
)

// user is the Go client, with shorthands that fail the test.
type user struct {
	*client.Client
	t   *testing.T
	ctx context.Context
}

func connect(t *testing.T, config client.Config) *user {
	c, err := client.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return &user{Client: c, t: t, ctx: t.Context()}
}

func connectTo(t *testing.T, server *launch.Server) *user {
	return connect(t, client.Config{Addr: server.Addr, Token: server.Token})
}

// serve starts a lone node.
func serve(t *testing.T, data string, args ...string) (*launch.Server, *user) {
	server, err := launch.Start(t.Context(), launch.Options{Data: data, Args: args})
	require.NoError(t, err)
	t.Cleanup(func() { finish(t, server) })
	return server, connectTo(t, server)
}

func finish(t *testing.T, server *launch.Server) {
	server.Kill()
	if t.Failed() {
		t.Logf("the log of %s:\n%s", server.Addr, server.Log())
	}
}

// eventually is require.Eventually on the test's own goroutine, so that the condition may fail the test.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "timed out waiting until %s", what)
	}
}

func (u *user) create(name string) *api.VM {
	u.t.Helper()
	vm, err := u.CreateVM(u.ctx, &api.CreateVMRequest{Name: name})
	require.NoError(u.t, err)
	return vm
}

func (u *user) get(name string) *api.VM {
	u.t.Helper()
	vm, err := u.GetVM(u.ctx, &api.GetVMRequest{Vm: name})
	require.NoError(u.t, err)
	return vm
}

// try returns the output of a script, and an error unless it succeeds.
func (u *user) try(vm, script string) (string, error) {
	result, err := u.Exec(u.ctx, actorstest.Bash(vm, script))
	if code := result.GetExit().GetCode(); code != 0 {
		err = fmt.Errorf("%s: exit %d: %s", script, code, result.GetStderr())
	}
	return string(result.GetStdout()), err
}

func (u *user) run(vm, script string) string {
	u.t.Helper()
	out, err := u.try(vm, script)
	require.NoError(u.t, err)
	return out
}

// terminal is a shell that stays attached through restarts.
type terminal struct {
	t              *testing.T
	keys           io.Writer
	screen, resets launch.Text
}

func (u *user) shell(vm string) *terminal {
	shell, err := u.OpenShell(u.ctx, &api.OpenShellRequest{Vm: vm})
	require.NoError(u.t, err)
	in, keys := io.Pipe()
	term := &terminal{t: u.t, keys: keys}
	go func() {
		_, err := u.Attach(u.ctx, &api.WatchShellRequest{Vm: vm, ShellId: shell.GetId()}, client.Terminal{
			Input: in, Output: &term.screen, OnReset: func(reason api.ResetReason) { fmt.Fprint(&term.resets, reason) },
		})
		in.CloseWithError(fmt.Errorf("the shell's stream ended: %w", err))
	}()
	term.shows("$ ")
	return term
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	_, err := io.WriteString(term.keys, keys)
	require.NoError(term.t, err)
}

func (term *terminal) shows(want string) {
	term.t.Helper()
	defer func() {
		if screen := term.screen.String(); !strings.Contains(screen, want) {
			term.t.Logf("the screen ends with %q", screen[max(0, len(screen)-1000):])
		}
	}()
	eventually(term.t, "the shell shows "+want, func() bool { return strings.Contains(term.screen.String(), want) })
}

// numbers returns what seq prints.
func numbers(last int) string {
	var all strings.Builder
	for i := range last {
		fmt.Fprintln(&all, i+1)
	}
	return all.String()
}

func requireNumbers(t *testing.T, got string) (count int) {
	t.Helper()
	count = strings.Count(got, "\n")
	require.Equal(t, numbers(count), got)
	return count
}

func fetch(t *testing.T, server *launch.Server, path string) []byte {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+server.Addr+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+server.Token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return body
}

// metrics returns a server's gauges and counters.
func metrics(t *testing.T, server *launch.Server) map[string]float64 {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(fetch(t, server, "/metrics")))
	require.NoError(t, err)
	values := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			values[name] += metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	return values
}
