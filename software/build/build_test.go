package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadRecipesNameTheirFault(t *testing.T) {
	for text, want := range map[string]string{
		"version=1\n\nmake":                     "needs a version and a licence",
		"version=1\nlicence=MIT\nmake":          `unknown header line "make"`,
		"version=1\nlicence=MIT\nsource=npm:x ": "source and sha256 together",
	} {
		assert.ErrorContains(t, new(recipe).parse(text), want)
	}
	book := cookbook{"a": {needs: []string{"b"}}, "b": {needs: []string{"a"}}, "c": {needs: []string{"d"}}}
	_, err := book.closure("a")
	assert.EqualError(t, err, "a needs itself, through a, b")
	_, err = book.closure("c")
	assert.EqualError(t, err, `no package "d": there are a, b, c`)
}

func TestCacheProducesEachEntryOnce(t *testing.T) {
	c := cache{t.TempDir()}
	_, err := c.entry(t.Context(), "x", func(_, result string) error {
		return errors.Join(os.WriteFile(result, []byte("half"), 0o644), errors.New("failed"))
	})
	require.EqualError(t, err, "failed")

	var runs atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			path, err := c.entry(t.Context(), "x", func(_, result string) error {
				runs.Add(1)
				return os.WriteFile(result, []byte("whole"), 0o644)
			})
			content, readErr := os.ReadFile(path)
			assert.NoError(t, errors.Join(err, readErr))
			assert.Equal(t, "whole", string(content))
		})
	}
	callers.Wait()
	assert.EqualValues(t, 1, runs.Load())

	old := filepath.Join(c.dir, "old")
	require.NoError(t, errors.Join(os.Mkdir(old, 0o755), os.Chtimes(old, time.Time{}, time.Now().Add(-2*unusedLifetime))))
	require.NoError(t, c.prune())
	assert.NoDirExists(t, old)
	assert.FileExists(t, filepath.Join(c.dir, "x"))
}

func TestFetchChecksTheHash(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/pool/main/a/a.tar" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "archive")
	}))
	defer mirror.Close()
	t.Setenv("DEBIAN_MIRROR", mirror.URL)
	b := &builder{cache: cache{t.TempDir()}}
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("archive")))

	_, err := b.fetch(t.Context(), &recipe{source: "debian:a/a.tar", sha256: "00"})
	assert.EqualError(t, err, "debian:a/a.tar has SHA-256 "+sum+", but its recipe says 00")
	_, err = b.fetch(t.Context(), &recipe{source: "debian:b/b.tar", sha256: sum})
	assert.ErrorContains(t, err, "b/b.tar: 404 Not Found")
	_, err = b.fetch(t.Context(), &recipe{source: "debian:a/a.tar", sha256: sum})
	assert.NoError(t, err)
}

func TestOnlyChangedRecipesAndTheirDependantsRebuild(t *testing.T) {
	software, cacheDir := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(software, "toolchain"), os.DirFS("../toolchain")))
	write := func(name, needs, body string) {
		dir := filepath.Join(software, "recipes", name)
		text := fmt.Sprintf("version=1\nlicence=MIT\nneeds=%s\n\ntouch COPYING; echo %s >>$software/ran\n%s\n", needs, name, body)
		require.NoError(t, errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "recipe.sh"), []byte(text), 0o644)))
	}
	build := func(tools toolchain) string {
		book, err := readCookbook(filepath.Join(software, "recipes"))
		require.NoError(t, errors.Join(err, os.WriteFile(filepath.Join(software, "ran"), nil, 0o644)))
		b := &builder{software: software, recipes: book, cache: cache{cacheDir}, slots: make(chan struct{}, 1)}
		_, err = b.compile(t.Context(), book["program"], tools)
		ran, readErr := os.ReadFile(filepath.Join(software, "ran"))
		require.NoError(t, errors.Join(err, readErr))
		return strings.Join(strings.Fields(string(ran)), " ")
	}

	write("library", "", "touch $out/made")
	write("program", "library", "test -e $deps/library/made")
	assert.Equal(t, "library program", build(toolchain{}))
	assert.Empty(t, build(toolchain{sysroot: "/another/libc"}))
	write("program", "library", "true")
	assert.Equal(t, "program", build(toolchain{}))
	write("library", "", "true")
	assert.Equal(t, "library program", build(toolchain{}))
	assert.Equal(t, "library program", build(toolchain{fingerprint: "other headers"}))
}

func TestChooseMirror(t *testing.T) {
	list := filepath.Join(t.TempDir(), "debian.list")
	require.NoError(t, os.WriteFile(list, []byte("# http://old.test\r\nhttps://listed.test/debian\tpriority:1\r\n"), 0o644))
	others := []string{"https://vendor.test/apt/", "http://a.test/debian-security/"}

	assert.Equal(t, "http://b.test/any/path/", chooseMirror([]string{"http://b.test/any/path/"}, others))
	assert.Equal(t, "http://a.test/debian/", chooseMirror(nil, append(others, "http://a.test/debian/")))
	assert.Equal(t, "https://listed.test/debian", chooseMirror(nil, append(others, "mirror+file://"+list+"/")))
	assert.Empty(t, chooseMirror(nil, others))
}
