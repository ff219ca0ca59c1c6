package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"dormouse/vm/image"
)

// packages builds the named packages and what they need, or all of them.
func (b *builder) packages(ctx context.Context, names []string) ([]image.Source, error) {
	if len(names) == 0 {
		names = b.recipes.names()
	}
	recipes, err := b.recipes.closure(append(names, "libc")...)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(recipes, func(a, b *recipe) int { return strings.Compare(a.name, b.name) })
	tools, err := b.toolchain(ctx)
	if err != nil {
		return nil, err
	}
	// One failure does not stop the rest: what they finish stays in the cache.
	var group errgroup.Group
	packages := make([]image.Source, len(recipes))
	for i, r := range recipes {
		group.Go(func() error {
			dir, err := b.link(ctx, r, tools)
			packages[i] = image.Source{Name: r.name, Version: r.version, Licence: r.licence, Dir: dir}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return packages, b.cache.prune()
}

// catalogue lists packages, with where their source is to be had.
func (b *builder) catalogue(packages []image.Source) []byte {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PACKAGE\tVERSION\tLICENCE\tSOURCE")
	for _, p := range packages {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Name, p.Version, p.Licence, b.recipes[p.Name].source)
	}
	_ = table.Flush() // A buffer takes every write.
	return text.Bytes()
}

// writeImage packs packages into software/dist, with their catalogue as one more.
func (b *builder) writeImage(ctx context.Context, names []string) error {
	packages, err := b.packages(ctx, names)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "catalogue")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "packages.txt"), b.catalogue(packages), 0o644); err != nil {
		return err
	}
	return image.Pack(filepath.Join(b.software, "dist"), append(packages, image.Source{Name: "catalogue", Version: "1", Dir: dir}))
}

// writeLicences copies the catalogue and every package's licence texts into a new folder.
func (b *builder) writeLicences(ctx context.Context, dir string, names []string) error {
	packages, err := b.packages(ctx, names)
	if err != nil {
		return err
	}
	for _, p := range packages {
		err = errors.Join(err, os.CopyFS(filepath.Join(dir, p.Name), os.DirFS(filepath.Join(p.Dir, "share", "licences"))))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "packages.txt"), b.catalogue(packages), 0o644))
}
