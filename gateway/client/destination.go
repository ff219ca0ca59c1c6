package client

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"dormouse/proto/api"
)

// A destination writes a tree that a VM describes, trusting none of it. An entry may only go straight into a folder
// that this same copy has made or checked, and no link is ever followed: one that is in the way is replaced.
// os.Root stands behind that, for filesystems on which two spellings name one file.
type destination struct {
	root *os.Root
	name string // the tree's, in root

	written map[string]api.FileKind // by path in root
	folders []entry                 // their modes and times are set last
	// parent is open on the folder of the latest entry, so that its siblings cost no walk.
	parent     *os.Root
	parentPath string
	partial    *partial
}

type entry struct {
	path string
	mode fs.FileMode
	time time.Time
}

// A partial file is still arriving.
type partial struct {
	entry
	*os.File
	// name is the file's own, unless it will replace something.
	name string
}

func newDestination(folder, name string) (*destination, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	return &destination{root: root, name: name, written: map[string]api.FileKind{}}, nil
}

func (d *destination) write(part *api.ReadFileResponse) error {
	if part.File != nil {
		if err := d.endFile(); err != nil {
			return err
		}
		at, err := d.locate(part.File.Path)
		if err != nil {
			return err
		}
		// Set-user-ID and its kin are not a guest's to give.
		e := entry{at, fs.FileMode(part.File.GetMode()).Perm(), part.File.ModifyTime.AsTime()}
		if err := d.start(e, part.File); err != nil {
			return d.failed(at, err)
		}
		d.written[at] = part.File.Kind
	}
	if len(part.Data) == 0 {
		return nil
	}
	if d.partial == nil {
		return errors.New("the server sent data that belongs to no file")
	}
	_, err := d.partial.Write(part.Data)
	return d.failed(d.partial.path, err)
}

func (d *destination) locate(sent string) (string, error) {
	relative := api.UnescapePath(sent)
	at := path.Join(d.name, relative)
	inFolder := d.written[path.Dir(at)] == api.FileKind_FILE_KIND_DIRECTORY
	if !filepath.IsLocal(relative) || relative != "." && !inFolder {
		return "", fmt.Errorf("the server sent %q, which is not in a folder of this copy", relative)
	}
	return at, nil
}

func (d *destination) start(e entry, file *api.FileInfo) error {
	if err := d.enter(path.Dir(e.path)); err != nil {
		return err
	}
	name := path.Base(e.path)
	switch file.Kind {
	case api.FileKind_FILE_KIND_DIRECTORY:
		return d.makeFolder(e, name)
	case api.FileKind_FILE_KIND_SYMLINK:
		return d.replace(name, func(name string) error { return d.parent.Symlink(api.UnescapePath(file.Target), name) })
	case api.FileKind_FILE_KIND_HARD_LINK:
		first, err := d.locate(file.Target)
		if err != nil || d.written[first] != api.FileKind_FILE_KIND_REGULAR {
			return fmt.Errorf("it is a hard link to %q, which is not a file of this copy", file.Target)
		}
		return d.replace(name, func(name string) error { return d.root.Link(first, path.Join(d.parentPath, name)) })
	}
	// Without O_NONBLOCK, os would spend more system calls on trying to poll the file.
	const create = os.O_WRONLY | os.O_CREATE | os.O_EXCL | syscall.O_NONBLOCK
	f, err := d.parent.OpenFile(name, create, 0o600)
	if errors.Is(err, fs.ErrExist) {
		// What is there stays until all of its successor has arrived.
		if err := d.replaceable(name); err != nil {
			return err
		}
		name = spareName()
		f, err = d.parent.OpenFile(name, create, 0o600)
	}
	if err == nil {
		d.partial = &partial{e, f, name}
	}
	return err
}

func (d *destination) enter(folder string) error {
	if d.parent != nil && d.parentPath == folder {
		return nil
	}
	parent, err := d.root.OpenRoot(folder)
	if err != nil {
		return err
	}
	if d.parent != nil {
		d.parent.Close()
	}
	d.parent, d.parentPath = parent, folder
	return nil
}

func (d *destination) makeFolder(e entry, name string) error {
	if e.path == "." {
		// Only contents are being copied: the folder that takes them keeps its own mode.
		return nil
	}
	d.folders = append(d.folders, e)
	info, err := d.parent.Lstat(name)
	switch {
	case err == nil && info.IsDir():
		return d.parent.Chmod(name, info.Mode()|0o700)
	case err == nil && info.Mode().Type() != fs.ModeSymlink:
		return errors.New("a folder cannot replace a file")
	case err == nil:
		if err := d.parent.Remove(name); err != nil {
			return err
		}
	}
	return d.parent.Mkdir(name, 0o700)
}

func spareName() string { return ".dormouse-" + rand.Text() }

// replace makes a link. What has its name already stays until the link exists.
func (d *destination) replace(name string, create func(name string) error) error {
	if err := create(name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := d.replaceable(name); err != nil {
		return err
	}
	spare := spareName()
	if err := create(spare); err != nil {
		return err
	}
	defer d.parent.Remove(spare) //nolint:errcheck // it is there only if the rename did not move it
	return d.parent.Rename(spare, name)
}

func (d *destination) replaceable(name string) error {
	info, err := d.parent.Lstat(name)
	if err == nil && info.Mode().Type()&^fs.ModeSymlink != 0 {
		return errors.New("it exists, and only a file or a link can be replaced")
	}
	return err
}

func (d *destination) endFile() error {
	p := d.partial
	if p == nil {
		return nil
	}
	err := errors.Join(p.Chmod(p.mode), p.Close(), d.parent.Chtimes(p.name, time.Time{}, p.time))
	if name := path.Base(p.path); err == nil && p.name != name {
		err = d.parent.Rename(p.name, name)
	}
	if err == nil {
		d.partial = nil
	}
	return d.failed(p.path, err)
}

// finish follows the last part.
func (d *destination) finish() error {
	if err := d.endFile(); err != nil {
		return err
	}
	for _, folder := range slices.Backward(d.folders) {
		err := errors.Join(d.root.Chtimes(folder.path, time.Time{}, folder.time), d.root.Chmod(folder.path, folder.mode))
		if err != nil {
			return d.failed(folder.path, err)
		}
	}
	return nil
}

// close removes a file that did not arrive whole.
func (d *destination) close() {
	if d.partial != nil {
		d.partial.Close()
		_ = d.parent.Remove(d.partial.name) // The copy has failed already, with its own error.
	}
	if d.parent != nil {
		d.parent.Close()
	}
	d.root.Close()
}

// failed quotes the path, since a guest chose it and a terminal may show it.
func (d *destination) failed(at string, err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot write %q: %w", filepath.Join(d.root.Name(), at), err)
}
