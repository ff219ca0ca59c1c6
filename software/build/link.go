package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// unshipped matches what a recipe installs for other recipes, or for readers that the image lacks.
var unshipped = regexp.MustCompile(`^(host|include|lib/(pkgconfig|[^/]*\.l?a)|share/(doc|info|locale|man))$`)

// link returns a package as the image holds it, with libc linked into its programs.
func (b *builder) link(ctx context.Context, r *recipe, tools toolchain) (string, error) {
	compiled, err := b.compile(ctx, r, tools)
	if err != nil {
		return "", err
	}
	key, err := digest([]string{compiled, tools.sysroot, fmt.Sprint(b.symbols)}, b.software, "build/link.go")
	if err != nil {
		return "", err
	}
	return b.cache.entry(ctx, r.name+"-linked-"+key, func(_, result string) error {
		return fs.WalkDir(os.DirFS(compiled), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case unshipped.MatchString(name) && entry.IsDir():
				return fs.SkipDir
			case unshipped.MatchString(name) || entry.IsDir():
				return nil
			}
			return b.ship(ctx, r, tools, filepath.Join(compiled, name), filepath.Join(result, name))
		})
	})
}

func (b *builder) ship(ctx context.Context, r *recipe, tools toolchain, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if !unlinked(content) {
		return os.WriteFile(to, content, info.Mode())
	}

	args := []string{"-Wl," + from, "-o", to, "-Wl,--fatal-warnings,--compress-relocations,--strip-debug"}
	if !b.symbols {
		args = append(args, "-Wl,--strip-all")
	}
	if _, err := output(ctx, tools.compiler(), args...); err != nil || !r.casts {
		return err
	}
	// WebAssembly traps on a call of the wrong type, so give all indirect calls one type.
	_, err = output(ctx, "wasm-opt", to, "-o", to, "--debuginfo", "--fpcast-emu", "--pass-arg=max-func-params@10",
		"--enable-simd", "--enable-bulk-memory", "--enable-sign-ext", "--enable-mutable-globals", "--enable-nontrapping-float-to-int")
	return err
}

// unlinked reports whether a file is a WebAssembly object: one with a "linking" section.
func unlinked(file []byte) bool {
	sections, ok := bytes.CutPrefix(file, []byte("\x00asm\x01\x00\x00\x00"))
	for ok && len(sections) > 1 {
		size, n := binary.Uvarint(sections[1:])
		if n <= 0 || size > uint64(len(sections[1+n:])) {
			break
		}
		if sections[0] == 0 && bytes.HasPrefix(sections[1+n:], []byte("\x07linking")) {
			return true
		}
		sections = sections[1+n:][size:]
	}
	return false
}
