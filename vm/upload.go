package vm

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm/fs"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

// An upload writes each file with no name, and names it when it is whole. So it
// counts against the limits and can leave memory, yet a cut upload harms nothing.
type upload struct {
	m *Machine
	// How far it has got in the current batch.
	part    int
	begun   bool
	written int

	path   string
	info   *api.FileInfo
	staged *fs.Inode
	// Folders get their modes and times last, since filling them needs the one
	// and changes the other.
	folders []uploadedFolder
}

type uploadedFolder struct {
	inode *fs.Inode
	mode  uint32
	info  *api.FileInfo
}

func (u *upload) release() {
	if u.staged != nil {
		u.staged.Release()
		u.staged = nil
	}
	for _, f := range slices.Backward(u.folders) {
		_ = stamp(f.inode, f.mode, f.info) // it was writable when it was listed
		f.inode.Release()
	}
	u.folders = nil
	u.m.k.Touch()
}

func (m *Machine) writeFiles(ctx context.Context, r *machine.WriteFiles) error {
	err := m.k.Do(ctx, func(w *kernel.Waiter) error {
		t, u, err := transferOf(m, r.TransferId, r.Sequence, func() *upload { return &upload{m: m} })
		if err != nil || r.Sequence < t.sequence {
			return err
		}
		m.k.Touch()
		if err := u.apply(w, r); err != nil {
			return m.explain(err, "write", u.path)
		}
		u.part = 0
		t.sequence++
		return nil
	})
	if err != nil || !r.Last {
		return err
	}
	return m.durable(ctx)
}

func (u *upload) apply(w *kernel.Waiter, r *machine.WriteFiles) error {
	if err := u.m.k.Throttle(w); err != nil {
		return err
	}
	for stop := u.part + stride; u.part < len(r.Parts); u.part, u.begun, u.written = u.part+1, false, 0 {
		if u.part == stop {
			return w.Yield()
		}
		part := r.Parts[u.part]
		if part.File != nil && !u.begun {
			if err := u.publish(); err != nil {
				return err
			}
			if err := u.begin(part.File); err != nil {
				return err
			}
			u.begun = true
		}
		if len(part.Data) == 0 {
			continue
		}
		if u.staged == nil {
			return status.Errorf(status.InvalidArgument, "data must follow the start of a regular file")
		}
		n, err := u.staged.Write(u.staged.Size, part.Data[u.written:])
		if u.written += n; err != nil {
			return err
		}
	}
	if !r.Last {
		return nil
	}
	err := u.publish()
	if err == nil {
		u.release()
	}
	return err
}

// locate is Locate that makes missing folders on the way.
func (u *upload) locate(name string, follow fs.Follow) (fs.Place, error) {
	files := u.m.k.Files
	place, err := files.Locate(nil, name, follow)
	parent, _ := path.Split(strings.TrimRight(name, "/"))
	if !errors.Is(err, linux.ENOENT) || parent == "" {
		return place, err
	}
	if place, err = u.locate(parent, fs.Always); err == nil && place.Inode == nil {
		_, err = files.Create(place, linux.S_IFDIR|0o755)
	}
	if err != nil {
		return place, err
	}
	return files.Locate(nil, name, follow)
}

