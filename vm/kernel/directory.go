package kernel

import (
	"dormouse/proto/checkpoint"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// A directory is an open folder. The file's offset counts entries, "." and ".."
// first, but reading goes on from a name, so that removing entries meanwhile
// neither hides others nor shows them twice.
type directory struct {
	defaults
	cursor string
	skip   int64 // entries to pass over after a seek
}

const dotEntries = 2

func (*directory) read(*Process, *File, *span) error { return linux.EISDIR }

func (d *directory) seek(f *File, offset int64, whence int) (int64, error) {
	offset, err := seekWithin(f, 0, offset, whence)
	if err == nil && offset != f.offset {
		d.cursor, d.skip = "", max(offset-dotEntries, 0)
	}
	return offset, err
}

func (d *directory) save(_ *Capture, saved *checkpoint.File) {
	saved.Cursor, saved.Skip = []byte(d.cursor), d.skip
}

// list offers a file's next entries, each with the offset after it, until
// accept declines one. If it fails, some may have been accepted.
func (p *Process) list(f *File, accept func(e fs.Entry, next int64) bool) error {
	d, ok := f.object.(*directory)
	if !ok {
		return linux.ENOTDIR
	}
	if f.inode.Names == 0 {
		return linux.ENOENT
	}
	for f.offset < dotEntries {
		e := fs.Entry{Name: ".."[:f.offset+1], Type: linux.S_IFDIR}
		if inode, _ := p.k.Files.Lookup(f.inode, e.Name); inode != nil {
			e.Number = inode.Number
		}
		if !accept(e, f.offset+1) {
			return nil
		}
		f.offset++
	}
	return f.inode.List(d.cursor, func(e fs.Entry) bool {
		switch {
		case d.skip > 0:
			d.skip--
		case accept(e, f.offset+1):
			f.offset++
		default:
			return false
		}
		d.cursor = e.Name
		return true
	})
}
