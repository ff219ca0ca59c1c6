package vmtest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/actors/outbound"
	"dormouse/vm"
	"dormouse/vm/network"
)

// mocks is the shared host's network: the servers that tests have started, and nothing else.
var mocks mockNetwork

type mockNetwork struct{ transports sync.Map }

func (n *mockNetwork) RoundTrip(ctx context.Context, request *network.Request) (*network.Response, error) {
	if transport, ok := n.transports.Load(request.URL.Host); ok {
		return transport.(*outbound.Transport).RoundTrip(ctx, request)
	}
	return nil, network.Unreachable("no test serves " + request.URL.Host)
}

// Serve starts a server on loopback until the test ends, and returns its URL. VMs
// on the shared host reach it through the real transport, if their lists allow it.
func Serve(t testing.TB, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	transport, err := outbound.New(server.URL)
	require.NoError(t, err)
	host := server.Listener.Addr().String()
	mocks.transports.Store(host, transport)
	t.Cleanup(func() {
		mocks.transports.Delete(host)
		transport.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// NewOnline is New for a VM that may reach whatever Serve has started.
func NewOnline(t testing.TB) *VM {
	t.Helper()
	return NewOn(t, Host(t), vm.Config{AllowedHosts: []string{"127.0.0.1"}})
}
