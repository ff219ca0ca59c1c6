// Package actorstest starts real nodes for tests.
package actorstest

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"dormouse/actors"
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
	config.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	config.Image = vmtest.Image(t)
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
