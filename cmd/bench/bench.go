package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"time"
)

// groupTime ends a group that hangs.
const groupTime = 30 * time.Minute

// A bench is one group's run. As with testing.T, a failure ends the group, and what it started is cleaned up.
type bench struct {
	ctx context.Context
	// N is the time to start native `bash -c 'echo hi'` and read its output, taken as the group starts.
	N        time.Duration
	cleanups []func()
}

type failure struct{ error }

func runGroup(ctx context.Context, g group) (err error) {
	ctx, cancel := context.WithTimeout(ctx, groupTime)
	defer cancel()
	b := &bench{ctx: ctx}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
	}()
	return try(func() {
		bash := must(exec.LookPath("bash"))
		b.N = repeat(300, func() time.Duration {
			return timed(func() { expect(output(b.native("", bash, "-c", "echo hi")), "hi\n") })
		}).median()
		printHeading(g, b.N)
		g.run(b)
	})
}

// try returns the failure, if any, that ended f.
func try(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	f()
	return nil
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(got, want string) {
	if got != want {
		check(fmt.Errorf("the output was %.200q, not %.200q", got, want))
	}
}

func (b *bench) cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

func (b *bench) tempDir() string {
	dir := must(os.MkdirTemp("", "dormouse-bench-"))
	b.cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// native returns a command of this machine's, with none of the user's settings.
func (b *bench) native(dir string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	return cmd
}

// output runs a command that must succeed.
func output(cmd *exec.Cmd) string {
	stdout, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%.200s: %w: %s", cmd, err, bytes.TrimSpace(exit.Stderr))
	}
	return string(must(stdout, err))
}

// scaled is a size under -scale.
func scaled(n int) int { return max(1, int(float64(n)**scale)) }

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

// samples are times, in any order.
type samples []time.Duration

// sampleTime stops slow rows short of their count.
const sampleTime = 10 * time.Second

// repeat takes up to count samples, and at least three, after one that only warms up.
func repeat(count int, measure func() time.Duration) (s samples) {
	measure()
	for start := time.Now(); len(s) < count && (len(s) < 3 || time.Since(start) < sampleTime); {
		s = append(s, measure())
	}
	return s
}

func (s samples) percentile(p float64) time.Duration {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(p/100*float64(len(s))))-1]
}

func (s samples) median() time.Duration { return s.percentile(50) }

func geometricMean(ratios []float64) float64 {
	var sum float64
	for _, r := range ratios {
		sum += math.Log(r)
	}
	return math.Exp(sum / float64(len(ratios)))
}
