// Package frontend holds the built web pages.
package frontend

import (
	"embed"
	"io/fs"
)

// A fresh clone compiles because dist holds a placeholder, which each build copies back from public.
//
//go:embed all:dist
var dist embed.FS

// Pages returns the files that `npm run build` wrote. Names under assets/ contain a hash of their contents.
func Pages() fs.FS {
	pages, err := fs.Sub(dist, "dist")
	if err != nil {
		panic(err) // Sub refuses only a malformed name.
	}
	return pages
}
