package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dormouse/vm/blob"
)

func TestCollectKeepsWhatARootReaches(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		vm := f.create("vm")
		require.NoError(t, f.commit(vm, under(leaves(0, 5000, 8)...)...), "more than a batch, and more than a page of the sweep")
		fork, err := f.Fork(f.ctx, vm.ID, *newVM("fork"), once())
		require.NoError(t, err)
		require.NoError(t, f.commit(vm, under(leaves(0, 2, 8)...)[2]))
		require.Zero(t, f.collect())
		require.NoError(t, f.check(fork.Root))

		pin, err := f.Pin(f.ctx, fork.ID)
		require.NoError(t, err)
		require.NoError(t, f.Delete(f.ctx, fork.ID, ""))
		require.Zero(t, f.collect())
		require.NoError(t, f.check(pin.Root))

		pin.Close()
		require.Equal(t, 4999, f.collect())
		require.NoError(t, f.check(f.find("vm").Root))
		_, err = f.Collect(f.ctx, Collection{Spacing: time.Hour})
		require.ErrorIs(t, err, ErrTooSoon)
	})
}

func TestAnUploadOutlastsCollections(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		upload, err := f.Upload(f.ctx)
		require.NoError(t, err)
		defer upload.Close()
		vm := newVM("imported")
		for _, b := range under(leaves(0, 3, 10)...) {
			require.NoError(t, upload.Put(b))
			require.NoError(t, upload.Flush())
			require.Zero(t, f.collect())
			vm.Root = b.Hash
		}
		_, err = upload.Create(vm, once())
		require.NoError(t, err)
		require.NoError(t, f.check(f.find("imported").Root))
	})
}

func TestAnUploadWhosePinExpiredMakesNoVM(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		upload, err := f.Upload(f.ctx)
		require.NoError(t, err)
		defer upload.Close()
		require.NoError(t, errors.Join(upload.Put(leaf(0, 10)), upload.Flush()))
		require.NoError(t, f.write(f.ctx, func(tx session) error { return tx.exec(`UPDATE pins SET expires = 0`) }))
		require.Equal(t, 1, f.collect())
		_, err = upload.Create(newVM("imported"), once())
		require.ErrorIs(t, err, errPinExpired)
	})
}

func TestAPackageIsKeptByItsPinAndThenByItsUsers(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		var image blob.Memory
		pkg := under(leaves(0, 3, 10)...)
		for _, b := range pkg {
			require.NoError(t, image.Put(b))
		}
		require.NoError(t, f.KeepPackage(f.ctx, pkg[3].Hash, &image))
		require.NoError(t, f.KeepPackage(f.ctx, leaf(9, 10).Hash, &image), "one of another image")
		require.Zero(t, f.collect())

		vm := f.create("vm")
		require.NoError(t, f.commit(vm, under(pkg[3])[1]))
		require.NoError(t, f.write(f.ctx, func(tx session) error { return tx.exec(`UPDATE pins SET expires = 0`) }))
		require.Zero(t, f.collect())
		require.NoError(t, f.Delete(f.ctx, vm.ID, "a"))
		require.Equal(t, 5, f.collect())
	})
}

// Every writer draws from the same few leaves, so they keep reviving blobs that the collector has found dead.
func TestCollectRacesCommitsForksExportsAndImports(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		const writers, rounds = 4, 12
		pool := append(leaves(0, 30, 20), leaves(30, 30, 48<<10)...)
		var running atomic.Int32
		running.Store(writers)
		require.NoError(t, errors.Join(together(writers+2, func(i int) (err error) {
			if i >= writers {
				for err == nil && running.Load() > 0 {
					_, err = f.Collect(f.ctx, Collection{Grace: time.Duration(i-writers) * 5 * time.Millisecond})
				}
				return err
			}
			defer running.Add(-1)
			random := rand.New(rand.NewPCG(1, uint64(i)))
			draw := func() []blob.Blob {
				some := make([]blob.Blob, 5)
				for i := range some {
					some[i] = pool[random.IntN(len(pool))]
				}
				return under(some...)
			}
			vm := f.create(fmt.Sprint("vm", i))
			for round := 0; err == nil && round < rounds; round++ {
				err = churn(f, vm, draw)
			}
			return errors.Join(err, f.Delete(f.ctx, vm.ID, "a"))
		})...))
		f.collect()
		require.Zero(t, f.blobCount())
	})
}

// churn commits, forks, pins, imports and commits again, and then reads all that it should still be able to.
func churn(f *fixture, vm *VM, draw func() []blob.Blob) error {
	first := draw()
	if err := f.commit(vm, first...); err != nil {
		return err
	}
	fork, err := f.Fork(f.ctx, vm.ID, *newVM(NewID()[:9]), once())
	if err != nil {
		return err
	}
	second := draw()
	// It keeps a leaf of the first without sending it again.
	if err := f.commit(vm, append(second, under(first[0], second[len(second)-1])[2])...); err != nil {
		return err
	}
	pin, err := f.Pin(f.ctx, vm.ID)
	if err != nil {
		return err
	}
	defer pin.Close()
	if err := f.commit(vm, draw()...); err != nil {
		return err
	}
	upload, err := f.Upload(f.ctx)
	if err != nil {
		return err
	}
	imported := newVM(NewID()[:9])
	for _, b := range draw() {
		err, imported.Root = errors.Join(err, upload.Put(b)), b.Hash
	}
	_, createErr := upload.Create(imported, once())
	upload.Close()
	return errors.Join(err, createErr,
		f.check(fork.Root), f.check(pin.Root), f.check(imported.Root), f.check(f.find(vm.ID).Root),
		f.Delete(f.ctx, fork.ID, ""), f.Delete(f.ctx, imported.ID, ""))
}
