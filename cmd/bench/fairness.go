package main

import "time"

func init() {
	register(group{name: "fairness", about: "keystrokes beside busy programs", run: fairness})
}

// churn keeps rewriting 256 MiB of its memory, so that every checkpoint has all of it to save.
const churn = `awk 'BEGIN {
	for (page = "x"; length(page) < 65536;) page = page page
	for (n = 0; ; n++) { held[n % 4096] = n page; if (n == 4096) { print "full"; fflush() } }
}'`

func fairness(b *bench) {
	s := b.serve()
	vm, other := s.create(), s.create()
	shell := s.shell(vm)

	s.open(other, "bash", "-c", "for i in {1..100}; do while :; do :; done & done; echo spinning; wait").until("", "spinning")
	times := echoes(20, shell)[0]
	b.inN("Echo with 100 spinning processes in another VM, p50", times.median(), noTarget)
	b.inN("Echo with 100 spinning processes in another VM, p99", times.percentile(99), atMost(10))
	s.delete(other)

	s.open(vm, "bash", "-c", churn).until("", "full")
	// A busy VM commits every five seconds, and the samples must take in a few.
	times = nil
	for start := time.Now(); time.Since(start) < 15*time.Second; {
		times = append(times, echoes(20, shell)[0]...)
	}
	b.inN("Echo beside a busy 256 MiB process in the same VM, p99", times.percentile(99), noTarget)
	b.inN("Echo beside a busy 256 MiB process in the same VM, worst", times.percentile(100), noTarget)
}
