package client

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// A Transfer says how far a copy has got.
type Transfer struct {
	// Files counts files, folders and links.
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
	// Skipped names the FIFOs, sockets and devices, which are never copied.
	Skipped []string `json:"skipped,omitempty"`
}

// A meter keeps a transfer's count, and reports each change.
type meter struct {
	Transfer
	progress func(Transfer)
}

func (m *meter) count(startsFile bool, bytes int) {
	if startsFile {
		m.Files++
	}
	m.Bytes += int64(bytes)
	if m.progress != nil {
		m.progress(m.Transfer)
	}
}

// nameInside is the name that a copy takes inside a folder. As with cp, "dir/." stands for dir's contents.
func nameInside(source string) string {
	if name := path.Base(source); name != ".." && name != "/" {
		return name
	}
	return "."
}

// Upload copies a local file or folder into a VM, with its modes, times and links, and returns once it is durable.
// As with cp -R, the copy goes inside remote if that is a folder or ends in a slash, and otherwise takes its name.
// Progress may be nil.
func (c *Client) Upload(ctx context.Context, local, vm, remote string, progress func(Transfer)) (Transfer, error) {
	info, err := os.Stat(local)
	if err != nil {
		return Transfer{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return Transfer{}, fmt.Errorf("%s is neither a file nor a folder", local)
	}
	if vm, err = c.Resolve(ctx, vm); err != nil {
		return Transfer{}, err
	}
	there, err := c.stat(ctx, vm, remote)
	if err != nil && status.Code(err) != codes.NotFound {
		return Transfer{}, err
	}
	if there.GetKind() == api.FileKind_FILE_KIND_DIRECTORY || strings.HasSuffix(remote, "/") {
		remote = inside(remote, nameInside(local))
	}

	var done Transfer
	err = c.upload(ctx, vm, func(u *upload, _ *attempt) error {
		u.progress = progress
		defer func() { done = u.Transfer }()
		if info.IsDir() && path.Base(remote) == "." {
			// Only the contents are copied: the folder that takes them keeps its own mode.
			if err := u.send(&api.FileInfo{Path: api.EscapePath(remote), Kind: api.FileKind_FILE_KIND_DIRECTORY}, nil); err != nil {
				return err
			}
			return u.children(local, remote)
		}
		return u.entry(local, remote, info)
	})
	return done, err
}

// inside joins without cleaning, since ".." after a link is for the kernel to resolve.
func inside(folder, name string) string {
	if folder == "" {
		return name
	}
	return strings.TrimSuffix(folder, "/") + "/" + name
}

// Put writes one file in a VM, and returns once it is durable. The file appears whole or not at all.
func (c *Client) Put(ctx context.Context, vm, remote string, r io.Reader) error {
	return c.upload(ctx, vm, func(u *upload, a *attempt) error {
		a.final = true
		return u.contents(&api.FileInfo{Path: api.EscapePath(remote)}, r)
	})
}

func (c *Client) stat(ctx context.Context, vm, remote string) (*api.FileInfo, error) {
	listing, err := c.ListFiles(ctx, &api.ListFilesRequest{Vm: vm, Path: api.EscapePath(remote), PageSize: 1})
	return listing.GetFile(), err
}

type upload struct {
	meter
	vm     string // until the first message has carried it
	stream rpc.VMService_WriteFileClient
	buffer []byte
	linked map[[2]uint64]string // by device and inode, where each file with several names went first
}

// upload starts again from the top if the connection is lost.
func (c *Client) upload(ctx context.Context, vm string, send func(*upload, *attempt) error) error {
	return c.persist(ctx, func(ctx context.Context, a *attempt) error {
		stream, err := c.WriteFile(ctx)
		if err != nil {
			return err
		}
		u := &upload{vm: vm, stream: stream, buffer: make([]byte, partBytes), linked: map[[2]uint64]string{}}
		if err := sendError(send(u, a)); err != nil {
			return err
		}
		_, err = stream.CloseAndRecv()
		return err
	})
}

func (u *upload) entry(local, remote string, info fs.FileInfo) error {
	file := &api.FileInfo{
		Path:       api.EscapePath(remote),
		Mode:       proto.Uint32(uint32(info.Mode().Perm())),
		ModifyTime: timestamppb.New(info.ModTime()),
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		file.Kind = api.FileKind_FILE_KIND_DIRECTORY
		if err := u.send(file, nil); err != nil {
			return err
		}
		return u.children(local, remote)
	case fs.ModeSymlink:
		target, err := os.Readlink(local)
		if err != nil {
			return err
		}
		file.Kind, file.Target = api.FileKind_FILE_KIND_SYMLINK, api.EscapePath(target)
		return u.send(file, nil)
	case 0:
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
			inode := [2]uint64{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev's type depends on the system
			if first, seen := u.linked[inode]; seen {
				file.Kind, file.Target = api.FileKind_FILE_KIND_HARD_LINK, first
				return u.send(file, nil)
			}
			u.linked[inode] = file.Path
		}
		// Without O_NONBLOCK, os would spend five more system calls on trying to poll the file.
		r, err := os.OpenFile(local, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer r.Close()
		return u.contents(file, r)
	}
	u.Skipped = append(u.Skipped, local)
	return nil
}

func (u *upload) children(local, remote string) error {
	entries, err := os.ReadDir(local)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := u.entry(inside(local, entry.Name()), inside(remote, entry.Name()), info); err != nil {
			return err
		}
	}
	return nil
}

func (u *upload) contents(file *api.FileInfo, r io.Reader) error {
	return parts(r, u.buffer, func(data []byte) error {
		defer func() { file = nil }()
		return u.send(file, data)
	})
}

func (u *upload) send(file *api.FileInfo, data []byte) error {
	message := &api.WriteFileRequest{Vm: u.vm, File: file, Data: data}
	u.vm = ""
	u.count(file != nil, len(data))
	return u.stream.Send(message)
}
