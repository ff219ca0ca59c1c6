package api

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzPathsTravel(f *testing.F) {
	for _, seed := range []string{"", "a/b.txt", "naïve/日本語", "caf\xe9", "\xf4\x8f", "\U0010FFE9", "\U0010FF2F", "\uFFFD"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		escaped := EscapePath(raw)
		require.True(t, utf8.ValidString(escaped))
		require.Equal(t, raw, UnescapePath(escaped))
	})
}
