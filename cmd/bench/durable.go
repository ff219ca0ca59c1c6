package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"dormouse/proto/api"
)

func init() {
	register(group{name: "durable", about: "waking, forking and writing, in a small VM and a large one", run: durable})
	register(group{name: "start", about: "a server's start, with and without sleeping VMs", run: startUp})
}

type durableTimes struct{ wake, fork, write time.Duration }

func (s *server) timeDurable(vm string) (t durableTimes) {
	shell, round := s.shell(vm), 0
	defer shell.close()
	t.wake = repeat(50, func() time.Duration {
		shell.until("\x15#", "#")
		s.sleep(vm)
		return timed(func() { shell.until("@", "@") })
	}).median()

	t.write = repeat(200, func() time.Duration {
		round++
		line := strings.NewReader("line " + strconv.Itoa(round) + "\n")
		return timed(func() { check(s.Put(s.b.ctx, vm, "d1/note", line)) })
	}).median()

	t.fork = repeat(50, func() time.Duration {
		// The shell has run since the last commit, so the fork needs one of its own.
		shell.until("\x15@", "@")
		var copied *api.VM
		took := timed(func() { copied = must(s.ForkVM(s.b.ctx, &api.ForkVMRequest{Vm: vm})) })
		s.delete(copied.Id)
		return took
	}).median()
	return t
}

func durable(b *bench) {
	s := b.serve()
	small := s.timeDurable(s.create())
	b.inN("Wake to first echo", small.wake, atMost(10))
	b.inN("Fork, with a live shell", small.fork, atMost(10))
	b.inN("An acknowledged one-line write", small.write, atMost(3))

	vm, folders := s.create(), scaled(100)
	s.bash(vm, fmt.Sprintf(`for d in d{1..%d}; do mkdir $d; head -c 10000000 /dev/urandom | split -a 3 -b 10000 - $d/; done`, folders))
	s.settle()
	large, with := s.timeDurable(vm), fmt.Sprintf(" with %d MB in %d,000 files, against without", folders*10, folders)
	versus("Wake"+with, large.wake, small.wake, atMost(2))
	versus("Fork"+with, large.fork, small.fork, atMost(2))
	versus("Write"+with, large.write, small.write, atMost(2))
}

func startUp(b *bench) {
	empty, full, vms := b.serve(), b.serve(), scaled(10_000)
	b.crowd(vms, func() {
		vm := full.create()
		full.bash(vm, "echo $RANDOM > note")
		full.sleep(vm)
	})
	check(empty.Stop())
	check(full.Stop())
	// The two take turns, so that drift in the machine falls on both.
	var times [2]samples
	for range 21 {
		for i, s := range []*server{empty, full} {
			times[i] = append(times[i], timed(func() { check(s.Restart(b.ctx)) }))
			check(s.Stop())
		}
	}
	versus(fmt.Sprintf("Start with %d sleeping VMs, against none", vms), times[1].median(), times[0].median(), atMost(1.1))

	for _, program := range []string{"git", "vim"} {
		b.inN(fmt.Sprintf("The first `%s --version` after a start", program), repeat(5, func() time.Duration {
			check(empty.Restart(b.ctx))
			defer func() { check(empty.Stop()) }()
			s := b.adopt(empty.Server)
			s.settle()
			vm := s.create()
			return timed(func() { s.bash(vm, program+" --version") })
		}).median(), noTarget)
	}
}
