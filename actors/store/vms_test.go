package store

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"dormouse/proto/api"
	"dormouse/vm/blob"
)

func TestNamesAreUniqueInEitherCase(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		vm := f.create("Dev")
		require.Equal(t, "Dev", f.find("dEV").Name)
		require.Equal(t, Member{ID: "a", Name: "node-a", Address: "a:1"}, f.find(vm.ID).Holder)
		_, err := f.Create(f.ctx, newVM("dev"), once())
		require.ErrorIs(t, err, ErrNameTaken)

		other := f.create("other")
		_, err = f.Update(f.ctx, other.ID, "a", func(vm *VM) error { vm.Name = "DEV"; return nil })
		require.ErrorIs(t, err, ErrNameTaken)
		require.NoError(t, f.Delete(f.ctx, vm.ID, "a"))
		_, err = f.Update(f.ctx, other.ID, "a", func(vm *VM) error { vm.Name = "DEV"; return nil })
		require.NoError(t, err)
		require.Equal(t, other.ID, f.find("dev").ID)
		_, err = f.Find(f.ctx, vm.ID)
		require.ErrorIs(t, err, ErrNotFound)
	})
}

func TestARepeatedRequestMakesOneVM(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		request := Request{ID: "r\x00é", Arguments: []byte("same")}
		made := make([]*VM, 8)
		require.NoError(t, errors.Join(together(len(made), func(i int) (err error) {
			made[i], err = f.Create(f.ctx, newVM(fmt.Sprint("vm", i)), request)
			return err
		})...))
		for _, vm := range made {
			require.Equal(t, made[0].ID, vm.ID)
		}
		request.Arguments = []byte("other")
		_, err := f.Create(f.ctx, newVM("x"), request)
		require.ErrorIs(t, err, ErrRequestReused)
	})
}

func TestAFailedWriteSparesThoseThatWaitedWithIt(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		f.create("taken")
		errs := together(40, func(i int) error {
			_, err := f.Create(f.ctx, newVM([]string{"taken", fmt.Sprint("vm", i)}[i%2]), once())
			return err
		})
		for i, err := range errs {
			require.Equal(t, []error{ErrNameTaken, nil}[i%2], err)
		}
		all, err := f.List(f.ctx, "", "", 100)
		require.NoError(t, err)
		require.Len(t, all, 21)
	})
}

func TestListPagesAndSearches(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		for _, name := range []string{"b_1", "Ab", "b-1", "bx1", "C"} {
			f.create(name)
		}
		list := func(after, containing string, limit int) (names []string) {
			vms, err := f.List(f.ctx, after, containing, limit)
			require.NoError(t, err)
			for _, vm := range vms {
				names = append(names, vm.Name)
			}
			return names
		}
		require.Equal(t, []string{"Ab", "b-1", "b_1"}, list("", "", 3))
		require.Equal(t, []string{"bx1", "C"}, list("b_1", "", 3))
		require.Equal(t, []string{"b_1"}, list("", "B_", 3))
	})
}

func TestOnlyTheHolderChangesAVM(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		first := f.create("vm")
		_, err := f.Claim(f.ctx, first.ID, "b")
		require.ErrorIs(t, err, ErrMoved)
		require.ErrorIs(t, f.Delete(f.ctx, first.ID, ""), ErrMoved)
		_, err = f.Update(f.ctx, first.ID, "b", func(*VM) error { return nil })
		require.ErrorIs(t, err, ErrMoved)
		require.NoError(t, f.Release(f.ctx, first.ID, "b", time.Time{}))
		require.NoError(t, f.commit(first, leaf(1, 10)))

		require.NoError(t, f.Release(f.ctx, first.ID, "a", time.Time{}))
		require.ErrorIs(t, f.commit(first, leaf(2, 10)), ErrMoved)
		second, err := f.Claim(f.ctx, first.ID, "a")
		require.NoError(t, err)
		require.EqualValues(t, 2, second.Epoch)
		require.ErrorIs(t, f.commit(first, leaf(2, 10)), ErrMoved)
		require.Equal(t, leaf(1, 10).Hash, f.find("vm").Root)
		_, err = f.Get(f.ctx, leaf(2, 10).Hash)
		require.ErrorIs(t, err, blob.ErrNotFound)
	})
}

