package store

import (
	"context"
	"errors"
	"time"

	"dormouse/proto/api"
	"dormouse/vm/blob"
)

// Commit moves a VM to a new checkpoint.
type Commit struct {
	VM     string
	Holder string
	Epoch  uint64

	Root   blob.Hash
	Blobs  []blob.Blob // all under Root that is neither under the VM's present root nor in a kept package
	Usage  *api.Usage
	WakeAt time.Time
}

// Commit stores a checkpoint whole or not at all. It fails with ErrMoved unless the holder and the epoch are the
// VM's present ones.
func (s *Store) Commit(ctx context.Context, c *Commit) error {
	moveRoot := func(tx session) error {
		return tx.change(ErrMoved, `UPDATE vms SET root = $4, usage = $5, wake = $6 WHERE id = $1 AND holder = $2 AND epoch = $3`,
			c.VM, c.Holder, c.Epoch, c.Root[:], marshal(c.Usage), nullTime(c.WakeAt))
	}
	size := 0
	for _, b := range c.Blobs {
		size += len(b.Data)
	}
	if !overBatch(len(c.Blobs), size) {
		return s.writeBlobs(ctx, c.Blobs, moveRoot)
	}
	// A large checkpoint goes in batches, so that other VMs' commits pass between them.
	upload, err := s.Upload(ctx)
	if err != nil {
		return err
	}
	defer upload.Close()
	for _, b := range c.Blobs {
		if err := upload.Put(b); err != nil {
			return err
		}
	}
	return upload.finish(moveRoot)
}

const (
	// A package's pin outlasts by far the time for which a node trusts that it is there.
	packagePinLife = 24 * time.Hour
	packageTrust   = time.Hour
)

// KeepPackage makes sure that the store has the whole of a package, so that a commit may reference it.
// It copies the package from the image if need be. One that the image lacks came with a restored checkpoint, and
// is kept by that.
func (s *Store) KeepPackage(ctx context.Context, root blob.Hash, image blob.Source) error {
	now := time.Now().Round(0) // by the wall clock, which counts the time that a laptop is suspended
	if until, ok := s.packages.Load(root); ok && now.Before(until.(time.Time)) {
		return nil
	}
	err := s.write(ctx, func(tx session) error { return s.extendPin(tx, root.String(), packagePinLife) })
	if errors.Is(err, errPinExpired) {
		err = s.copyPackage(ctx, root, image)
	}
	if err == nil {
		s.packages.Store(root, now.Add(packageTrust))
	}
	return err
}

func (s *Store) copyPackage(ctx context.Context, root blob.Hash, image blob.Source) error {
	if _, err := image.Get(ctx, root); errors.Is(err, blob.ErrNotFound) {
		return nil
	}
	upload, err := s.Upload(ctx)
	if err != nil {
		return err
	}
	defer upload.Close()
	if err := blob.Walk(ctx, image, root, upload.Put); err != nil {
		return err
	}
	return upload.finish(func(tx session) error {
		return tx.exec(`INSERT INTO pins VALUES ($1, $2, NULL, `+s.now+` + $3) ON CONFLICT (id) DO UPDATE SET expires = excluded.expires`,
			root.String(), root[:], packagePinLife.Milliseconds())
	})
}
