package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dormouse/actors/store/pgtest"
	"dormouse/proto/node"
	"dormouse/vm/blob"
)

var server *pgtest.Server

func TestMain(m *testing.M) {
	var err error
	if server, err = pgtest.Create(); err == nil {
		m.Run()
		err = server.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// fixture is a store with the members "a" and "b".
type fixture struct {
	*Store
	t      testing.TB
	ctx    context.Context
	reopen func() (*Store, error)
}

// contract runs a test against each kind of database.
func contract(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("sqlite", func(t *testing.T) { test(t, onSQLite(t, t.TempDir())) })
	t.Run("postgres", func(t *testing.T) {
		address, err := server.NewDatabase()
		require.NoError(t, err)
		test(t, newFixture(t, func() (*Store, error) { return OpenPostgres(t.Context(), address, time.Minute) }))
	})
}

func onSQLite(t testing.TB, dir string) *fixture {
	return newFixture(t, func() (*Store, error) { return OpenSQLite(t.Context(), dir) })
}

func newFixture(t testing.TB, open func() (*Store, error)) *fixture {
	s, err := open()
	require.NoError(t, err)
	f := &fixture{Store: s, t: t, ctx: t.Context(), reopen: open}
	t.Cleanup(func() { _ = f.Close() })
	for _, id := range []string{"a", "b"} {
		require.NoError(t, s.Join(f.ctx, Member{ID: id, Name: "node-" + id, Address: id + ":1"}, time.Hour))
	}
	return f
}

func newVM(name string) *VM {
	return &VM{ID: NewID(), Name: name, Created: time.UnixMilli(1000), Settings: new(node.Settings)}
}

func once() Request { return Request{ID: NewID()} }

// create makes a VM that "a" holds.
func (f *fixture) create(name string) *VM {
	vm := newVM(name)
	vm.Holder.ID, vm.Epoch = "a", 1
	_, err := f.Create(f.ctx, vm, once())
	require.NoError(f.t, err)
	return vm
}

func (f *fixture) find(ref string) *VM {
	vm, err := f.Find(f.ctx, ref)
	require.NoError(f.t, err)
	return vm
}

// commit makes the last blob a VM's root.
func (f *fixture) commit(vm *VM, blobs ...blob.Blob) error {
	return f.Commit(f.ctx, &Commit{VM: vm.ID, Holder: vm.Holder.ID, Epoch: vm.Epoch, Root: blobs[len(blobs)-1].Hash, Blobs: blobs})
}

// check reads and rehashes all under a root.
func (f *fixture) check(root blob.Hash) error {
	return blob.Walk(f.ctx, f, root, func(b blob.Blob) error {
		_, _, err := b.Open()
		return err
	})
}

func (f *fixture) collect() int {
	done, err := f.Collect(f.ctx, Collection{})
	require.NoError(f.t, err)
	return done.Deleted
}

func (f *fixture) blobCount() (count int) {
	require.NoError(f.t, f.reads.with(f.ctx).get(`SELECT COUNT(*) FROM blobs`, nil, &count))
	return count
}

// leaf returns a blob of random bytes, the same for the same seed.
func leaf(seed, size int) blob.Blob {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return blob.New(nil, data)
}

// under returns the children and then a parent of them all.
func under(children ...blob.Blob) []blob.Blob {
	refs := make([]blob.Hash, len(children))
	for i, child := range children {
		refs[i] = child.Hash
	}
	return append(children[:len(children):len(children)], blob.New(refs, nil))
}

func leaves(first, count, size int) []blob.Blob {
	blobs := make([]blob.Blob, count)
	for i := range blobs {
		blobs[i] = leaf(first+i, size)
	}
	return blobs
}

// together runs functions at once and returns their errors.
func together(count int, fn func(i int) error) []error {
	errs := make([]error, count)
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { errs[i] = fn(i) })
	}
	group.Wait()
	return errs
}

func TestReopeningKeepsEverything(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.commit(f.create("kept"), under(leaves(0, 8, 64<<10)...)...))
		require.NoError(t, f.Close())
		var err error
		f.Store, err = f.reopen()
		require.NoError(t, err)
		require.NoError(t, f.check(f.find("kept").Root))
	})
}

func TestANewerStoreIsRefused(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.write(f.ctx, func(tx session) error { return tx.exec(`INSERT INTO migrations VALUES (99)`) }))
		require.NoError(t, f.Close())
		_, err := f.reopen()
		require.ErrorContains(t, err, "the store has version 99")
	})
}

func TestNodesMigrateAnEmptyDatabaseTogether(t *testing.T) {
	address, err := server.NewDatabase()
	require.NoError(t, err)
	require.NoError(t, errors.Join(together(4, func(int) error {
		s, err := OpenPostgres(t.Context(), address, time.Minute)
		if err != nil {
			return err
		}
		return s.Close()
	})...))
}

func TestSessionsOverrideUnsafeDefaultsAfterConnecting(t *testing.T) {
	address, err := server.NewDatabase()
	require.NoError(t, err)
	s, err := OpenPostgres(t.Context(), address+"&synchronous_commit=off&default_transaction_isolation=serializable", time.Minute)
	require.NoError(t, err)
	defer s.Close()
	var settings string
	require.NoError(t, s.reads.with(t.Context()).get(`SELECT string_agg(setting, ', ' ORDER BY name) FROM pg_settings WHERE source = 'session'
		AND name IN ('default_transaction_isolation', 'idle_in_transaction_session_timeout', 'synchronous_commit')`, nil, &settings))
	require.Equal(t, "read committed, 60000, on", settings)
}

func TestTheFirstSecretWins(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		values := make([][]byte, 4)
		require.NoError(t, errors.Join(together(len(values), func(i int) (err error) {
			values[i], err = f.Secret(f.ctx, "token", []byte{byte(i)})
			return err
		})...))
		for _, value := range values {
			require.Equal(t, values[0], value)
			require.Len(t, value, 1)
		}
	})
}

func TestAPanicInOneWriteLeavesTheOthersWhole(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		const writers = 40
		for i, err := range together(writers, func(i int) (err error) {
			defer catch(&err)
			return f.write(f.ctx, func(tx session) error {
				err := tx.exec(`INSERT INTO secrets VALUES ($1, $2)`, fmt.Sprint(i), []byte{1})
				if i%2 == 1 {
					panic("a bug")
				}
				return err
			})
		}) {
			stored := f.reads.with(f.ctx).get(`SELECT name FROM secrets WHERE name = $1`, args{fmt.Sprint(i)}, new(string))
			if i%2 == 1 {
				require.ErrorContains(t, err, "a bug")
				require.ErrorIs(t, stored, ErrNotFound)
			} else {
				require.NoError(t, errors.Join(err, stored))
			}
		}
	})
}
