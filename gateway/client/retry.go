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
	// sent says that the call left this machine, and advanced that it got further than the last.
	sent, advanced bool
	// final says that it did something that a second attempt would do again.
	final bool
}

type attemptKey struct{}

// noteStream marks the attempt, if any, whose stream has been opened.
func noteStream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, options...)
	if a, ok := ctx.Value(attemptKey{}).(*attempt); ok && err == nil {
		a.sent = true
	}
	return stream, err
}

// persist makes attempts for as long as they fail with UNAVAILABLE and the client's patience lasts.
// Each attempt's context ends with it.
func (c *Client) persist(ctx context.Context, try func(context.Context, *attempt) error) error {
	var since time.Time
	var pause time.Duration
	for {
		var a attempt
		began := time.Now()
		attemptCtx, cancel := context.WithCancel(context.WithValue(ctx, attemptKey{}, &a))
		err := try(attemptCtx, &a)
		cancel()
		if a.sent {
			c.reached.Store(true)
		}
		if status.Code(err) != codes.Unavailable || a.final || !c.reached.Load() {
			return err
		}
		// After an attempt that was working, this is a new outage.
		if since.IsZero() || a.advanced || a.sent && time.Since(began) > settled {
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

// settled is longer than a node tries to reach a VM before it says UNAVAILABLE: a call that lasted so long was working.
const settled = 15 * time.Second

func (c *Client) retryUnary(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	req, safe := repeatable(req)
	return c.persist(ctx, func(ctx context.Context, a *attempt) error {
		var server peer.Peer
		err := invoke(ctx, method, req, reply, conn, append([]grpc.CallOption{grpc.Peer(&server)}, options...)...)
		a.sent = server.Addr != nil
		a.final = a.sent && !safe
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
