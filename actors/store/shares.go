package store

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"dormouse/proto/api"
)

// MaxShares is how many live shares one VM may have.
const MaxShares = 1000

// AddShare records a share. Only a digest of its token is kept. Repeating it is harmless.
func (s *Store) AddShare(ctx context.Context, share *api.Share) error {
	return s.write(ctx, func(tx session) error {
		if _, err := lockVM(tx, share.GetVmId()); err != nil {
			return err
		}
		var others int
		err := tx.get(`SELECT COUNT(*) FROM shares WHERE vm = $1 AND id <> $2 AND expires > $3`,
			args{share.GetVmId(), share.GetId(), time.Now().UnixMilli()}, &others)
		if err != nil {
			return err
		}
		if others >= MaxShares {
			return ErrTooManyShares
		}
		return tx.exec(`INSERT INTO shares VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			share.GetId(), digest([]byte(share.GetToken())), share.GetVmId(), share.GetShellId(), share.GetWritable(),
			share.GetExpireTime().AsTime().UnixMilli())
	})
}

// Shares lists a VM's live shares, soonest to expire first.
func (s *Store) Shares(ctx context.Context, vmID string) ([]*api.Share, error) {
	return s.liveShares(ctx, "vm", vmID)
}

// ShareByID returns a live share, or ErrNotFound.
func (s *Store) ShareByID(ctx context.Context, id string) (*api.Share, error) {
	return s.liveShare(ctx, "id", id)
}

// ShareByToken returns the live share that a token opens, or ErrNotFound.
func (s *Store) ShareByToken(ctx context.Context, token string) (*api.Share, error) {
	return s.liveShare(ctx, "digest", digest([]byte(token)))
}

// RemoveShare forgets a share, or fails with ErrNotFound.
func (s *Store) RemoveShare(ctx context.Context, id string) error {
	return s.write(ctx, func(tx session) error { return tx.change(ErrNotFound, `DELETE FROM shares WHERE id = $1`, id) })
}

func (s *Store) liveShare(ctx context.Context, column string, value any) (*api.Share, error) {
	shares, err := s.liveShares(ctx, column, value)
	if err != nil {
		return nil, err
	}
	if len(shares) == 0 {
		return nil, ErrNotFound
	}
	return shares[0], nil
}

func (s *Store) liveShares(ctx context.Context, column string, value any) (shares []*api.Share, err error) {
	var (
		id, vm, shell string
		writable      bool
		expires       time.Time
	)
	err = s.reads.with(ctx).each(
		`SELECT id, vm, shell, writable, expires FROM shares WHERE `+column+` = $1 AND expires > $2 ORDER BY expires, id`,
		args{value, time.Now().UnixMilli()}, []any{&id, &vm, &shell, &writable, (*timeColumn)(&expires)},
		func() error {
			shares = append(shares, &api.Share{Id: id, VmId: vm, ShellId: shell, Writable: writable, ExpireTime: timestamppb.New(expires)})
			return nil
		})
	return shares, err
}
