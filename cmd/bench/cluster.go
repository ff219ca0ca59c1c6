package main

import (
	"dormouse/deploy/stacktest"
	"dormouse/proto/api"
)

func init() {
	register(group{name: "cluster", about: "three nodes on PostgreSQL: a VM through another node against its own, and failover", run: cluster})
}

func cluster(b *bench) {
	b.serve().Kill() // it leaves the programs compiled
	stack := must(stacktest.Start(b.ctx))
	b.cleanup(func() { stack.Close() })
	vm := must(b.adopt(stack.Nodes[0].Server).CreateVM(b.ctx, &api.CreateVMRequest{}))
	holder, other := stack.Holder(vm.Node)
	direct, through := b.adopt(holder.Server), b.adopt(other.Server)
	for _, node := range stack.Nodes {
		b.adopt(node.Server).settle()
	}

	direct.bash(vm.Id, makeText)
	times := timeTerminals(func() screen { return direct.open(vm.Id) }, func() screen { return through.open(vm.Id) })
	near, far := times[0], times[1]
	versus("Keystroke echo through another node, p50", far.echoes.median(), near.echoes.median(), atMost(2))
	versus("Keystroke echo through another node, p99", far.echoes.percentile(99), near.echoes.percentile(99), noTarget)
	row("Terminal output through another node", showTime(far.output), showTime(near.output), ratio(near.output, far.output), "×", atLeast(0.5))

	shell := through.shell(vm.Id)
	through.bash(vm.Id, "touch committed")
	failover := timed(func() {
		holder.Kill()
		shell.until("echo $((6*7))\r", "42")
	})
	row("From kill -9 to the shell's answer on another node", showTime(failover), "", failover.Seconds(), " s", atMost(5))
}
