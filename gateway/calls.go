package gateway

import (
	"context"
	"path"
	"runtime/debug"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errClosing = status.Error(codes.Unavailable, "the server is shutting down")

func (g *gateway) aroundUnary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
	method, start := path.Base(info.FullMethod), time.Now()
	g.busy.Add(1)
	defer g.finish(method, &err)
	defer func() { g.metrics.seconds.WithLabelValues(method).Observe(time.Since(start).Seconds()) }()
	return handle(ctx, req)
}

// aroundStream ends a stream, with the reason, at shutdown or when its share does.
func (g *gateway) aroundStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	g.busy.Add(1)
	defer g.finish(path.Base(info.FullMethod), &err)
	g.metrics.streams.Inc()
	defer g.metrics.streams.Dec()

	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	defer context.AfterFunc(g.closing, func() { cancel(errClosing) })()
	if share := shareOf(ctx); share != nil {
		var release context.CancelFunc
		ctx, release = g.Node.WhileShared(ctx, share)
		defer release()
	}

	err = handle(service, boundStream{stream, ctx})
	if reason, ok := status.FromError(context.Cause(ctx)); err != nil && ok && reason != nil {
		return reason.Err()
	}
	return err
}

// finish counts a call, and keeps a bug in it from ending the server. It must be deferred.
func (g *gateway) finish(method string, err *error) {
	if bug := recover(); bug != nil {
		g.Logger.Error("a call panicked", "method", method, "panic", bug, "stack", string(debug.Stack()))
		*err = status.Errorf(codes.Internal, "%s hit a bug in the server: its log has the details", method)
	}
	g.metrics.calls.WithLabelValues(method, status.Code(*err).String()).Inc()
	g.busy.Add(-1)
}

type boundStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s boundStream) Context() context.Context { return s.ctx }