func (u *upload) begin(info *api.FileInfo) (err error) {
	if u.path, err = checkPath(info.Path); err != nil {
		return err
	}
	if info.ModifyTime != nil && !info.ModifyTime.IsValid() {
		return status.Errorf(status.InvalidArgument, "the modify_time of %q is not a valid time", u.path)
	}
	files, follow := u.m.k.Files, fs.Always
	if info.Kind == api.FileKind_FILE_KIND_SYMLINK || info.Kind == api.FileKind_FILE_KIND_HARD_LINK {
		follow = fs.Never
	}
	place, err := u.locate(u.path, follow)
	if err != nil {
		return err
	}
	switch u.info = info; info.Kind {
	case api.FileKind_FILE_KIND_UNSPECIFIED, api.FileKind_FILE_KIND_REGULAR:
		if err = replaceable(place); err == nil {
			u.staged, err = files.CreateUnnamed(0o644)
		}
		return err
	case api.FileKind_FILE_KIND_DIRECTORY:
		return u.makeFolder(place)
	case api.FileKind_FILE_KIND_SYMLINK:
		return u.makeSymlink(place)
	case api.FileKind_FILE_KIND_HARD_LINK:
		original, err := files.Find(nil, absolute(info.Target), fs.Never)
		if err != nil || original == place.Inode {
			return err
		}
		if !original.IsRegular() || !original.Volume().Writable() {
			return linux.EPERM
		}
		return u.replace(place, func(at fs.Place) error { return files.Link(at, original) })
	}
	return status.Errorf(status.InvalidArgument, "cannot write %q: only files, folders and links can be", u.path)
}

func replaceable(place fs.Place) error {
	if place.Slash || place.Inode != nil && place.Inode.IsDir() {
		return linux.EISDIR
	}
	return place.Dir.Permit(linux.W_OK)
}

// replace frees a name and fills it, with nothing in between.
func (u *upload) replace(place fs.Place, fill func(fs.Place) error) error {
	files := u.m.k.Files
	if err := replaceable(place); err != nil {
		return err
	}
	if place.Inode == nil {
		return fill(place)
	}
	// Filling a spare name first means that a failure leaves the old file.
	spare := fs.Place{Dir: place.Dir, Name: "\x00"}
	if _, err := files.Lookup(spare.Dir, spare.Name); err != nil {
		return err
	}
	if err := fill(spare); err != nil {
		return err
	}
	spare.Inode, _ = files.Lookup(spare.Dir, spare.Name) // it has just been made
	return files.Rename(spare, place, 0)
}

func (u *upload) makeFolder(place fs.Place) (err error) {
	dir := place.Inode
	if dir == nil {
		if dir, err = u.m.k.Files.Create(place, linux.S_IFDIR|0o755); err != nil {
			return err
		}
	} else if !dir.IsDir() {
		return linux.ENOTDIR
	}
	mode := dir.Mode
	if err := dir.Chmod(mode | 0o700); err != nil {
		return err
	}
	dir.Hold()
	u.folders = append(u.folders, uploadedFolder{dir, mode, u.info})
	return nil
}

func (u *upload) makeSymlink(place fs.Place) error {
	target := api.UnescapePath(u.info.Target)
	if target == "" || strings.Contains(target, "\x00") {
		return status.Errorf(status.InvalidArgument, "the link %q needs a target", u.path)
	}
	return u.replace(place, func(at fs.Place) error {
		link, err := u.m.k.Files.Symlink(at, target)
		if err != nil {
			return err
		}
		return stamp(link, link.Mode, &api.FileInfo{ModifyTime: u.info.ModifyTime})
	})
}

// publish gives the staged file its name.
func (u *upload) publish() error {
	if u.staged == nil {
		return nil
	}
	place, err := u.locate(u.path, fs.Always)
	if err != nil {
		return err
	}
	mode := u.staged.Mode
	if place.Inode != nil && place.Inode.IsRegular() {
		mode = place.Inode.Mode
	}
	if err := stamp(u.staged, mode, u.info); err != nil {
		return err
	}
	if err := u.replace(place, func(at fs.Place) error { return u.m.k.Files.Link(at, u.staged) }); err != nil {
		return err
	}
	u.staged.Release()
	u.staged = nil
	return nil
}

// stamp sets the mode and time that were asked for, or else the given mode.
func stamp(n *fs.Inode, mode uint32, info *api.FileInfo) error {
	if info.Mode != nil {
		mode = *info.Mode
	}
	if err := n.Chmod(mode); err != nil || info.ModifyTime == nil {
		return err
	}
	modified, err := linux.Timespec{Sec: info.ModifyTime.Seconds, Nsec: info.ModifyTime.Nanos}.Nanoseconds()
	if err != nil {
		return err
	}
	return n.SetTimes(modified, modified)
}
