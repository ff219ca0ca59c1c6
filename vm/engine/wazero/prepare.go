package wazero

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"
)

// Prepare implements engine.Preparer. Finding the code's name in wazero's cache takes a rewrite, so a
// note says which build of the server has done this before. A wrong note only moves the work to first use.
func (e *Engine) Prepare(ctx context.Context, name string, executable func() ([]byte, error)) error {
	if e.cacheDir == "" {
		return nil
	}
	build, err := thisBuild()
	if err != nil {
		return err
	}
	note := filepath.Join(e.cacheDir, name+".prepared")
	if by, _ := os.ReadFile(note); string(by) == build {
		return nil
	}
	e.pruned.Do(e.prune)
	bytes, err := executable()
	if err != nil {
		return err
	}
	if bytes != nil {
		p, err := e.Compile(ctx, bytes, true)
		if err != nil {
			return err
		}
		p.Close()
		debug.FreeOSMemory() // a finalizer unmaps the code, which Go does not count as memory
	}
	return os.WriteFile(note, []byte(build), 0o600)
}

// prune removes code that is a month old, most of which earlier builds left. What is still wanted is compiled again.
func (e *Engine) prune() {
	names, _ := fs.Glob(os.DirFS(e.cacheDir), "wazero-*/*") // the pattern is valid
	for _, name := range names {
		path := filepath.Join(e.cacheDir, name)
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > 30*24*time.Hour {
			_ = os.Remove(path) // it only takes up room
		}
	}
}

func thisBuild() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano()), nil
}
