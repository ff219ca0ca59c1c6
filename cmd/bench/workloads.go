package main

import (
	"embed"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

func init() {
	register(group{name: "workloads", about: "the 14 core workloads, in the C locale", run: coreWorkloads})
	register(group{name: "wide", about: "larger workloads of other kinds, in UTF-8", run: wideWorkloads})
}

var only = flag.String("only", "", "run just the workloads whose names match this expression")

//go:embed workloads
var workloadFiles embed.FS

// A workload is a Bash script that defines the functions listed in workloads/prelude.sh.
type workload struct{ name, source string }

// loadWorkloads returns a set, "core" or "wide". Each source stands alone, in an empty folder.
func loadWorkloads(set, locale string) (loaded []workload) {
	wanted := must(regexp.Compile(*only))
	prelude := fmt.Sprintf("export LC_ALL=%s PERCENT=%d\n%s", locale, scaled(100), must(workloadFiles.ReadFile("workloads/prelude.sh")))
	for _, file := range must(fs.Glob(workloadFiles, "workloads/"+set+"/*.sh")) {
		if name := strings.TrimSuffix(path.Base(file), ".sh"); wanted.MatchString(name) {
			loaded = append(loaded, workload{name, prelude + string(must(workloadFiles.ReadFile(file)))})
		}
	}
	return loaded
}

// A side runs a script that must succeed, natively or in a VM, always in the same folder.
type side func(script string) string

// nativeSide gives Bash the tools that guests have: GNU awk, and no configuration of Git's.
func (b *bench) nativeSide() side {
	dir, home := b.tempDir(), b.tempDir()
	check(os.Symlink(must(exec.LookPath("gawk")), filepath.Join(home, "awk")))
	return func(script string) string {
		cmd := b.native(dir, "bash", "-c", script)
		cmd.Env = []string{"PATH=" + home + ":" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "GIT_CONFIG_NOSYSTEM=1"}
		return output(cmd)
	}
}

// A timing is a workload's on one side.
type timing struct {
	inside, whole time.Duration // by the shell's own clock, and by the caller's
	result        string
}

func (w workload) measure(run side) (t timing) {
	run(w.source + "setup")
	var whole samples
	t.inside = repeat(9, func() time.Duration {
		run(w.source + "reset")
		var printed string
		whole = append(whole, timed(func() { printed = run(w.source + "measure") }))
		result, micros, _ := strings.Cut(printed, "microseconds: ")
		t.result = result
		return must(time.ParseDuration(strings.TrimSpace(micros) + "us"))
	}).median()
	t.whole = whole[1:].median()
	t.result += run(w.source + "check")
	return t
}

// compareWorkloads prints a row for each, and returns their ratios. A VM must print just what Linux does.
func compareWorkloads(b *bench, workloads []workload, targetOf func(name string) target) (inside, whole []float64) {
	s := b.serve()
	var failed []string
	for _, w := range workloads {
		vm := s.create()
		err := try(func() {
			native := w.measure(b.nativeSide())
			ours := w.measure(func(script string) string { return s.bash(vm, script) })
			expect(ours.result, native.result)
			versus(w.name, ours.inside, native.inside, targetOf(w.name))
			versus(w.name+", through `Exec`", ours.whole, native.whole, noTarget)
			inside, whole = append(inside, ratio(ours.inside, native.inside)), append(whole, ratio(ours.whole, native.whole))
		})
		if err != nil {
			failed = append(failed, fmt.Sprintf("\n%s: %v", w.name, err))
		}
		s.delete(vm)
	}
	if len(failed) > 0 || len(inside) == 0 {
		check(fmt.Errorf("%d of %d workloads ran%s", len(inside), len(workloads), strings.Join(failed, "")))
	}
	return inside, whole
}

func coreWorkloads(b *bench) {
	inside, whole := compareWorkloads(b, loadWorkloads("core", "C"), func(name string) target {
		if name == "spawn100" || name == "subst200" {
			return atMost(0.5)
		}
		return atMost(4)
	})
	row("Geometric mean, inside the shell", "", "", geometricMean(inside), "×", atMost(1))
	row("The slowest", "", "", slices.Max(inside), "×", atMost(4))
	// Half of what just-bash 3.4.2 takes.
	row("Geometric mean through `Exec`, commit included", "", "", geometricMean(whole), "×", atMost(2.25))
}

func wideWorkloads(b *bench) {
	inside, whole := compareWorkloads(b, loadWorkloads("wide", "C.UTF-8"), func(string) target { return atMost(4) })
	row("Geometric mean, inside the shell", "", "", geometricMean(inside), "×", noTarget)
	row("Geometric mean through `Exec`, commit included", "", "", geometricMean(whole), "×", noTarget)
}
