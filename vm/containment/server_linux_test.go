package containment

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/cmd/launch"
	"dormouse/gateway/client"
	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

const (
	// memoryCap is the most that the server may ever hold while one VM misbehaves.
	memoryCap = 3 << 30
	// What may be left afterwards: pooled instances, buffers and SQLite's cache.
	memorySlack    = 96 << 20
	goroutineSlack = 10
)

// A server has a bystander, which is asked a question all the time.
type server struct {
	*launch.Server
	client *client.Client
}

func startServer(t *testing.T) *server {
	launched, err := launch.Start(t.Context(), launch.Options{Data: t.TempDir()})
	require.NoError(t, err)
	s := &server{Server: launched}
	s.client, err = s.Client()
	require.NoError(t, err)
	var watchdog sync.WaitGroup
	watchdog.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			if !assert.Less(t, s.resident(), int64(memoryCap), "the server's memory") {
				s.Kill()
				return
			}
		}
	})
	t.Cleanup(func() {
		watchdog.Wait()
		assert.NoError(t, s.client.Close())
		assert.NoError(t, s.Stop())
		assert.NotContains(t, s.Log(), "crashed")
	})
	require.Eventually(t, func() bool { return strings.Contains(s.Log(), "are compiled") }, 10*vmtest.Patience, 10*time.Millisecond)
	_, err = s.client.CreateVM(t.Context(), &api.CreateVMRequest{Name: "bystander"})
	require.NoError(t, err)
	return s
}

func (s *server) resident() int64 {
	var size, pages int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.Process().Pid))
	_, _ = fmt.Sscan(string(statm), &size, &pages) // a server that has died fails the test elsewhere
	return pages * int64(os.Getpagesize())
}

func (s *server) get(t *testing.T, path string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.Addr+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

// level returns the server's goroutines, and its memory less what Go's collector
// has freed and is yet to give back.
func (s *server) level(t *testing.T) (memory, goroutines int64) {
	s.get(t, "/debug/pprof/heap?gc=1")
	metrics := s.get(t, "/metrics")
	metric := func(name string) int64 {
		value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindStringSubmatch(metrics)[1], 64)
		require.NoError(t, err)
		return int64(value)
	}
	spare := metric("go_memstats_heap_idle_bytes") - metric("go_memstats_heap_released_bytes")
	return max(metric("process_resident_memory_bytes")-spare, metric("go_memstats_heap_inuse_bytes")), metric("go_goroutines")
}

// An offender is a VM that a test misuses.
type offender struct {
	*server
	t   *testing.T
	ctx context.Context
	id  string
}

// longestStall tells a VM that is held up from a machine that is merely busy.
const longestStall = 30 * time.Second

// contain runs a test in a new VM. Meanwhile the bystander must keep answering, and
// afterwards the VM must be deleted, and all that it took given back.
func (s *server) contain(t *testing.T, limits *api.Limits, offend func(*offender)) {
	ctx, cancel := context.WithTimeout(t.Context(), vmtest.Patience)
	defer cancel()
	ask := func() bool {
		ctx, cancel := context.WithTimeout(ctx, longestStall)
		defer cancel()
		// Questions overlap, so each has a file of its own.
		response, err := s.client.Exec(ctx, &api.ExecRequest{Vm: "bystander", Argv: []string{"bash", "-c", "echo $((6*7)) >$$; cat $$; rm $$"}})
		return assert.NoError(t, err) && assert.Equal(t, "42\n", string(response.Stdout))
	}
	ask()
	memory, goroutines := s.level(t)
	created, err := s.client.CreateVM(ctx, &api.CreateVMRequest{Limits: limits})
	require.NoError(t, err)

	func() {
		over, end := context.WithCancel(ctx)
		var bystander sync.WaitGroup
		bystander.Go(func() {
			for ask() && over.Err() == nil {
				time.Sleep(50 * time.Millisecond)
			}
		})
		defer func() {
			ask()
			_, err := s.client.DeleteVM(ctx, &api.DeleteVMRequest{Vm: created.Id})
			assert.NoError(t, err)
			end()
			bystander.Wait()
		}()
		offend(&offender{s, t, ctx, created.Id})
	}()

	for {
		memoryNow, goroutinesNow := s.level(t)
		if memoryNow <= memory+memorySlack && goroutinesNow <= goroutines+goroutineSlack {
			return
		}
		require.NoError(t, ctx.Err(), "memory went from %d to %d MiB, and goroutines from %d to %d", memory>>20, memoryNow>>20, goroutines, goroutinesNow)
		time.Sleep(200 * time.Millisecond)
	}
}

// run returns all that a script writes.
func (o *offender) run(script string) string {
	response, err := o.client.Exec(o.ctx, &api.ExecRequest{Vm: o.id, Argv: []string{"bash", "-c", "exec 2>&1\n" + script}})
	require.NoError(o.t, err)
	return string(response.Stdout)
}

// leave starts a script on a terminal that nobody reads, and leaves it running.
func (o *offender) leave(script string) {
	_, err := o.client.OpenShell(o.ctx, &api.OpenShellRequest{Vm: o.id, Argv: []string{"bash", "-c", script}})
	require.NoError(o.t, err)
}

func (o *offender) install(name string, program []byte) {
	require.NoError(o.t, o.client.Put(o.ctx, o.id, name, strings.NewReader(string(program))))
	o.run("chmod +x " + name)
}

func (o *offender) awaitUsage(reached func(*api.Usage) bool) {
	for {
		described, err := o.client.GetVM(o.ctx, &api.GetVMRequest{Vm: o.id})
		require.NoError(o.t, err)
		if reached(described.Usage) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// export returns the VM as a file, which takes a checkpoint of whatever it is doing.
func (o *offender) export() string {
	var file strings.Builder
	require.NoError(o.t, o.client.Export(o.ctx, o.id, &file))
	return file.String()
}
