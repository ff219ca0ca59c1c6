package store

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"dormouse/vm/blob"
	"dormouse/vm/status"
)

// pinLife is how long a pin outlasts a node that has died.
const pinLife = 10 * time.Minute

var errPinExpired = status.Errorf(status.Aborted, "the store was out of reach for over %v, and has dropped the transfer", pinLife)

// Pin keeps blobs from the collector until it is closed.
type Pin struct {
	// Root is the checkpoint that is kept. It is zero for a VM that has never committed.
	Root blob.Hash

	store *Store
	id    string
	stop  context.CancelFunc
}

// Pin keeps a VM's last checkpoint readable, whatever becomes of the VM.
func (s *Store) Pin(ctx context.Context, vmID string) (*Pin, error) {
	pin := &Pin{store: s, id: NewID()}
	return pin.take(ctx, func(tx session) error {
		vm, err := lockVM(tx, vmID)
		if err != nil {
			return err
		}
		pin.Root = vm.Root
		return tx.exec(`INSERT INTO pins VALUES ($1, $2, NULL, `+s.now+` + $3)`, pin.id, nullHash(vm.Root), pinLife.Milliseconds())
	})
}

// take inserts the pin, and keeps extending it.
func (p *Pin) take(ctx context.Context, insert func(session) error) (*Pin, error) {
	if err := p.store.write(ctx, insert); err != nil {
		return nil, err
	}
	ctx, p.stop = context.WithCancel(ctx)
	go func() {
		for pause(ctx, pinLife/10) == nil {
			_ = p.store.write(ctx, p.extend) // there are nine more tries
		}
	}()
	return p, nil
}

func (p *Pin) extend(tx session) error { return p.store.extendPin(tx, p.id, pinLife) }

func (s *Store) extendPin(tx session, id string, life time.Duration) error {
	return tx.change(errPinExpired, `UPDATE pins SET expires = `+s.now+` + $2 WHERE id = $1`, id, life.Milliseconds())
}

// Close lets the blobs go.
func (p *Pin) Close() {
	p.stop()
	_ = p.store.write(context.Background(), func(tx session) error { // or else it expires
		return tx.exec(`DELETE FROM pins WHERE id = $1`, p.id)
	})
}

// overBatch says whether so many blobs of this total size are enough for one transaction.
func overBatch(count, size int) bool { return count >= 512 || size >= 16<<20 }

// Upload stores any number of blobs that no root references yet, and keeps them until it is closed.
type Upload struct {
	pin     *Pin
	ctx     context.Context
	batch   []blob.Blob
	size    int
	writers *errgroup.Group
	failed  context.Context // ends with the first error of a writer
}

// Upload starts an upload.
func (s *Store) Upload(ctx context.Context) (*Upload, error) {
	pin := &Pin{store: s, id: NewID()}
	_, err := pin.take(ctx, func(tx session) error {
		return tx.exec(`INSERT INTO pins VALUES ($1, NULL, (SELECT generation FROM collector), `+s.now+` + $2)`,
			pin.id, pinLife.Milliseconds())
	})
	if err != nil {
		return nil, err
	}
	u := &Upload{pin: pin, ctx: ctx}
	u.startWriters()
	return u, nil
}

func (u *Upload) startWriters() {
	u.writers, u.failed = errgroup.WithContext(u.ctx)
	u.writers.SetLimit(3) // one batch is written while others wait for the disk
}

// Put adds a blob, whose data must not change afterwards. It may be read once Flush has returned.
func (u *Upload) Put(b blob.Blob) error {
	u.batch, u.size = append(u.batch, b), u.size+len(b.Data)
	if overBatch(len(u.batch), u.size) {
		u.send()
	}
	return rethrow(context.Cause(u.failed))
}

func (u *Upload) send() {
	batch := u.batch
	u.batch, u.size = nil, 0
	u.writers.Go(func() (err error) {
		defer catch(&err)
		return u.pin.store.writeBlobs(u.ctx, batch, u.pin.extend)
	})
}

// Flush waits until every blob is stored.
func (u *Upload) Flush() error {
	if len(u.batch) > 0 {
		u.send()
	}
	if err := u.writers.Wait(); err != nil {
		return rethrow(err)
	}
	u.startWriters()
	return nil
}

// Create is Store.Create for a VM whose root has been uploaded.
func (u *Upload) Create(vm *VM, request Request) (created *VM, err error) {
	err = u.finish(func(tx session) (err error) {
		created, err = insertVM(tx, vm, request)
		return err
	})
	return created, err
}

// finish runs the transaction that makes the blobs reachable, if they are all still there.
func (u *Upload) finish(reference func(session) error) error {
	if err := u.Flush(); err != nil {
		return err
	}
	return u.pin.store.write(u.ctx, func(tx session) error {
		if err := u.pin.extend(tx); err != nil {
			return err
		}
		return reference(tx)
	})
}

// Close leaves whatever no root references to the collector.
func (u *Upload) Close() {
	_ = u.writers.Wait() // Put or Flush has reported it
	u.pin.Close()
}
