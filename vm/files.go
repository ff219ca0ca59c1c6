package vm

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"dormouse/proto/api"
	"dormouse/vm/fs"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

const (
	maxPage = 1000
	// stride is how many files a call deals with before it lets others have the lock.
	stride = 256
)

// checkPath returns the guest's spelling of a path that a call requires.
func checkPath(path string) (string, error) {
	if path == "" || strings.Contains(path, "\x00") {
		return "", status.Errorf(status.InvalidArgument, "%q is not a path", path)
	}
	return absolute(path), nil
}

// explain is kernel.Explain that names the limit behind ENOSPC.
func (m *Machine) explain(err error, doing, path string) error {
	if limit := m.k.Files.Limit; errors.Is(err, linux.ENOSPC) && m.k.Files.Used().Inodes >= limit.Inodes {
		return kernel.Exhausted("inodes", limit.Inodes)
	} else if errors.Is(err, linux.ENOSPC) {
		return kernel.Exhausted("file_bytes", limit.Bytes)
	}
	return kernel.Explain(err, "cannot %s %q", doing, path)
}

func fileInfo(path string, n *fs.Inode) *api.FileInfo {
	info := &api.FileInfo{
		Path: api.EscapePath(path), Kind: api.FileKind_FILE_KIND_SPECIAL, Mode: new(n.Mode & linux.S_IPERM),
		Size: n.Size, ModifyTime: timestamppb.New(time.Unix(0, n.Modified)), Target: api.EscapePath(n.Target),
	}
	switch n.Type() {
	case linux.S_IFREG:
		info.Kind = api.FileKind_FILE_KIND_REGULAR
	case linux.S_IFDIR:
		info.Kind = api.FileKind_FILE_KIND_DIRECTORY
	case linux.S_IFLNK:
		info.Kind = api.FileKind_FILE_KIND_SYMLINK
	}
	return info
}

// nextEntry returns the first thing in a folder after a name, or no name.
func (m *Machine) nextEntry(dir *fs.Inode, after string) (name string, n *fs.Inode, err error) {
	if err := dir.List(after, func(e fs.Entry) bool { name = e.Name; return false }); err != nil || name == "" {
		return "", nil, err
	}
	if n, err = m.k.Files.Lookup(dir, name); n == nil && err == nil {
		err = linux.ENOENT
	}
	return name, n, err
}

func (m *Machine) listFiles(ctx context.Context, r *api.ListFilesRequest) (*api.ListFilesResponse, error) {
	path, err := checkPath(cmp.Or(r.Path, "."))
	if err != nil {
		return nil, err
	}
	token, err := base64.RawURLEncoding.DecodeString(r.PageToken)
	if err != nil || r.PageSize < 0 {
		return nil, status.Errorf(status.InvalidArgument, "page_token must be one that ListFiles returned, and page_size not negative")
	}
	after, size, page := string(token), maxPage, new(api.ListFilesResponse)
	if r.PageSize > 0 {
		size = min(size, int(r.PageSize))
	}
	list := func() error {
		dir, err := m.k.Files.Find(nil, path, fs.Always)
		if err != nil {
			return err
		}
		for page.File = fileInfo(path, dir); dir.IsDir(); {
			name, n, err := m.nextEntry(dir, after)
			if err != nil || name == "" {
				return err
			}
			if len(page.Entries) == size {
				page.NextPageToken = base64.RawURLEncoding.EncodeToString([]byte(after))
				break
			}
			page.Entries, after = append(page.Entries, fileInfo(name, n)), name
		}
		return nil
	}
	return page, m.k.Do(ctx, func(*kernel.Waiter) error { return m.explain(list(), "list", path) })
}

func (m *Machine) removeFile(ctx context.Context, r *api.RemoveFileRequest, id once) error {
	path, err := checkPath(r.Path)
	if err != nil {
		return err
	}
	// The walk holds nothing between attempts: it keeps names, and finds them again.
	var below []string
	err = m.doOnce(ctx, id, func(w *kernel.Waiter) error {
		top, err := m.k.Files.Locate(nil, path, fs.Never)
		if err == nil {
			m.k.Touch()
			err = m.remove(w, top, r.Recursive, &below)
		}
		return m.explain(err, "remove", path)
	})
	if err != nil {
		return err
	}
	return m.durable(ctx)
}

// remove deletes depth first, from the folder that is some names below the top.
func (m *Machine) remove(w *kernel.Waiter, top fs.Place, recursive bool, below *[]string) error {
	files, trail := m.k.Files, []fs.Place{top}
	for i, name := range *below {
		dir := trail[i].Inode
		if dir == nil {
			break
		}
		n, err := files.Lookup(dir, name)
		if err != nil {
			return err
		} else if n == nil {
			break
		}
		trail = append(trail, fs.Place{Dir: dir, Name: name, Inode: n})
	}
	*below = (*below)[:len(trail)-1]
	for range stride + len(trail) {
		at := trail[len(trail)-1]
		var err error
		if at.Inode != nil && at.Inode.IsDir() {
			err = files.Rmdir(at)
		} else {
			err = files.Unlink(at)
		}
		if recursive && errors.Is(err, linux.ENOTEMPTY) && at.Name != ".." {
			name, n, err := m.nextEntry(at.Inode, "")
			if err != nil {
				return err
			}
			if err := at.Inode.Chmod(at.Inode.Mode | 0o700); err != nil {
				return err
			}
			trail, *below = append(trail, fs.Place{Dir: at.Inode, Name: name, Inode: n}), append(*below, name)
			continue
		}
		if err != nil || len(trail) == 1 {
			return err
		}
		trail, *below = trail[:len(trail)-1], (*below)[:len(trail)-2]
	}
	return w.Yield()
}
