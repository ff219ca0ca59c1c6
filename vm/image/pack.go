package image

import (
	"errors"
	"fmt"
	iofs "io/fs"
	"os"
	"path/filepath"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/linux"
)

// A Source is an installed package: Dir holds what belongs under its prefix.
type Source struct {
	Name, Version, Licence, Dir string
}

// Pack writes an image into a folder, and removes the blobs of any earlier one.
func Pack(dir string, sources []Source) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	p := packer{dir: dir, kept: map[blob.Hash]bool{}}
	var packages []blob.Hash
	for _, src := range sources {
		h, err := p.pack(src)
		if err != nil {
			return fmt.Errorf("packing %s: %w", src.Name, err)
		}
		packages = append(packages, h)
	}
	root, err := p.put(packages, blob.Marshal(&checkpoint.Image{Version: version}))
	if err != nil {
		return err
	}
	if err := p.write(rootFile, []byte(root.String())); err != nil {
		return err
	}
	return p.prune()
}

type packer struct {
	dir  string
	kept map[blob.Hash]bool
}

func (p *packer) pack(src Source) (blob.Hash, error) {
	manifest := &checkpoint.Package{Name: src.Name, Version: src.Version, Licence: src.Licence}
	var refs []blob.Hash
	files := os.DirFS(src.Dir)
	err := iofs.WalkDir(files, ".", func(path string, entry iofs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		file := &checkpoint.PackageFile{Path: path}
		manifest.Files = append(manifest.Files, file)
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			file.Mode = linux.S_IFDIR | 0o755
			return nil
		case info.Mode()&iofs.ModeSymlink != 0:
			file.Mode = linux.S_IFLNK | 0o777
			file.Target, err = iofs.ReadLink(files, path)
			return err
		case info.Mode()&0o100 != 0:
			file.Mode = linux.S_IFREG | 0o755
		default:
			file.Mode = linux.S_IFREG | 0o644
		}
		contents, err := iofs.ReadFile(files, path)
		if err != nil {
			return err
		}
		h, err := p.put(nil, contents)
		refs = append(refs, h)
		file.Size, file.ContentLink = int64(len(contents)), uint32(len(refs))
		return err
	})
	if err != nil {
		return blob.Hash{}, err
	}
	return p.put(refs, blob.Marshal(manifest))
}

func (p *packer) put(refs []blob.Hash, payload []byte) (blob.Hash, error) {
	if len(payload) > blob.MaxPayload {
		return blob.Hash{}, fmt.Errorf("a file of %d bytes is too large for the image", len(payload))
	}
	h := blob.Sum(refs, payload)
	p.kept[h] = true
	if _, err := os.Stat(filepath.Join(p.dir, h.String())); !errors.Is(err, iofs.ErrNotExist) {
		return h, err
	}
	return h, p.write(h.String(), blob.NewSmall(refs, payload).Data)
}

// write never leaves half a file, which a later Pack would take for whole.
func (p *packer) write(name string, data []byte) error {
	partial := filepath.Join(p.dir, ".partial")
	if err := os.WriteFile(partial, data, 0o644); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(p.dir, name))
}

func (p *packer) prune() error {
	entries, err := os.ReadDir(p.dir)
	for _, entry := range entries {
		if h, notBlob := blob.ParseHash(entry.Name()); notBlob == nil && !p.kept[h] {
			err = errors.Join(err, os.Remove(filepath.Join(p.dir, entry.Name())))
		}
	}
	return err
}
