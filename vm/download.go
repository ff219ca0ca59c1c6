package vm

import (
	"context"
	"path"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm/fs"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
)

const (
	maxBatchBytes = 1 << 20
	// partOverhead is what a file counts for in a batch, besides its path and contents.
	partOverhead = 512
)

// A download walks a tree, a batch at a time. It holds the inodes that it is in,
// so what a guest removes meanwhile is still sent whole.
type download struct {
	m       *Machine
	started bool
	trail   []*visit
	linked  map[*fs.Inode]string // files with several names, by the first
	batch   *machine.FileBatch   // the one being filled, or the last that was
	size    int
}

type visit struct {
	inode  *fs.Inode
	path   string
	after  string // in a folder
	offset int64  // in a file
	length int64
}

func (d *download) release() {
	for len(d.trail) > 0 {
		d.leave()
	}
}

func (m *Machine) readFiles(ctx context.Context, r *machine.ReadFiles) (batch *machine.FileBatch, err error) {
	top, err := checkPath(r.Request.GetPath())
	if err != nil {
		return nil, err
	}
	err = m.k.Do(ctx, func(*kernel.Waiter) error {
		t, d, err := transferOf(m, r.TransferId, r.Sequence, func() *download { return &download{m: m, linked: map[*fs.Inode]string{}} })
		if err != nil {
			return err
		}
		if r.Sequence == t.sequence {
			if err := d.fill(top, r.Request.Recursive); err != nil {
				if len(d.trail) > 0 {
					top = path.Join(top, d.trail[len(d.trail)-1].path)
				}
				return m.explain(err, "read", top)
			}
			t.sequence++
		}
		batch = d.batch
		return nil
	})
	return batch, err
}

func (d *download) fill(top string, recursive bool) error {
	if d.size == 0 {
		d.batch = new(machine.FileBatch)
	}
	if !d.started {
		follow := fs.Always
		if recursive {
			follow = fs.IfSlash
		}
		n, err := d.m.k.Files.Find(nil, top, follow)
		switch {
		case err != nil:
			return err
		case n.IsDir() && !recursive:
			return linux.EISDIR
		case !n.IsRegular() && !recursive:
			return linux.EINVAL
		}
		d.enter(".", n)
		d.started = true
	}
	for len(d.trail) > 0 && d.size < maxBatchBytes {
		if err := d.step(d.trail[len(d.trail)-1]); err != nil {
			return err
		}
	}
	d.batch.Last, d.size = len(d.trail) == 0, 0
	return nil
}

func (d *download) enter(name string, n *fs.Inode) {
	info := fileInfo(name, n)
	d.batch.Parts = append(d.batch.Parts, &api.ReadFileResponse{File: info})
	d.size += partOverhead + len(name) + len(n.Target)
	if first, seen := d.linked[n]; seen {
		info.Kind, info.Target, info.Size = api.FileKind_FILE_KIND_HARD_LINK, api.EscapePath(first), 0
		return
	} else if n.IsRegular() && n.Names > 1 {
		d.linked[n] = name
	}
	// What is made up on demand, as /proc is, has no contents to copy.
	if n.IsRegular() || n.IsDir() && n.Virtual == nil {
		n.Hold()
		d.trail = append(d.trail, &visit{inode: n, path: name, length: n.Size})
	}
}

func (d *download) leave() {
	d.trail[len(d.trail)-1].inode.Release()
	d.trail = d.trail[:len(d.trail)-1]
}

func (d *download) step(v *visit) error {
	if v.inode.IsDir() {
		name, n, err := d.m.nextEntry(v.inode, v.after)
		switch {
		case err != nil:
			return err
		case name == "":
			d.leave()
		case len(v.path)+len(name) >= linux.PATH_MAX:
			return linux.ENAMETOOLONG
		default:
			v.after = name
			d.enter(path.Join(v.path, name), n)
		}
		return nil
	}
	view, err := v.inode.View(v.offset)
	if err != nil {
		return err
	}
	// A file that grows is sent as long as it was announced to be.
	if view = view[:min(int64(len(view)), v.length-v.offset, maxBatchBytes)]; len(view) == 0 {
		d.leave()
		return nil
	}
	if len(d.batch.Parts) == 0 {
		d.batch.Parts = append(d.batch.Parts, new(api.ReadFileResponse))
	}
	part := d.batch.Parts[len(d.batch.Parts)-1]
	if part.Data == nil {
		part.Data = make([]byte, 0, min(v.length-v.offset, int64(maxBatchBytes-d.size+len(view))))
	}
	part.Data = append(part.Data, view...)
	v.offset, d.size = v.offset+int64(len(view)), d.size+len(view)
	return nil
}
