//go:build js

package main

import (
	"context"
	"errors"
	"io/fs"
	"syscall/js"

	"dormouse/browserwasm/browser"
	"dormouse/vm/blob"
	"dormouse/vm/image"
)

// A site is the image's folder on the static host. Reading a file downloads it, and waits out failures.
type site struct {
	worker js.Value
	image  *image.Image // nil while it is being opened
}

func openImage(ctx context.Context, worker js.Value) (img *image.Image, err error) {
	s := &site{worker: worker}
	s.image, err = image.Open(ctx, s)
	return s.image, err
}

func (*site) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

// ReadFile implements fs.ReadFileFS.
func (s *site) ReadFile(name string) (data []byte, _ error) {
	hash, notBlob := blob.ParseHash(name)
	// A host may answer any path with a page of its own. That must be a failed download, which can
	// be retried, and not a corrupt file.
	intact := js.FuncOf(func(_ js.Value, args []js.Value) any {
		var err error
		if data = browser.FromBytes(args[0]); notBlob == nil {
			_, _, err = blob.Blob{Hash: hash, Data: data}.Open()
		} else {
			_, err = blob.ParseHash(string(data))
		}
		return err == nil
	})
	defer intact.Release()
	_, err := browser.Await(s.worker.Call("download", s.title(hash), name, notBlob == nil, intact))
	return data, err
}

// title is what the page calls a download.
func (s *site) title(hash blob.Hash) string {
	if s.image == nil {
		return "the list of programs"
	}
	for _, pkg := range s.image.Packages {
		for _, command := range pkg.Commands {
			if command.Blob().Hash() == hash {
				return pkg.Name
			}
		}
	}
	return "a program's files"
}
