package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/proto/node"
	"dormouse/vm/blob"
	"dormouse/vm/status"
)

// VM is a VM's record.
type VM struct {
	ID       string
	Name     string
	Created  time.Time
	Settings *node.Settings
	Holder   Member     // zero while it sleeps; only the ID, name and address are read
	Epoch    uint64     // how often it has been activated
	Root     blob.Hash  // its last checkpoint; zero if it is as new
	Usage    *api.Usage // as of that checkpoint
	WakeAt   time.Time  // when to activate it unasked; zero means never
}

// Request identifies the call that makes a VM, so that repeating it makes no second one.
type Request struct {
	ID        string
	Arguments []byte
}

func digest(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

// marshal encodes a column. These messages hold only numbers and checked text, so it cannot fail.
func marshal(m proto.Message) []byte {
	data, _ := proto.Marshal(m)
	return data
}

// selectVMs returns the VMs that a WHERE clause, and what follows it, picks.
func selectVMs(db session, where string, values ...any) (vms []*VM, err error) {
	var (
		vm              VM
		settings, usage []byte
	)
	err = db.each(`SELECT v.id, v.name, created, settings, epoch, root, usage, wake,
			COALESCE(m.id, ''), COALESCE(m.name, ''), COALESCE(m.address, '')
		FROM vms v LEFT JOIN members m ON m.id = holder WHERE `+where, values,
		[]any{&vm.ID, &vm.Name, (*timeColumn)(&vm.Created), &settings, &vm.Epoch, (*hashColumn)(&vm.Root), &usage,
			(*timeColumn)(&vm.WakeAt), &vm.Holder.ID, &vm.Holder.Name, &vm.Holder.Address},
		func() error {
			next := vm
			vm = VM{}
			next.Settings, next.Usage = new(node.Settings), new(api.Usage)
			if err := errors.Join(proto.Unmarshal(settings, next.Settings), proto.Unmarshal(usage, next.Usage)); err != nil {
				return status.Errorf(status.DataLoss, "the store's record of VM %q is corrupt: %v", next.Name, err)
			}
			vms = append(vms, &next)
			return nil
		})
	return vms, err
}

func selectVM(db session, where string, values ...any) (*VM, error) {
	vms, err := selectVMs(db, where, values...)
	if err != nil {
		return nil, err
	}
	if len(vms) == 0 {
		return nil, ErrNotFound
	}
	return vms[0], nil
}

// Find returns the VM with this ID or name, in either case.
func (s *Store) Find(ctx context.Context, ref string) (*VM, error) {
	return selectVM(s.reads.with(ctx), `v.id = $1 OR folded_name = $1`, strings.ToLower(ref))
}

// List returns up to limit VMs in order of name: those after one name, whose names contain some text.
func (s *Store) List(ctx context.Context, after, containing string, limit int) ([]*VM, error) {
	return selectVMs(s.reads.with(ctx),
		`folded_name > $1 AND ($2 = '' OR replace(folded_name, $2, '') <> folded_name) ORDER BY folded_name LIMIT $3`,
		strings.ToLower(after), strings.ToLower(containing), limit)
}

// Create records a new VM and returns vm, unless the request has made one before, which it returns instead.
// A VM that is given a holder and epoch 1 is active from the start, which saves a transaction.
func (s *Store) Create(ctx context.Context, vm *VM, request Request) (created *VM, err error) {
	err = s.write(ctx, func(tx session) (err error) {
		created, err = insertVM(tx, vm, request)
		return err
	})
	return created, err
}

// Fork records a copy of the source's last checkpoint and settings, under the ID, name and time in vm.
func (s *Store) Fork(ctx context.Context, source string, vm VM, request Request) (created *VM, err error) {
	err = s.write(ctx, func(tx session) error {
		original, err := lockVM(tx, source)
		if err != nil {
			return err
		}
		vm.Settings, vm.Root, vm.Usage, vm.WakeAt = original.Settings, original.Root, original.Usage, original.WakeAt
		created, err = insertVM(tx, &vm, request)
		return err
	})
	return created, err
}

// Made returns the VM that a request made, or ErrNotFound.
func (s *Store) Made(ctx context.Context, request Request) (*VM, error) {
	return made(s.reads.with(ctx), request)
}

func made(db session, request Request) (*VM, error) {
	var (
		id        string
		arguments []byte
	)
	if err := db.get(`SELECT id, arguments FROM vms WHERE request = $1`, args{digest([]byte(request.ID))}, &id, &arguments); err != nil {
		return nil, err
	}
	if !bytes.Equal(arguments, digest(request.Arguments)) {
		return nil, ErrRequestReused
	}
	return selectVM(db, `v.id = $1`, id)
}

func insertVM(tx session, vm *VM, request Request) (*VM, error) {
	err := tx.change(ErrNameTaken, `INSERT INTO vms
			(id, name, folded_name, request, arguments, created, settings, holder, epoch, root, usage, wake)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING`,
		vm.ID, vm.Name, strings.ToLower(vm.Name), digest([]byte(request.ID)), digest(request.Arguments), vm.Created.UnixMilli(),
		marshal(vm.Settings), nullText(vm.Holder.ID), vm.Epoch, nullHash(vm.Root), marshal(vm.Usage), nullTime(vm.WakeAt))
	if errors.Is(err, ErrNameTaken) {
		earlier, err := made(tx, request)
		return earlier, orElse(err, ErrNameTaken)
	}
	return vm, err
}

// lockVM reads a VM, which then cannot change until the transaction ends.
func lockVM(tx session, id string) (*VM, error) {
	if err := tx.change(ErrNotFound, `UPDATE vms SET epoch = epoch WHERE id = $1`, id); err != nil {
		return nil, err
	}
	return selectVM(tx, `v.id = $1`, id)
}

// Update lets edit change the name and settings of a VM that this member holds, or that sleeps if holder is empty.
// A VM's holder keeps a copy of them, so nobody else may.
func (s *Store) Update(ctx context.Context, id, holder string, edit func(*VM) error) (vm *VM, err error) {
	err = s.write(ctx, func(tx session) (err error) {
		if vm, err = lockVM(tx, id); err != nil {
			return err
		}
		if vm.Holder.ID != holder {
			return ErrMoved
		}
		if err := edit(vm); err != nil {
			return err
		}
		return tx.change(ErrNameTaken, `UPDATE vms SET name = $2, folded_name = $3, settings = $4
			WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM vms WHERE folded_name = $3 AND id <> $1)`,
			id, vm.Name, strings.ToLower(vm.Name), marshal(vm.Settings))
	})
	return vm, err
}

// Delete removes a VM that this member holds, or that sleeps if holder is empty, with its shares.
func (s *Store) Delete(ctx context.Context, id, holder string) error {
	return s.write(ctx, func(tx session) error {
		return tx.change(ErrMoved, `DELETE FROM vms WHERE id = $1 AND COALESCE(holder, '') = $2`, id, holder)
	})
}

// Claim starts a VM's next epoch on a member. It fails with ErrMoved if another member holds the VM.
func (s *Store) Claim(ctx context.Context, id, holder string) (vm *VM, err error) {
	err = s.write(ctx, func(tx session) error {
		err := tx.change(ErrMoved, `UPDATE vms SET holder = $2, epoch = epoch + 1
			WHERE id = $1 AND COALESCE(holder, $2) = $2 AND EXISTS (SELECT 1 FROM members WHERE id = $2)`, id, holder)
		if err == nil {
			vm, err = selectVM(tx, `v.id = $1`, id)
		}
		return err
	})
	return vm, err
}

// Release records that a member no longer runs a VM, and when the VM should next be activated unasked.
// It does nothing unless the member holds the VM.
func (s *Store) Release(ctx context.Context, id, holder string, wakeAt time.Time) error {
	return s.write(ctx, func(tx session) error {
		return tx.exec(`UPDATE vms SET holder = NULL, wake = $3 WHERE id = $1 AND holder = $2`, id, holder, nullTime(wakeAt))
	})
}

// Alarms returns up to limit sleeping VMs that have a time to wake, soonest first.
func (s *Store) Alarms(ctx context.Context, limit int) ([]*VM, error) {
	return selectVMs(s.reads.with(ctx), `holder IS NULL AND wake IS NOT NULL ORDER BY wake LIMIT $1`, limit)
}
