package deploy_test

import (
	"flag"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"dormouse/proto/api"
)

var soak = flag.Duration("soak", 3*time.Second, "how long the soak test runs")

// cycle takes a VM through its whole life.
func cycle(u *user) error {
	vm, err := u.CreateVM(u.ctx, &api.CreateVMRequest{})
	if err != nil {
		return err
	}
	if _, err := u.OpenShell(u.ctx, &api.OpenShellRequest{Vm: vm.GetId()}); err != nil {
		return err
	}
	if _, err := u.try(vm.GetId(), "head -c 150000 /dev/urandom | tee file | sha256sum >sum; sleep 1000 &>/dev/null &"); err != nil {
		return err
	}
	if _, err := u.SleepVM(u.ctx, &api.SleepVMRequest{Vm: vm.GetId()}); err != nil {
		return err
	}
	fork, err := u.ForkVM(u.ctx, &api.ForkVMRequest{Vm: vm.GetId()})
	if err != nil {
		return err
	}
	for _, id := range []string{vm.GetId(), fork.GetId()} {
		if _, err := u.try(id, "sha256sum -c sum <file"); err != nil {
			return err
		}
		if _, err := u.DeleteVM(u.ctx, &api.DeleteVMRequest{Vm: id}); err != nil {
			return err
		}
	}
	return nil
}

func TestASoakLeaksNothing(t *testing.T) {
	data := t.TempDir()
	server, u := serve(t, data)
	measure := func() map[string]float64 {
		for range 2 { // a pool is emptied by the second collection
			fetch(t, server, "/debug/pprof/heap?gc=1")
		}
		return metrics(t, server)
	}
	// Compiling the image's programs adds to the heap for good.
	eventually(t, "the server has warmed up", func() bool { return strings.Contains(server.Log(), "compiled") })
	var cycles atomic.Int64
	churn := func(d time.Duration) map[string]float64 {
		var group errgroup.Group
		for end, i := time.Now().Add(d), 0; i < 3; i++ {
			group.Go(func() (err error) {
				for first := true; err == nil && (first || time.Now().Before(end)); first = false {
					err = cycle(u)
					cycles.Add(1)
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		return measure()
	}
	before := churn(*soak / 5)
	after := churn(*soak * 4 / 5)

	const mebibyte = 1 << 20
	pool := float64(2 * (runtime.GOMAXPROCS(0) + 3)) // SQLite's connections open as they are needed, and stay
	for name, most := range map[string]float64{
		"dormouse_vms_awake":            0,
		"dormouse_vm_memory_bytes":      0,
		"go_goroutines":                 before["go_goroutines"] + 5,
		"process_open_fds":              before["process_open_fds"] + pool + 2,
		"go_memstats_heap_alloc_bytes":  before["go_memstats_heap_alloc_bytes"] + 16*mebibyte,
		"process_resident_memory_bytes": before["process_resident_memory_bytes"]*1.5 + 256*mebibyte,
	} {
		require.Contains(t, after, name)
		t.Logf("%s: %.0f, then %.0f after %d cycles", name, before[name], after[name], cycles.Load())
		eventually(t, name+" is back at its level", func() bool { return measure()[name] <= most })
	}
	if *soak >= time.Minute { // the collector takes about that long to come round
		eventually(t, "the disk is given back", func() bool { return folderSize(data) < 64*mebibyte })
	}
}

func folderSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // or else the collector has just removed it
			size += info.Size()
		}
		return nil
	})
	return size
}
