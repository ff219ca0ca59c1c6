package client

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"dormouse/proto/api"
)

// Download copies a file or folder out of a VM, with its modes, times and links. As with cp -R, the copy goes inside
// local if that is a folder or ends in a slash, and otherwise takes its name. Nothing is written anywhere else,
// whatever the VM's links, or those left by an earlier copy, say. Progress may be nil.
func (c *Client) Download(ctx context.Context, vm, remote, local string, progress func(Transfer)) (Transfer, error) {
	vm, err := c.Resolve(ctx, vm)
	if err != nil {
		return Transfer{}, err
	}
	there, err := c.stat(ctx, vm, remote)
	if err != nil {
		return Transfer{}, err
	}
	req := &api.ReadFileRequest{Vm: vm, Path: api.EscapePath(remote)}
	if there.GetKind() == api.FileKind_FILE_KIND_DIRECTORY {
		// The dot follows a link to a folder.
		req.Path, req.Recursive = inside(req.Path, "."), true
	}

	folder, name := filepath.Split(local)
	if info, err := os.Stat(local); err == nil && info.IsDir() || strings.HasSuffix(local, "/") {
		folder, name = local, nameInside(remote)
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return Transfer{}, err
		}
	}

	var m meter
	err = c.persist(ctx, func(ctx context.Context, a *attempt) error {
		stream, err := c.ReadFile(ctx, req)
		if err != nil {
			return err
		}
		tree, err := newDestination(inside(folder, "."), name)
		if err != nil {
			return err
		}
		defer tree.close()
		m = meter{progress: progress}
		err = each(stream, func(part *api.ReadFileResponse) error {
			if part.File.GetKind() == api.FileKind_FILE_KIND_SPECIAL {
				m.Skipped = append(m.Skipped, inside(remote, api.UnescapePath(part.File.Path)))
				return nil
			}
			m.count(part.File != nil, len(part.Data))
			return tree.write(part)
		})
		if err != nil {
			return err
		}
		return tree.finish()
	})
	return m.Transfer, err
}

// Get writes out the contents of one file in a VM.
func (c *Client) Get(ctx context.Context, vm, remote string, w io.Writer) error {
	return c.persist(ctx, func(ctx context.Context, a *attempt) error {
		stream, err := c.ReadFile(ctx, &api.ReadFileRequest{Vm: vm, Path: api.EscapePath(remote)})
		if err != nil {
			return err
		}
		return each(stream, func(part *api.ReadFileResponse) error {
			a.final = true
			return write(w, part.Data)
		})
	})
}
