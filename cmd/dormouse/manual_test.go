package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An example in docs/api.md is a block of code, and then "It prints" and a block of text.
var example = regexp.MustCompile("(?s)```(go|sh|ts)\n((?:[^`]|`[^`])*)```\n\nIt prints:\n\n```text\n(.*?)```")

func TestTheAPIsExamplesRun(t *testing.T) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	manual, err := os.ReadFile(filepath.Join(root, "docs", "api.md"))
	require.NoError(t, err)
	t.Setenv("ROOT", root)

	runners := map[string]string{
		// Without cgo, as the binary is built, so that gRPC need not be compiled again.
		"go": `CGO_ENABLED=0 go -C "$ROOT" run "$EXAMPLE"`,
		"sh": `source "$EXAMPLE"`,
		// The page's own generated code and packages stand in for the reader's.
		"ts": `cp "$EXAMPLE" main.ts
			cp -R "$ROOT/frontend/src/gen" gen
			ln -s "$ROOT/frontend/node_modules" node_modules
			echo '{"type": "module"}' > package.json
			node_modules/.bin/tsc --noEmit --strict --skipLibCheck --types node --module esnext --moduleResolution bundler --target esnext main.ts
			node_modules/.bin/rolldown main.ts --platform node --file main.js >&2
			node main.js`,
	}
	var languages []string
	for _, match := range example.FindAllStringSubmatch(string(manual), -1) {
		language, code, want := match[1], match[2], match[3]
		languages = append(languages, language)
		t.Run(language, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "main."+language)
			require.NoError(t, os.WriteFile(file, []byte(code), 0o600))
			t.Setenv("EXAMPLE", file)
			assert.Equal(t, want, serve(t).script(runners[language]))
		})
	}
	assert.ElementsMatch(t, []string{"go", "sh", "ts"}, languages)
}
