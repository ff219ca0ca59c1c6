package client

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	mathrand "math/rand/v2"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"dormouse/proto/api"
)

// Pauses between attempts double from the first to the longest.
const (
	firstPause   = 20 * time.Millisecond
	longestPause = time.Second
)

// An attempt is one try at a call.
type attempt struct {
	peer peer.Peer
	// final says that the attempt did something that a second would do again.
	final bool
}

// track must be among the options of the attempt's call.
func (a *attempt) track() grpc.CallOption { return grpc.Peer(&a.peer) }

// sent reports whether a call that has ended left this machine.
func (a *attempt) sent() bool { return a.peer.Addr != nil }

// persist makes attempts for as long as they fail with UNAVAILABLE and the client's patience lasts.
// Each attempt's context ends with it.
func (c *Client) persist(ctx context.Context, try func(context.Context, *attempt) error) error {
	var since time.Time
	var pause time.Duration
	for {
		var a attempt
		began := time.Now()
		attemptCtx, cancel := context.WithCancel(ctx)
		err := try(attemptCtx, &a)
		cancel()
		if err == nil || a.sent() {
			c.reached.Store(true)
		}
		if status.Code(err) != codes.Unavailable || a.final || !c.reached.Load() {
			return err
		}
		// An attempt that outlasted the server's own retries was working: this is a new outage.
		if since.IsZero() || a.sent() && time.Since(began) > settled {
			since, pause = time.Now(), firstPause
		} else if time.Since(since) > c.patience {
			return err
		}
		select {
		case <-time.After(pause/2 + mathrand.N(pause/2)):
			pause = min(2*pause, longestPause)
		case <-ctx.Done():
			return status.Errorf(status.FromContextError(ctx.Err()).Code(), "%v, while %s", ctx.Err(), status.Convert(err).Message())
		}
	}
}

// settled is longer than a node tries to reach a VM before it says UNAVAILABLE.
const settled = 15 * time.Second

func (c *Client) retryUnary(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	req, safe := repeatable(req)
	return c.persist(ctx, func(ctx context.Context, a *attempt) error {
		err := invoke(ctx, method, req, reply, conn, append([]grpc.CallOption{a.track()}, options...)...)
		a.final = a.sent() && !safe
		return err
	})
}

// repeatable reports whether a request may arrive twice, after giving it a request ID if that makes it so.
func repeatable(req any) (any, bool) {
	switch r := req.(type) {
	case *api.CreateVMRequest, *api.ForkVMRequest, *api.OpenShellRequest, *api.ExecRequest:
		return withRequestID(req.(identified)), true
	case *api.GetVMRequest, *api.ListVMsRequest, *api.SleepVMRequest, *api.ListShellsRequest, *api.ResizeShellRequest,
		*api.ListFilesRequest, *api.GetShareRequest, *api.ListSharesRequest:
		return req, true
	case *api.UpdateVMRequest:
		return req, r.GetName() == ""
	case *api.WriteShellRequest:
		return req, r.GetInput().GetSequence() != 0
	case *api.KillExecRequest:
		return req, r.GetSignal() == 0
	}
	return req, false
}

type identified interface {
	proto.Message
	GetRequestId() string
}

// withRequestID leaves the caller's message alone: sent again, it must count as a new request.
func withRequestID[T identified](req T) T {
	if req.GetRequestId() != "" || !req.ProtoReflect().IsValid() {
		return req
	}
	req = proto.CloneOf(req)
	message := req.ProtoReflect()
	message.Set(message.Descriptor().Fields().ByName("request_id"), protoreflect.ValueOfString(rand.Text()))
	return req
}

// sendError drops the EOF with which a send says that the stream has ended: receiving gives the reason.
func sendError(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// cut makes a stream that ended before its last message count as a lost connection.
func cut(err error) error {
	if errors.Is(err, io.EOF) {
		return status.Error(codes.Unavailable, "the stream was cut")
	}
	return err
}
