// Package software holds the guest programs: the recipes that build them, the
// libc that they link, and the image that they make.
package software

import (
	"embed"
	"io/fs"
)

//go:embed all:dist
var dist embed.FS

// Image returns the files of the image, for image.Open. It holds no packages
// until "go run ./software/build" has run.
func Image() fs.FS {
	files, err := fs.Sub(dist, "dist")
	if err != nil {
		panic(err) // Sub fails only for a malformed name.
	}
	return files
}
