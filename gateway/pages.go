package gateway

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzhttp"
)

const (
	// pagePolicy allows inline styles because xterm.js writes its theme into a style element.
	pagePolicy = "default-src 'none'; script-src 'self'; worker-src 'self'; connect-src 'self'; " +
		"style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; manifest-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// workerPolicy goes out with scripts, and so binds only one that runs as a Worker: the tab's VM.
	// It compiles guests, and makes the HTTP requests that their allow-list permits.
	workerPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src *"
)

// servePages serves what Vite built. It names each file under assets/ by its hash.
func servePages(files fs.FS) http.Handler {
	return gzhttp.GzipHandler(&folder{files: files, hashed: func(name string) bool { return strings.HasPrefix(name, "assets/") }})
}

// serveImage serves the guests' image, whose blobs are compressed already and named by their hashes.
func serveImage(files fs.FS) http.Handler {
	return &folder{files: files, hashed: func(name string) bool { return len(path.Base(name)) == 2*sha256.Size }}
}

// A folder serves embedded files, which never change while the server runs.
type folder struct {
	files fs.FS
	// hashed reports whether a name changes with its file's contents.
	hashed func(name string) bool
	etags  sync.Map
}

func (f *folder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	header := w.Header()
	header.Set("Content-Security-Policy", pagePolicy)
	if path.Ext(name) == ".js" {
		header.Set("Content-Security-Policy", workerPolicy)
	}
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Embedder-Policy", "require-corp")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")

	file, err := f.files.Open(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	info, err := file.Stat()
	content, seeks := file.(io.ReadSeeker)
	if err != nil || info.IsDir() || !seeks {
		http.NotFound(w, r)
		return
	}
	if f.hashed(name) {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	} else {
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", f.etag(name))
	}
	http.ServeContent(w, r, name, info.ModTime(), content)
}

// etag is weak because the same file goes out both plain and compressed.
func (f *folder) etag(name string) string {
	if etag, ok := f.etags.Load(name); ok {
		return etag.(string)
	}
	data, err := fs.ReadFile(f.files, name)
	if err != nil {
		return ""
	}
	etag := fmt.Sprintf(`W/"%.16x"`, sha256.Sum256(data))
	f.etags.Store(name, etag)
	return etag
}
