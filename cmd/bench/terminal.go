package main

import (
	"errors"
	"os/exec"
	"time"
)

func init() {
	register(group{name: "terminal", about: "a shell over grpc-web, against ttyd if it is on PATH", run: terminal})
}

const (
	textBytes = 4_000_000
	makeText  = "yes xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx | head -c 4000000 > text"
)

type terminalTimes struct {
	output time.Duration
	echoes samples
}

func timePrompt(open func() screen) time.Duration {
	return repeat(40, func() time.Duration {
		var s screen
		defer func() { s.close() }()
		return timed(func() {
			s = open()
			s.until("", prompt)
		})
	}).median()
}

func timeTerminals(opens ...func() screen) []terminalTimes {
	times, screens := make([]terminalTimes, len(opens)), make([]screen, len(opens))
	for i, open := range opens {
		s := open()
		defer s.close()
		s.until("", prompt)
		screens[i] = s
	}
	for i, typed := range echoes(60, screens...) {
		times[i].echoes = typed
		times[i].output = repeat(15, func() time.Duration {
			return timed(func() {
				if screens[i].until("cat text\r", prompt) < textBytes {
					check(errors.New("output was lost"))
				}
			})
		}).median()
	}
	return times
}

func terminal(b *bench) {
	s := b.serve()
	vm := s.create()
	s.bash(vm, makeText)
	open := func() screen { return s.open(vm) }
	rate := func(d time.Duration) float64 { return textBytes / 1e6 / d.Seconds() }

	binary, err := exec.LookPath("ttyd")
	if err != nil {
		ours := timeTerminals(open)[0]
		// These targets are ttyd 1.7.7's own figures.
		b.inN("Open a shell, to its prompt", timePrompt(open), atMost(1.7))
		b.inN("Keystroke echo, p50", ours.echoes.median(), atMost(0.16))
		b.inN("Keystroke echo, p99", ours.echoes.percentile(99), atMost(0.4))
		row("Terminal output", showTime(ours.output), "", rate(ours.output), " MB/s", noTarget)
		return
	}
	dir := b.tempDir()
	output(b.native(dir, "bash", "-c", makeText))
	openPeer := b.ttyd(binary, dir)
	times := timeTerminals(open, openPeer)
	ours, peer := times[0], times[1]
	versus("Open a shell, to its prompt", timePrompt(open), timePrompt(openPeer), atMost(1))
	versus("Keystroke echo, p50", ours.echoes.median(), peer.echoes.median(), atMost(1))
	versus("Keystroke echo, p99", ours.echoes.percentile(99), peer.echoes.percentile(99), atMost(1))
	row("Terminal output", showNumber(rate(ours.output))+" MB/s", showNumber(rate(peer.output))+" MB/s",
		ratio(peer.output, ours.output), "×", atLeast(2))
}
