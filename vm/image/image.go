// Package image is the read-only tree of programs that all VMs share.
//
// On disk an image is a folder of blobs, each named by its hash, and a file
// called "root" that names the first. One file is one blob, so a tab downloads
// only what it uses, and a checkpoint refers to a package by one hash.
package image

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"path"
	"time"

	"golang.org/x/sync/errgroup"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

const (
	// Prefix is where the image is mounted.
	Prefix = "/opt/dormouse"

	rootFile = "root"
	version  = 1
)

// fileTime is the timestamp of every file. It is constant so that a VM sees no
// change when it moves between nodes.
var fileTime = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()

// An Image is a set of packages. It never changes.
type Image struct {
	Root     *fs.Inode
	Packages []*Package

	files  iofs.FS
	holds  map[blob.Hash]bool
	owns   map[*blob.Ref]bool
	volume fs.Volume
	pkgs   *fs.Inode
}

// Open reads the list of an image's files. Their contents load as they are used.
func Open(ctx context.Context, files iofs.FS) (*Image, error) {
	name, err := iofs.ReadFile(files, rootFile)
	if errors.Is(err, iofs.ErrNotExist) {
		return nil, errors.New("the guest image has not been built: run `make build`")
	} else if err != nil {
		return nil, err
	}
	root, err := blob.ParseHash(string(name))
	if err != nil {
		return nil, err
	}
	img := &Image{files: files, volume: fs.Volume{Device: 2, RootOwned: true, Time: fileTime}}
	hashes, payload, err := blob.Read(ctx, img, root)
	if err != nil {
		return nil, err
	}
	var header checkpoint.Image
	if err := blob.Unmarshal(payload, &header); err != nil {
		return nil, err
	}
	if header.Version != version {
		return nil, fmt.Errorf("the guest image has format version %d, not %d: run `make build`", header.Version, version)
	}

	// In a tab each manifest is a download, so they are read side by side.
	manifests := make([]*manifest, len(hashes))
	group, ctx := errgroup.WithContext(ctx)
	for i, h := range hashes {
		group.Go(func() (err error) {
			manifests[i], err = readManifest(ctx, img, h)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return img, img.assemble(manifests)
}

func (img *Image) assemble(manifests []*manifest) error {
	img.Root = img.volume.Root(Prefix)
	img.pkgs = img.volume.Add(img.Root, "pkgs", linux.S_IFDIR|0o755)
	bin := img.volume.Add(img.Root, "bin", linux.S_IFDIR|0o755)
	img.holds, img.owns = map[blob.Hash]bool{}, map[*blob.Ref]bool{}
	for _, m := range manifests {
		versions := img.volume.Add(img.pkgs, m.Name, linux.S_IFDIR|0o755)
		pkg, err := m.unpack(versions)
		if err != nil {
			return err
		}
		versions.Adopt(pkg.Root)
		img.Packages = append(img.Packages, pkg)
		for _, ref := range pkg.contents {
			img.owns[ref] = true
		}
		img.holds[m.hash] = true
		for _, h := range m.refs {
			img.holds[h] = true
		}
		for _, file := range m.Files {
			if dir, name := path.Split(file.Path); dir == "bin/" {
				img.volume.Add(bin, name, linux.S_IFLNK|0o777).PointAt(path.Join("../pkgs", m.Name, m.Version, file.Path))
			}
		}
	}
	return nil
}

// Holds reports whether a blob is part of the image, and so trusted.
func (img *Image) Holds(h blob.Hash) bool { return img.holds[h] }

// Owns reports whether a Ref is one of the image's own, which all VMs share, and
// not just one to the same contents.
func (img *Image) Owns(ref *blob.Ref) bool { return img.owns[ref] }

// Get implements blob.Source.
func (img *Image) Get(_ context.Context, h blob.Hash) ([]byte, error) {
	if img.holds != nil && !img.holds[h] {
		return nil, fmt.Errorf("%w: %v", blob.ErrNotFound, h)
	}
	return iofs.ReadFile(img.files, h.String())
}

// Package returns the image's own package with that hash. Failing that it loads
// the package of another image from src, and grafts it into one filesystem for
// as long as a restored process needs it.
func (img *Image) Package(ctx context.Context, h blob.Hash, src blob.Source, into *fs.FS) (*Package, error) {
	for _, pkg := range img.Packages {
		if pkg.Hash == h {
			return pkg, nil
		}
	}
	m, err := readManifest(ctx, src, h)
	if err != nil {
		return nil, err
	}
	versions, _ := into.Lookup(img.pkgs, m.Name)
	if versions == nil {
		versions = img.volume.Child(img.pkgs, m.Name, linux.S_IFDIR|0o755)
		into.Graft(img.pkgs, m.Name, versions)
	}
	pkg, err := m.unpack(versions)
	if err == nil {
		into.Graft(versions, m.Version, pkg.Root)
	}
	return pkg, err
}
