//go:build !js

// Package tabtest runs the in-tab mode in headless Chromium, for Go tests and benchmarks. The site
// comes from a plain static host, under a sub-path, with no compression and no special headers.
package tabtest

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"dormouse/frontend"
	"dormouse/proto/rpc"
	"dormouse/software"
)

//go:embed driver.js
var driver []byte

// A Tab is a browser with the site. Its client makes the calls that have one request and one reply.
type Tab struct {
	rpc.VMServiceClient

	worker   string // its script's address
	server   *httptest.Server
	browser  *exec.Cmd
	exited   chan struct{}
	profile  string
	requests chan request
	replies  sync.Map // a request's ID → chan []byte
	served   atomic.Int64
}

type request struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args []any  `json:"args"`
}

// Start opens a tab. $CHROMIUM names the browser, if it is not chromium. Names under .test
// lead to this machine.
func Start() (_ *Tab, err error) {
	workers, _ := fs.Glob(frontend.Pages(), "assets/worker-*.js")
	if len(workers) != 1 {
		return nil, errors.New("the pages have not been built: run `make pages`")
	}
	t := &Tab{worker: "site/" + workers[0], requests: make(chan request), exited: make(chan struct{})}
	t.VMServiceClient = rpc.NewVMServiceClient(connection{t})
	if t.profile, err = os.MkdirTemp("", "dormouse-chromium-"); err != nil {
		return nil, err
	}
	t.server = httptest.NewServer(t.routes())
	// Without WebGL the terminal is drawn as text that the driver can read.
	t.browser = exec.Command(cmp.Or(os.Getenv("CHROMIUM"), "chromium"), "--headless", "--no-sandbox", "--no-first-run",
		"--disable-gpu", "--disable-3d-apis", "--disable-background-networking", "--disable-component-update",
		"--host-resolver-rules=MAP *.test 127.0.0.1", "--no-proxy-server", "--window-size=1280,800",
		"--user-data-dir="+t.profile, t.server.URL)
	t.browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := t.browser.Start(); err != nil {
		t.server.Close()
		return nil, errors.Join(err, os.RemoveAll(t.profile))
	}
	go func() {
		_ = t.browser.Wait() // Close kills it
		close(t.exited)
	}()
	return t, nil
}

// Close ends the browser.
func (t *Tab) Close() {
	_ = syscall.Kill(-t.browser.Process.Pid, syscall.SIGKILL) // it may have gone already
	<-t.exited
	t.server.Close()
	os.RemoveAll(t.profile)
}

// Served is how many bytes of the site the browser has been sent.
func (t *Tab) Served() int64 { return t.served.Load() }

// PressShell presses "+ shell" on the page, loading that first if need be, and times the new prompt.
func (t *Tab) PressShell(ctx context.Context) (time.Duration, error) {
	var milliseconds float64
	err := t.ask(ctx, &milliseconds, "pressShell")
	return time.Duration(milliseconds * float64(time.Millisecond)), err
}

type counter struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (c counter) Write(p []byte) (int, error) {
	c.total.Add(int64(len(p)))
	return c.ResponseWriter.Write(p)
}

func (t *Tab) routes() http.Handler {
	mux := http.NewServeMux()
	for prefix, files := range map[string]fs.FS{"/site/": frontend.Pages(), "/site/image/": software.Image()} {
		mux.HandleFunc(prefix, func(w http.ResponseWriter, r *http.Request) {
			http.StripPrefix(prefix, http.FileServerFS(files)).ServeHTTP(counter{w, &t.served}, r)
		})
	}
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><body><script type="module">%s</script>`, driver)
	})
	mux.HandleFunc("/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case next := <-t.requests:
			_ = json.NewEncoder(w).Encode(next) // if the browser has gone, ask finds out
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("/reply/{id}", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // half a reply is not JSON
		if waiting, ok := t.replies.LoadAndDelete(r.PathValue("id")); ok {
			waiting.(chan []byte) <- body
		}
	})
	return mux
}

// ask calls a function of driver.js.
func (t *Tab) ask(ctx context.Context, result any, name string, args ...any) error {
	r, reply := request{rand.Text(), name, append([]any{}, args...)}, make(chan []byte, 1)
	t.replies.Store(r.ID, reply)
	for requests := t.requests; ; requests = nil {
		select {
		case requests <- r:
		case body := <-reply:
			return json.Unmarshal(body, result)
		case <-t.exited:
			return fmt.Errorf("the browser has ended: %v", t.browser.ProcessState)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type connection struct{ *Tab }

func (c connection) Invoke(ctx context.Context, method string, request, response any, _ ...grpc.CallOption) error {
	framed, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, 5), request.(proto.Message))
	if err != nil {
		return err
	}
	var reply struct {
		Data []byte
		Code codes.Code
		Text string
	}
	if err := c.ask(ctx, &reply, "unary", c.worker, method, framed); err != nil {
		return err
	}
	return cmp.Or(status.Error(reply.Code, reply.Text), proto.Unmarshal(reply.Data, response.(proto.Message)))
}

func (connection) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, status.Error(codes.Unimplemented, "the tab's streams are tested through its page")
}
