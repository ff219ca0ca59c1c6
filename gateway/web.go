package gateway

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/improbable-eng/grpc-web/go/grpcweb"
	"google.golang.org/grpc"
)

// framing is what grpc-web adds to a message on a WebSocket: a control byte, a flag and a length.
const framing = 6

type handshakeKey struct{}

// serveWeb answers grpc-web, over fetch and over WebSockets, and leaves other requests to the site.
func (g *gateway) serveWeb(server *grpc.Server, site http.Handler) http.Handler {
	web := grpcweb.WrapHandler(g.serveWebCall(server),
		// The guard in front has judged the origin.
		grpcweb.WithOriginFunc(func(string) bool { return true }),
		grpcweb.WithWebsocketOriginFunc(func(*http.Request) bool { return true }),
		grpcweb.WithCorsForRegisteredEndpointsOnly(false),
		grpcweb.WithWebsockets(true),
		grpcweb.WithWebsocketsMessageReadLimit(g.Bounds.MessageBytes+framing),
	)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case web.IsGrpcWebSocketRequest(r):
			// A socket's first message holds the call's headers, and the library would wait for it for ever.
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			handshake := time.AfterFunc(g.Bounds.Handshake, cancel)
			defer handshake.Stop()
			web.ServeHTTP(w, r.WithContext(context.WithValue(ctx, handshakeKey{}, handshake)))
		case web.IsGrpcWebRequest(r), web.IsAcceptableGrpcCorsRequest(r):
			web.ServeHTTP(w, r)
		default:
			site.ServeHTTP(w, r)
		}
	})
}

// serveWebCall takes a request that the library has dressed up as gRPC.
func (g *gateway) serveWebCall(server *grpc.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		g.busy.Add(1)
		defer g.busy.Add(-1)
		handshake, isSocket := r.Context().Value(handshakeKey{}).(*time.Timer)
		if !isSocket {
			server.ServeHTTP(w, r)
			return
		}
		handshake.Stop()
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		call := r.WithContext(ctx)
		call.Body = &socketBody{ctx: ctx, Reader: r.Body, close: sync.OnceValue(r.Body.Close)}
		// Closing is what sends the status, and gRPC leaves it out when it refuses a call on its headers.
		defer call.Body.Close()
		server.ServeHTTP(&socketWriter{ResponseWriter: w, fail: cancel}, call)
	}
}

// A socketBody tells a lost WebSocket from the end of a client's messages. The library reports both as EOF,
// which would pass off half an upload as the whole, and close a command's input whenever the network blinks.
type socketBody struct {
	io.Reader
	ctx   context.Context
	close func() error
}

func (b *socketBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && b.ctx.Err() != nil {
		return n, b.ctx.Err()
	}
	return n, err
}

func (b *socketBody) Close() error { return b.close() }

// A socketWriter sends a gRPC message as one WebSocket message. Left alone, its five-byte prefix would travel
// by itself, at the cost of a second packet and a second event in the page for each keystroke.
type socketWriter struct {
	http.ResponseWriter
	message *[]byte
	fail    context.CancelFunc
}

var socketMessages = sync.Pool{New: func() any { return new([]byte) }}

func (w *socketWriter) Write(p []byte) (int, error) {
	if w.message == nil {
		w.message = socketMessages.Get().(*[]byte)
	}
	*w.message = append(*w.message, p...)
	return len(p), nil
}

func (w *socketWriter) Flush() {
	if w.message == nil {
		return
	}
	if _, err := w.ResponseWriter.Write(*w.message); err != nil {
		w.fail()
	}
	*w.message = (*w.message)[:0]
	socketMessages.Put(w.message)
	w.message = nil
}
