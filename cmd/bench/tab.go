package main

import (
	"fmt"
	"time"

	"dormouse/browserwasm/tabtest"
	"dormouse/proto/api"
)

func init() {
	register(group{name: "tab", about: "the in-tab mode in Chromium, and its core workloads against the server's", run: func(b *bench) {
		tabPage(b)
		tabWorkloads(b, loadWorkloads("core", "C"), atMost(1.5))
	}})
	register(group{name: "tab-wide", about: "the larger workloads in the tab, against the server's", onDemand: true, run: func(b *bench) {
		tabWorkloads(b, loadWorkloads("wide", "C.UTF-8"), noTarget)
	}})
}

func tabPage(b *bench) {
	tab := must(tabtest.Start())
	defer tab.Close()
	b.inN("First `+ shell` to its prompt, with nothing cached", must(tab.PressShell(b.ctx)), noTarget)
	row("Transferred before the first prompt, by a host that compresses nothing", "", "", float64(tab.Served())/1e6, "MB", atMost(5))
	b.inN("`+ shell` to its prompt, once loaded", repeat(15, func() time.Duration { return must(tab.PressShell(b.ctx)) }).median(), atMost(100))
}

func tabWorkloads(b *bench, workloads []workload, mean target) {
	s, tab := b.serve(), must(tabtest.Start())
	defer tab.Close()
	var ratios []float64
	for _, w := range workloads {
		onServer, inTab := s.create(), must(tab.CreateVM(b.ctx, &api.CreateVMRequest{})).Id
		theirs := w.measure(func(script string) string { return s.bash(onServer, script) })
		ours := w.measure(func(script string) string {
			done := must(tab.Exec(b.ctx, &api.ExecRequest{Vm: inTab, Argv: []string{"bash", "-c", script}}))
			if done.Exit.Code != 0 {
				check(fmt.Errorf("%s exited with %d in the tab: %.500s", w.name, done.Exit.Code, done.Stderr))
			}
			return string(done.Stdout)
		})
		expect(ours.result, theirs.result)
		versus(w.name, ours.inside, theirs.inside, noTarget)
		versus(w.name+", against native", ours.inside, w.measure(b.nativeSide()).inside, atMost(4))
		ratios = append(ratios, ratio(ours.inside, theirs.inside))
		s.delete(onServer)
		must(tab.DeleteVM(b.ctx, &api.DeleteVMRequest{Vm: inTab}))
	}
	row("Geometric mean, against the server", "", "", geometricMean(ratios), "×", mean)
}