// What a new holder loaded must still be the root afterwards, however its claim and the old holder's commit interleave.
func TestNoStaleCommitLandsAfterATakeover(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		old := f.create("vm")
		for round := range 100 {
			var next *VM
			errs := together(2, func(i int) (err error) {
				if i == 0 {
					return f.commit(old, leaf(round, 10))
				}
				next, err = f.Claim(f.ctx, old.ID, "a")
				return err
			})
			require.NoError(t, errs[1])
			require.Equal(t, next.Root, f.find("vm").Root)
			require.Equal(t, errs[0] == nil, next.Root == leaf(round, 10).Hash)
			old = next
		}
	})
}

func TestEvictionFreesAMembersVMs(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		busy, idle := f.create("busy"), f.create("idle")
		root := leaf(0, 10)
		require.NoError(t, f.Commit(f.ctx, &Commit{VM: busy.ID, Holder: "a", Epoch: 1, Root: root.Hash, Blobs: []blob.Blob{root}, WakeAt: time.UnixMilli(5)}))
		require.NoError(t, f.Renew(f.ctx, "a", Load{}, -time.Second))
		require.NoError(t, f.Renew(f.ctx, "a", Load{Awake: 2, Draining: true}, -time.Second), "it has run out, but nobody has noticed")
		members, err := f.Members(f.ctx)
		require.NoError(t, err)
		require.Equal(t, Load{Awake: 2, Draining: true}, members[0].Load)
		require.Negative(t, members[0].Remaining)
		require.Positive(t, members[1].Remaining)
		alarms, err := f.Alarms(f.ctx, 10)
		require.NoError(t, err)
		require.Empty(t, alarms)

		require.NoError(t, errors.Join(f.Evict(f.ctx, "a"), f.Evict(f.ctx, "b")), "b has a lease, and stays")
		require.ErrorIs(t, f.Renew(f.ctx, "a", Load{}, time.Hour), ErrEvicted)
		require.ErrorIs(t, f.commit(idle, root), ErrMoved)
		_, err = f.Claim(f.ctx, idle.ID, "a")
		require.ErrorIs(t, err, ErrMoved)
		_, err = f.Claim(f.ctx, idle.ID, "b")
		require.NoError(t, err)
		alarms, err = f.Alarms(f.ctx, 10)
		require.NoError(t, err)
		require.Len(t, alarms, 1)
		require.Equal(t, busy.ID, alarms[0].ID)
	})
}

func TestAPausedTransactionDoesNotBlockATakeover(t *testing.T) {
	address, err := server.NewDatabase()
	require.NoError(t, err)
	f := newFixture(t, func() (*Store, error) { return OpenPostgres(t.Context(), address, 3*time.Second) })
	vm := f.create("vm")
	err = f.write(f.ctx, func(tx session) error {
		_, err := lockVM(tx, vm.ID)
		require.NoError(t, err)
		require.NoError(t, f.Leave(f.ctx, "a")) // needs the row that this transaction has locked
		return nil
	})
	require.Error(t, err)
	require.Empty(t, f.find("vm").Holder.ID)
}

func TestSharesEndWithTheirTimeOrTheirVM(t *testing.T) {
	contract(t, func(t *testing.T, f *fixture) {
		vm := f.create("vm")
		for token, life := range map[string]time.Duration{"live": time.Hour, "revoked": time.Hour, "expired": -time.Second} {
			require.NoError(t, f.AddShare(f.ctx, &api.Share{
				Id: "id-" + token, Token: token, VmId: vm.ID, ShellId: "1", Writable: true, ExpireTime: timestamppb.New(time.Now().Add(life)),
			}))
		}
		require.NoError(t, f.RemoveShare(f.ctx, "id-revoked"))
		require.ErrorIs(t, f.RemoveShare(f.ctx, "id-revoked"), ErrNotFound)
		for _, token := range []string{"revoked", "expired", "id-live", ""} {
			_, err := f.ShareByToken(f.ctx, token)
			require.ErrorIs(t, err, ErrNotFound)
		}
		share, err := f.ShareByToken(f.ctx, "live")
		require.NoError(t, err)
		require.True(t, share.GetWritable())
		require.Empty(t, share.GetToken())
		shares, err := f.Shares(f.ctx, vm.ID)
		require.NoError(t, err)
		require.Len(t, shares, 1)

		require.NoError(t, f.Delete(f.ctx, vm.ID, "a"))
		_, err = f.ShareByID(f.ctx, "id-live")
		require.ErrorIs(t, err, ErrNotFound)
	})
}
