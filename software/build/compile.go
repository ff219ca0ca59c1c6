package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A builder turns recipes into packages in two cached steps. Compiling is slow,
// and depends on libc's headers alone. Linking is quick, and depends on its code.
type builder struct {
	software string // the software/ folder
	recipes  cookbook
	cache    cache
	clang    string // its version
	symbols  bool
	slots    chan struct{} // one for each recipe that may run at once
	compiled sync.Map      // by name, a function that returns compile's one result
}

func newBuilder(ctx context.Context, symbols bool) (*builder, error) {
	goMod, err := output(ctx, "go", "env", "GOMOD")
	if err != nil {
		return nil, err
	}
	caches, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	b := &builder{
		software: filepath.Join(filepath.Dir(goMod), "software"),
		cache:    cache{filepath.Join(caches, "dormouse", "software")},
		symbols:  symbols,
		slots:    make(chan struct{}, runtime.NumCPU()),
	}
	if b.clang, err = output(ctx, "clang-19", "-dumpversion"); err != nil {
		return nil, err
	}
	b.recipes, err = readCookbook(filepath.Join(b.software, "recipes"))
	return b, err
}

// A toolchain is what the libc recipe makes. The zero value builds that recipe.
type toolchain struct {
	sysroot     string
	fingerprint string // of the parts that decide what the compiler emits
}

func (t toolchain) compiler() string { return filepath.Join(t.sysroot, "bin", "dormouse-cc") }

func (b *builder) toolchain(ctx context.Context) (toolchain, error) {
	dir, err := b.compile(ctx, b.recipes["libc"], toolchain{})
	if err != nil {
		return toolchain{}, err
	}
	t := toolchain{sysroot: filepath.Join(dir, "host")}
	t.fingerprint, err = digest(nil, t.sysroot, "bin", "include", "share")
	return t, err
}

// compile runs a recipe, after those that it needs, and returns what it installed.
func (b *builder) compile(ctx context.Context, r *recipe, tools toolchain) (string, error) {
	once, _ := b.compiled.LoadOrStore(r.name, sync.OnceValues(func() (string, error) { return b.compileCached(ctx, r, tools) }))
	return once.(func() (string, error))()
}

func (b *builder) compileCached(ctx context.Context, r *recipe, tools toolchain) (string, error) {
	if r.name == "musl" || r.name == "libc" {
		tools = toolchain{}
	}
	order, err := b.recipes.closure(r.needs...)
	if err != nil {
		return "", err
	}
	facts := []string{b.clang, tools.fingerprint}
	deps := map[string]string{}
	for _, need := range order {
		if deps[need.name], err = b.compile(ctx, need, tools); err != nil {
			return "", err
		}
		facts = append(facts, filepath.Base(deps[need.name]))
	}
	key, err := digest(facts, b.software, append([]string{"toolchain/run-recipe", "recipes/" + r.name}, r.files...)...)
	if err != nil {
		return "", fmt.Errorf("%s: %w", r.name, err)
	}
	return b.cache.entry(ctx, r.name+"-compiled-"+key, func(work, result string) error {
		if err := b.prepare(ctx, r, work, deps); err != nil {
			return err
		}
		if err := b.run(ctx, r, work, tools); err != nil {
			return err
		}
		return os.Rename(filepath.Join(work, "root", r.prefix()), result)
	})
}

// prepare fills work with the source, links to dependencies, and a root to install into.
func (b *builder) prepare(ctx context.Context, r *recipe, work string, deps map[string]string) error {
	var err error
	for _, dir := range []string{"source", "deps", "root" + r.prefix()} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(work, dir), 0o755))
	}
	for name, dir := range deps {
		err = errors.Join(err, os.Symlink(dir, filepath.Join(work, "deps", name)))
	}
	if err != nil || r.source == "" {
		return err
	}
	archive, err := b.fetch(ctx, r)
	if err != nil {
		return err
	}
	_, err = output(ctx, "tar", "-xf", archive, "-C", filepath.Join(work, "source"), "--strip-components=1", "--no-same-owner")
	return err
}

func (b *builder) run(ctx context.Context, r *recipe, work string, tools toolchain) error {
	select {
	case b.slots <- struct{}{}:
		defer func() { <-b.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	log, err := os.Create(filepath.Join(work, "log"))
	if err != nil {
		return err
	}
	defer log.Close()

	path := os.Getenv("PATH")
	if tools.sysroot != "" {
		path = filepath.Dir(tools.compiler()) + ":" + path
	}
	cmd := exec.CommandContext(ctx, filepath.Join(b.software, "toolchain", "run-recipe"))
	cmd.Dir = filepath.Join(work, "source")
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(os.Environ(), "PATH="+path, "LC_ALL=C", "MAKELEVEL=", "MFLAGS=",
		fmt.Sprintf("MAKEFLAGS=-j%d", runtime.NumCPU()),
		"recipe="+r.dir, "software="+b.software, "sysroot="+tools.sysroot, "prefix="+r.prefix(),
		"out="+filepath.Join(work, "root", r.prefix()), "deps="+filepath.Join(work, "deps"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	fmt.Fprintf(os.Stderr, "building %s %s\n", r.name, r.version)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		text, _ := os.ReadFile(log.Name()) // The error below stands without it.
		lines := strings.SplitAfter(string(text), "\n")
		fmt.Fprintf(os.Stderr, "FAILED   %s:\n%s", r.name, strings.Join(lines[max(0, len(lines)-20):], ""))
		return fmt.Errorf("%s: %w: see %s", r.name, err, log.Name())
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	fmt.Fprintf(os.Stderr, "built    %s in %s (%s of CPU)\n", r.name, time.Since(start).Round(time.Second), cpu.Round(time.Second))
	return nil
}
