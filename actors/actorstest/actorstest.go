// Package actorstest starts real nodes for tests, and has shorthands for calling them.
package actorstest

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/actors"
	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

// Node starts a lone node on a temporary folder, and drains it when the test ends.
func Node(t testing.TB) *actors.Node {
	t.Helper()
	return Start(t, actors.Config{DataDir: t.TempDir()})
}

// Start is Node with a configuration, in which the host and the image may be left out.
func Start(t testing.TB, config actors.Config) *actors.Node {
	t.Helper()
	if config.Host == nil {
		config.Host = vmtest.Host(t)
	}
	if config.Image == nil {
		config.Image = vmtest.Image(t)
	}
	config.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	node, err := actors.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if err := node.Drain(ctx); err != nil {
			t.Error(err)
		}
	})
	return node
}

// Bash is a request to run a script.
func Bash(vm, script string) *api.ExecRequest {
	return &api.ExecRequest{Vm: vm, Argv: []string{"bash", "-c", script}}
}

// RequireStatus checks an error's gRPC code, and that its message names the cause.
func RequireStatus(t testing.TB, err error, code codes.Code, cause string) {
	t.Helper()
	require.Equal(t, code.String(), status.Code(err).String(), "%v", err)
	require.Contains(t, status.Convert(err).Message(), cause)
}
