package gateway

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// sharedCalls are all that a share's token is good for.
var sharedCalls = map[string]bool{
	rpc.VMService_GetShare_FullMethodName:    true,
	rpc.VMService_WatchShell_FullMethodName:  true,
	rpc.VMService_AttachShell_FullMethodName: true,
}

var (
	errNoToken    = status.Error(codes.Unauthenticated, "the call has no token: send the metadata `authorization: Bearer TOKEN`")
	errWrongToken = status.Error(codes.Unauthenticated, "the token is wrong, or its share has expired or been revoked")
	errNotShared  = status.Error(codes.PermissionDenied, "a share's token opens its own shell and nothing else")
)

// shareLookup bounds the store's answer about a token, which the caller's whole connection waits for.
const shareLookup = 2 * time.Second

type shareKey struct{}

// authenticate admits or refuses every call of every service on its headers alone, before a message is read.
func (g *gateway) authenticate(ctx context.Context, call *tap.Info) (context.Context, error) {
	token := bearer(call.Header["authorization"])
	if token == "" {
		return ctx, errNoToken
	}
	if g.isServerToken(token) {
		return ctx, nil
	}
	lookup, cancel := context.WithTimeout(ctx, shareLookup)
	defer cancel()
	share, err := g.Node.ResolveShare(lookup, token)
	switch {
	case status.Code(err) == codes.Unauthenticated:
		return ctx, errWrongToken
	case err != nil:
		// The cause may describe the store, and this caller is a stranger.
		return ctx, status.Error(codes.Unavailable, "the server cannot check this token just now")
	case !sharedCalls[call.FullMethodName]:
		return ctx, errNotShared
	}
	return context.WithValue(ctx, shareKey{}, share), nil
}

// shareOf returns the share that a call was admitted by, or nil if it has the server's token.
func shareOf(ctx context.Context) *api.Share {
	share, _ := ctx.Value(shareKey{}).(*api.Share)
	return share
}

// confine keeps a stream within the share, if any, that it was admitted by.
func confine(ctx context.Context, start *api.WatchShellRequest) error {
	share := shareOf(ctx)
	if share == nil {
		return nil
	}
	if start.Vm != share.VmId || start.ShellId != share.ShellId {
		return errNotShared
	}
	start.ReadOnly = start.ReadOnly || !share.Writable
	return nil
}

func (g *gateway) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.isServerToken(bearer(r.Header["Authorization"])) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the header `Authorization: Bearer TOKEN`", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g *gateway) isServerToken(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(g.Node.Token())) == 1
}

// bearer returns the token in the values of an authorization header, or nothing.
func bearer(values []string) string {
	if len(values) != 1 {
		return ""
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
