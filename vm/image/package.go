package image

import (
	"context"
	"encoding/binary"
	"fmt"
	iofs "io/fs"
	"path"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// maxFiles bounds the memory that a forged package can take.
const maxFiles = 100_000

// A Package is one program's files.
type Package struct {
	Name, Version, Licence string
	Hash                   blob.Hash
	Root                   *fs.Inode
	// Commands are its executable files, including those that only its own scripts run.
	Commands []*fs.Inode

	contents []*blob.Ref
}

// PackageOf returns the package that a file is part of, or nil.
func PackageOf(n *fs.Inode) *Package {
	pkg, _ := n.Volume().Tag.(*Package)
	return pkg
}

// Ungraft takes a package of another image out of a filesystem.
func (p *Package) Ungraft(from *fs.FS) { from.Graft(p.Root.Parent(), p.Version, nil) }

type manifest struct {
	checkpoint.Package
	hash blob.Hash
	refs []blob.Hash
}

func readManifest(ctx context.Context, src blob.Source, h blob.Hash) (*manifest, error) {
	refs, payload, err := blob.Read(ctx, src, h)
	if err != nil {
		return nil, err
	}
	m := &manifest{hash: h, refs: refs}
	return m, blob.Unmarshal(payload, &m.Package)
}

// unpack builds the package's tree beneath a folder, without listing it there.
func (m *manifest) unpack(versions *fs.Inode) (*Package, error) {
	malformed := fmt.Errorf("%w: package %q is malformed", blob.ErrCorrupt, m.Name)
	if len(m.Files) > maxFiles {
		return nil, malformed
	}
	pkg := &Package{Name: m.Name, Version: m.Version, Licence: m.Licence, Hash: m.hash}
	volume := &fs.Volume{Device: uint64(binary.LittleEndian.Uint32(m.hash[:])) | 0x100, RootOwned: true, Time: fileTime, Tag: pkg}
	pkg.Root = volume.Child(versions, m.Version, linux.S_IFDIR|0o755)
	files := map[string]*fs.Inode{".": pkg.Root}
	for _, file := range m.Files {
		dir := files[path.Dir(file.Path)]
		if dir == nil || !dir.IsDir() || !iofs.ValidPath(file.Path) || files[file.Path] != nil {
			return nil, malformed
		}
		n := volume.Add(dir, path.Base(file.Path), file.Mode)
		files[file.Path] = n
		switch {
		case n.IsDir():
		case n.IsSymlink():
			n.PointAt(file.Target)
		case n.IsRegular() && file.Size >= 0 && int64(file.ContentLink-1) < int64(len(m.refs)):
			n.Fill(blob.Stored(m.refs[file.ContentLink-1]), file.Size)
			if pkg.contents = append(pkg.contents, n.Blob()); file.Mode&0o111 != 0 {
				pkg.Commands = append(pkg.Commands, n)
			}
		default:
			return nil, malformed
		}
	}
	return pkg, nil
}
