package actors

import (
	"errors"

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

// orNoVM names the VM that the store did not find.
func orNoVM(err error, ref string) error {
	if errors.Is(err, store.ErrNotFound) {
		return errNoVM(ref)
	}
	return err
}
