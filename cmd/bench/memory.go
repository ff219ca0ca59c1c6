package main

import (
	"fmt"
	"time"
)

func init() {
	register(group{name: "memory", about: "awake VMs, each with a live shell", run: memory})
}

// idleTime takes in the collection that Go forces every two minutes.
const idleTime = 130 * time.Second

func memory(b *bench) {
	s := b.serve("--idle-time", "0", "--memory-budget", "0")
	addVM := func() { s.shell(s.create()).close() }
	addVM()
	before, vms := s.residentMiB(), 0
	for _, step := range []struct {
		vms int
		mib float64
	}{{scaled(1000), 1.5}, {scaled(10_000), 1}} {
		b.crowd(step.vms-vms, addVM)
		vms = step.vms
		// Each VM commits within a second of going quiet.
		time.Sleep(2 * time.Second)
		s.settle()
		now := s.residentMiB()
		row(fmt.Sprintf("Server RSS per VM, at %d", vms), showNumber(now)+" MiB", showNumber(before)+" MiB",
			(now-before)/float64(vms), " MiB", atMost(step.mib))
	}
	row(fmt.Sprintf("Idle CPU, as a share of one core, at %d", vms), "", "", 100*s.cpuShare(idleTime), "%", atMost(1))
}
