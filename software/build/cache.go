package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A cache is a folder of finished results, each named for all that went into
// it. Any number of checkouts may share one, at the same time.
type cache struct{ dir string }

const unusedLifetime = 30 * 24 * time.Hour

// entry returns the path of a result. If there is none, one caller makes it by
// calling produce with an empty folder to work in and the path to create.
func (c cache) entry(ctx context.Context, name string, produce func(work, result string) error) (string, error) {
	path := filepath.Join(c.dir, name)
	if markUsed(path) {
		return path, nil
	}
	if err := os.MkdirAll(c.dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if markUsed(path) {
		return path, nil
	}

	// A failure leaves this folder behind, to be looked at.
	work := path + ".work"
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755)); err != nil {
		return "", err
	}
	result := filepath.Join(work, "result")
	if err := produce(work, result); err != nil {
		return "", err
	}
	return path, errors.Join(os.Rename(result, path), os.RemoveAll(work))
}

// markUsed reports whether path exists, and keeps it from being pruned.
func markUsed(path string) bool {
	return os.Chtimes(path, time.Time{}, time.Now()) == nil
}

// prune removes what no build has used for a month.
func (c cache) prune() error {
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && time.Since(info.ModTime()) > unusedLifetime {
			// Renaming first means that no build finds half an entry.
			path := filepath.Join(c.dir, entry.Name())
			err = errors.Join(err, os.Rename(path, path+".old"), os.RemoveAll(path+".old"))
		}
	}
	return err
}

// digest hashes some facts, and the files at or under some paths within root.
func digest(facts []string, root string, paths ...string) (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", facts)
	tree := os.DirFS(root)
	for _, path := range paths {
		err := fs.WalkDir(tree, path, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && entry.Name() == "node_modules":
				return fs.SkipDir
			case entry.IsDir():
				return nil
			}
			content, err := fs.ReadFile(tree, name)
			fmt.Fprintf(hash, "%q %x", name, sha256.Sum256(content))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8]), nil
}
