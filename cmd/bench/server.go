package main

import (
	"fmt"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"dormouse/cmd/launch"
	"dormouse/gateway/client"
	"dormouse/proto/api"
)

// A server is a real `dormouse serve`, with a client.
type server struct {
	*launch.Server
	*client.Client
	b *bench
}

// serve starts a server on a new data folder, with the default settings but for these flags.
func (b *bench) serve(flags ...string) *server {
	// Otherwise the first rows would share the CPUs with the compiler.
	warm := b.native("", must(launch.Binary()), "warm")
	warm.Env = launch.Environment()
	output(warm)
	s := b.adopt(must(launch.Start(b.ctx, launch.Options{Data: b.tempDir(), Args: flags})))
	s.settle()
	return s
}

// adopt gives a client to a server that was started some other way, and kills it when the group ends.
func (b *bench) adopt(process *launch.Server) *server {
	b.cleanup(process.Kill)
	s := &server{process, must(process.Client()), b}
	b.cleanup(func() { s.Close() })
	return s
}

// settle waits for the server's background work to end.
func (s *server) settle() {
	for end := time.Now().Add(time.Minute); s.cpuShare(200*time.Millisecond) > 0.1 && time.Now().Before(end); {
		check(s.b.ctx.Err())
	}
}

func (s *server) stat() procfs.ProcStat { return must(must(procfs.NewProc(s.Process().Pid)).Stat()) }

// cpuShare watches for a while, and returns how much of one core the server took.
func (s *server) cpuShare(over time.Duration) float64 {
	before := s.stat().CPUTime()
	time.Sleep(over)
	return (s.stat().CPUTime() - before) / over.Seconds()
}

// residentMiB is the server's RSS.
func (s *server) residentMiB() float64 { return float64(s.stat().ResidentMemory()) / (1 << 20) }

// create returns a new VM's ID.
func (s *server) create() string { return must(s.CreateVM(s.b.ctx, &api.CreateVMRequest{})).Id }

func (s *server) sleep(vm string)  { must(s.SleepVM(s.b.ctx, &api.SleepVMRequest{Vm: vm})) }
func (s *server) delete(vm string) { must(s.DeleteVM(s.b.ctx, &api.DeleteVMRequest{Vm: vm})) }

// bash runs a script that must succeed, and returns its output.
func (s *server) bash(vm, script string) string {
	done := must(s.Exec(s.b.ctx, &api.ExecRequest{Vm: vm, Argv: []string{"bash", "-c", script}}))
	if done.Exit.Code != 0 {
		check(fmt.Errorf("%.60q exited with %d: %.500s", script, done.Exit.Code, done.Stderr))
	}
	return string(done.Stdout)
}

// crowd does something count times, enough at once for their commits to share a sync.
func (b *bench) crowd(count int, f func()) {
	group, ctx := errgroup.WithContext(b.ctx)
	group.SetLimit(16)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error { return try(f) })
	}
	check(group.Wait())
}
