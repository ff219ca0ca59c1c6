package actors

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	"dormouse/actors/store"
	"dormouse/vm/blob"
	"dormouse/vm/status"
)

// Within this package, Unavailable means "try again": see retry.
var (
	errMoved    = status.Errorf(status.Unavailable, "the VM is moving between nodes")
	errDraining = status.Errorf(status.Unavailable, "the node is shutting down")
)

// final is an Unavailable that only the client can try again, by starting over.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

func isFinal(err error) bool {
	_, ok := errors.AsType[final](err)
	return ok
}

func errNoVM(ref string) error { return status.Errorf(status.NotFound, "there is no VM %.80q", ref) }

// codeOf gives the errors of the store and of blobs their codes.
func codeOf(err error) status.Code {
	switch code := status.CodeOf(err); {
	case code != status.Unknown:
		return code
	case errors.Is(err, store.ErrMoved):
		return status.Unavailable
	case errors.Is(err, blob.ErrFormat), errors.Is(err, store.ErrRequestReused):
		return status.InvalidArgument
	case errors.Is(err, blob.ErrCorrupt), errors.Is(err, blob.ErrNotFound):
		return status.DataLoss
	default:
		return status.Unknown
	}
}

// public turns an error into a gRPC status. One that a gRPC stream gave us is one already.
func public(err error) error {
	if _, ok := grpcstatus.FromError(err); ok {
		return err
	}
	return grpcstatus.Error(codes.Code(codeOf(err)), err.Error())
}

// answer is public for a call's two results.
func answer[T any](result *T, err error) (*T, error) {
	if err != nil {
		return nil, public(err)
	}
	return result, nil
}

// retry repeats an attempt while it fails with Unavailable, for long enough to see a dead node's VMs move.
// A node that has lost its own lease gives up soon, so that the client hears why and can try another.
func retry[T any](ctx context.Context, n *Node, attempt func() (T, error)) (T, error) {
	var first time.Time
	for failures := 0; ; failures++ {
		result, err := attempt()
		if err == nil || codeOf(err) != status.Unavailable || isFinal(err) {
			return result, err
		}
		n.metrics.retries.Inc()
		patience := max(10*time.Second, 3*n.config.Lease)
		if n.Ready() != nil {
			patience = time.Second
		}
		if failures == 0 {
			first = time.Now()
			continue
		}
		// An attempt may be a long poll, so time alone does not show that the call is stuck.
		if failures >= 3 && time.Since(first) > patience {
			return result, err
		}
		if !pause(ctx, time.Millisecond<<min(failures, 7)) {
			return result, status.Errorf(status.CodeOf(ctx.Err()), "%v: %v", ctx.Err(), err)
		}
	}
}

// persist is retry for an attempt with no result.
func persist(ctx context.Context, n *Node, attempt func() error) error {
	_, err := retry(ctx, n, func() (struct{}, error) { return struct{}{}, attempt() })
	return err
}

// orNoVM names the VM that the store did not find.
func orNoVM(err error, ref string) error {
	if errors.Is(err, store.ErrNotFound) {
		return errNoVM(ref)
	}
	return err
}
