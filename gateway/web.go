package gateway

import (
	"net/http"

	"github.com/improbable-eng/grpc-web/go/grpcweb"
	"google.golang.org/grpc"
)

// serveWeb answers grpc-web, over fetch and over WebSockets, and leaves other requests to the site.
func (g *gateway) serveWeb(server *grpc.Server, site http.Handler) http.Handler {
	// The guard in front has judged the origin.
	web := grpcweb.WrapServer(server, grpcweb.WithOriginFunc(func(string) bool { return true }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isSocket := web.IsGrpcWebSocketRequest(r)
		if !isSocket && !web.IsGrpcWebRequest(r) && !web.IsAcceptableGrpcCorsRequest(r) {
			site.ServeHTTP(w, r)
			return
		}
		// A call's status is written after its handler has returned, and shutdown must wait for that too.
		g.busy.Add(1)
		defer g.busy.Add(-1)
		if isSocket {
			g.serveSocket(server, w, r)
		} else {
			web.ServeHTTP(w, r)
		}
	})
}
