package actors

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"dormouse/actors/store"
	"dormouse/proto/api"
	"dormouse/vm/session"
	"dormouse/vm/status"
)

const (
	defaultShareLifetime = 24 * time.Hour
	maxShareLifetime     = 30 * 24 * time.Hour
	// sharePoll is how soon an open stream notices that its share was revoked, perhaps on another node.
	sharePoll = 500 * time.Millisecond
)

var errShareEnded = public(status.Errorf(status.Unauthenticated, "the share has expired or been revoked"))

// ShareShell makes a token that opens one shell.
func (n *Node) ShareShell(ctx context.Context, request *api.ShareShellRequest) (*api.Share, error) {
	return answer(n.shareShell(ctx, request))
}

func (n *Node) shareShell(ctx context.Context, request *api.ShareShellRequest) (*api.Share, error) {
	lifetime := defaultShareLifetime
	if request.GetLifetime() != nil {
		lifetime = request.GetLifetime().AsDuration()
	}
	if lifetime <= 0 || lifetime > maxShareLifetime {
		return nil, status.Errorf(status.InvalidArgument, "a share's lifetime must be above zero and at most 30 days, not %v", lifetime)
	}
	h, err := n.open(ctx, request.GetVm())
	if err != nil {
		return nil, err
	}
	shells, err := session.Call[*api.ListShellsResponse](ctx, h, &api.ListShellsRequest{Vm: h.id})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(shells.GetShells(), func(shell *api.Shell) bool { return shell.GetId() == request.GetShellId() }) {
		return nil, status.Errorf(status.NotFound, "there is no shell %.80q", request.GetShellId())
	}
	share := &api.Share{
		Id:         store.NewID(),
		VmId:       h.id,
		ShellId:    request.GetShellId(),
		Writable:   request.GetWritable(),
		ExpireTime: timestamppb.New(time.Now().Add(lifetime).Truncate(time.Millisecond)),
		Token:      rand.Text(),
	}
	err = persist(ctx, n, func() error { return n.store.AddShare(ctx, share) })
	if errors.Is(err, store.ErrTooManyShares) {
		return nil, status.Errorf(status.ResourceExhausted, "a VM has at most %d shares: revoke some", store.MaxShares)
	}
	return share, orNoVM(err, request.GetVm())
}

// ListShares lists a VM's live shares.
func (n *Node) ListShares(ctx context.Context, request *api.ListSharesRequest) (*api.ListSharesResponse, error) {
	h, err := n.open(ctx, request.GetVm())
	if err != nil {
		return nil, public(err)
	}
	shares, err := retry(ctx, n, func() ([]*api.Share, error) { return n.store.Shares(ctx, h.id) })
	return answer(&api.ListSharesResponse{Shares: shares}, err)
}

// RevokeShare ends a share.
func (n *Node) RevokeShare(ctx context.Context, request *api.RevokeShareRequest) (*api.RevokeShareResponse, error) {
	err := store.ErrNotFound
	if idPattern.MatchString(request.GetId()) {
		err = persist(ctx, n, func() error { return n.store.RemoveShare(ctx, request.GetId()) })
	}
	if errors.Is(err, store.ErrNotFound) {
		err = status.Errorf(status.NotFound, "there is no share %.80q", request.GetId())
	}
	return answer(&api.RevokeShareResponse{}, err)
}

// ResolveShare returns the live share that a token opens, without the token. Any other token is Unauthenticated.
func (n *Node) ResolveShare(ctx context.Context, token string) (*api.Share, error) {
	share, err := retry(ctx, n, func() (*api.Share, error) { return n.store.ShareByToken(ctx, token) })
	if errors.Is(err, store.ErrNotFound) {
		err = status.Errorf(status.Unauthenticated, "the token is wrong, or its share has expired or been revoked")
	}
	return answer(share, err)
}

// WhileShared returns a context that ends when a share expires or is revoked, with a gRPC status as its cause.
func (n *Node) WhileShared(ctx context.Context, share *api.Share) (context.Context, context.CancelFunc) {
	ctx, revoke := context.WithCancelCause(ctx)
	ctx, cancel := context.WithDeadlineCause(ctx, share.GetExpireTime().AsTime(), errShareEnded)
	go func() {
		defer revoke(nil)
		for pause(ctx, sharePoll) {
			// While the store is out of reach the node serves no frames either.
			if _, err := n.store.ShareByID(ctx, share.GetId()); errors.Is(err, store.ErrNotFound) {
				revoke(errShareEnded)
			}
		}
	}()
	return ctx, cancel
}
