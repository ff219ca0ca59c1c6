//go:build js

package main

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"syscall/js"

	"dormouse/browserwasm/browser"
	"dormouse/vm/blob"
	"dormouse/vm/image"
)

const (
	// An export reads every file of a package in order, and Vim has a thousand. So after streak
	// files in a row, the next readAhead are fetched side by side.
	streak    = 4
	readAhead = 64
)

// A site is the image's folder on the static host. Reading a file downloads it, and waits out failures.
type site struct {
	worker js.Value
	image  *image.Image // nil while it is being opened
	places map[blob.Hash]place
	ahead  map[blob.Hash]chan []byte

	last   place
	inARow int
}

// A place is where a file is listed.
type place struct {
	manifest blob.Hash
	files    []blob.Hash
	index    int
}

func openImage(ctx context.Context, worker js.Value) (img *image.Image, err error) {
	s := &site{worker: worker, places: map[blob.Hash]place{}, ahead: map[blob.Hash]chan []byte{}}
	s.image, err = image.Open(ctx, s)
	return s.image, err
}

func (*site) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

// ReadFile implements fs.ReadFileFS.
func (s *site) ReadFile(name string) ([]byte, error) {
	hash, err := blob.ParseHash(name)
	if err != nil { // it is the file that names the root
		return s.download(listTitle, name, false, func(data []byte) error {
			_, err := blob.ParseHash(string(data))
			return err
		}), nil
	}
	s.noteRead(s.places[hash])
	if fetched := s.ahead[hash]; fetched != nil {
		delete(s.ahead, hash)
		return <-fetched, nil
	}
	return s.downloadBlob(hash), nil
}

func (s *site) noteRead(p place) {
	// A walk passes over files that are the same as earlier ones.
	if step := p.index - s.last.index; p.manifest == s.last.manifest && step > 0 && step <= streak {
		s.inARow++
	} else {
		s.inARow = 0
	}
	if s.last = p; s.inARow < streak {
		return
	}
	for _, hash := range p.files[p.index:min(p.index+readAhead, len(p.files))] {
		if s.ahead[hash] == nil {
			fetched := make(chan []byte, 1)
			s.ahead[hash] = fetched
			go func() { fetched <- s.downloadBlob(hash) }()
		}
	}
}

func (s *site) downloadBlob(hash blob.Hash) []byte {
	return s.download(s.title(hash), hash.String(), true, func(data []byte) error {
		files, _, err := blob.Blob{Hash: hash, Data: data}.Open()
		for i, file := range slices.Backward(files) {
			s.places[file] = place{hash, files, i}
		}
		return err
	})
}

// download returns a file once check has passed it. A host may answer any path with a page of its
// own, and that must be a failed download, which can be retried, and not a corrupt file.
func (s *site) download(title, name string, hashed bool, check func([]byte) error) (data []byte) {
	intact := js.FuncOf(func(_ js.Value, args []js.Value) any {
		data = browser.FromBytes(args[0])
		return check(data) == nil
	})
	defer intact.Release()
	_, _ = browser.Await(s.worker.Call("download", title, name, hashed, intact)) // it never gives up
	return data
}

const listTitle = "the list of programs"

// title is what the page calls a download.
func (s *site) title(hash blob.Hash) string {
	if s.image != nil {
		for _, pkg := range s.image.Packages {
			if pkg.Hash == s.places[hash].manifest {
				return pkg.Name
			}
		}
	}
	return listTitle
}
