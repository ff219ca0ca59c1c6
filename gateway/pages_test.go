package gateway_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPages(t *testing.T) {
	s := serve(t)

	home := s.fetch("GET", "/", "")
	assert.Contains(t, home.body, "home")
	assert.Equal(t, "same-origin", home.header.Get("Cross-Origin-Opener-Policy"))
	assert.Equal(t, "require-corp", home.header.Get("Cross-Origin-Embedder-Policy"))
	for _, rule := range []string{"default-src 'none';", "script-src 'self';", "connect-src 'self';", "frame-ancestors 'none'"} {
		assert.Contains(t, home.header.Get("Content-Security-Policy"), rule)
	}
	assert.Equal(t, "no-cache", home.header.Get("Cache-Control"))
	assert.Equal(t, http.StatusNotModified, s.fetch("GET", "/", "", "If-None-Match", home.header.Get("ETag")).code)
	assert.Equal(t, http.StatusOK, s.fetch("GET", "/actor.html", "", "If-None-Match", home.header.Get("ETag")).code)

	worker := s.fetch("GET", "/assets/app-1a2b.js", "")
	assert.Equal(t, script, worker.body)
	assert.Contains(t, worker.header.Get("Content-Security-Policy"), "'wasm-unsafe-eval'; connect-src *")
	assert.Contains(t, worker.header.Get("Cache-Control"), "immutable")
	packed := s.fetch("GET", "/assets/app-1a2b.js", "", "Accept-Encoding", "gzip")
	assert.Equal(t, "gzip", packed.header.Get("Content-Encoding"))
	assert.Less(t, len(packed.body), len(script)/10)

	root := s.fetch("GET", "/image/root", "")
	assert.Equal(t, "no-cache", root.header.Get("Cache-Control"))
	blob := s.fetch("GET", "/image/"+root.body, "")
	assert.Equal(t, http.StatusOK, blob.code)
	assert.Contains(t, blob.header.Get("Cache-Control"), "immutable")

	for _, path := range []string{"/assets/", "/assets", "/assets/gone-9z.js", "/image/", "/%2e%2e/go.mod"} {
		missing := s.fetch("GET", path, "")
		assert.Equal(t, http.StatusNotFound, missing.code, path)
		assert.NotContains(t, missing.header.Get("Cache-Control"), "immutable", path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, s.fetch("POST", "/", "").code)
}
