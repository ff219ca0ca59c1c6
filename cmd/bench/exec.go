package main

import (
	"time"

	"dormouse/proto/api"
)

func init() { register(group{name: "exec", about: "one small command", run: commands}) }

func commands(b *bench) {
	s := b.serve()
	vm := must(s.CreateVM(b.ctx, &api.CreateVMRequest{})).Name
	b.inN("`Exec` of `bash -c 'echo hi'` over gRPC", repeat(2000, func() time.Duration {
		return timed(func() { expect(s.bash(vm, "echo hi"), "hi\n") })
	}).median(), atMost(0.35))

	b.inN("Durable create and first `Exec`", repeat(300, func() time.Duration {
		return timed(func() { expect(s.bash(s.create(), "echo hi"), "hi\n") })
	}).median(), atMost(1.7))

	b.inN("`dormouse exec NAME -- true`, as a whole process", repeat(100, func() time.Duration {
		return timed(func() { output(s.Command(b.ctx, "exec", vm, "--", "true")) })
	}).median(), atMost(10))
}
