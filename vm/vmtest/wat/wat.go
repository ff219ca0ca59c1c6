// Package wat stands apart from vmtest so that the engine's own tests can import it.
package wat

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Assemble turns WebAssembly's text format into a module, with wabt.
func Assemble(t testing.TB, text string) []byte {
	t.Helper()
	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), "wat2wasm", "-", "--output=-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(text), &messages
	module, err := cmd.Output()
	require.NoError(t, err, messages.String())
	return module
}
