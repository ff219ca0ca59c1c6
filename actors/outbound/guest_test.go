package outbound_test

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/vm/vmtest"
)

func site() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if len(body) > 100 {
			body = fmt.Appendf(nil, "%x", sha256.Sum256(body))
		}
		_, _ = fmt.Fprintf(w, "%s %q %d %q %q %q\n", r.Method, body, r.ContentLength, r.Header["Content-Type"], r.Header["X-Note"], r.Header["Authorization"])
	})
	mux.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.PathValue("code"))
		w.Header()["Date"] = nil
		if to := r.URL.Query()["to"]; to != nil {
			w.Header()["Location"] = to
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, "a body\n")
	})
	mux.HandleFunc("/loop", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/loop", http.StatusFound) })
	mux.HandleFunc("/big", func(w http.ResponseWriter, r *http.Request) {
		out := io.Writer(w)
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			defer packer.Close()
			out = packer
		}
		_, _ = io.WriteString(out, strings.Repeat("\x00\xff🐭\r\n", 100_000))
	})
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		begin(w)
		panic(http.ErrAbortHandler)
	})
	mux.HandleFunc("/hang", func(w http.ResponseWriter, r *http.Request) {
		begin(w)
		<-r.Context().Done()
	})
	return mux
}

func begin(w http.ResponseWriter) {
	_, _ = io.WriteString(w, "begun\n")
	w.(http.Flusher).Flush()
}

// Each script of testdata must print here what it does with the host's curl or Node.
func TestClientsAgainstTheHosts(t *testing.T) {
	for file, program := range map[string]string{"curl.sh": "bash", "fetch.mjs": "node"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			here, elsewhere := vmtest.Serve(t, site()), vmtest.Serve(t, site())
			source, err := os.ReadFile("testdata/" + file)
			require.NoError(t, err)
			native := exec.CommandContext(t.Context(), program, file, here, elsewhere)
			native.Dir, native.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
			require.NoError(t, os.WriteFile(native.Dir+"/"+file, source, 0o644))
			want, err := native.Output()
			require.NoError(t, err)

			v := vmtest.NewOnline(t)
			v.WriteFile("/workspace/"+file, 0o644, source)
			assert.Equal(t, string(want), v.Run(strings.Join(native.Args, " ")))
		})
	}
}

func TestCurlRefusesOtherOptionsByName(t *testing.T) {
	v := vmtest.New(t)
	for args, name := range map[string]string{"-sk": "option -k ", "--insecure": "option --insecure ", "-o": "option -o: requires", "-w %{none}": "%{none} is not"} {
		result := v.Try("curl " + args)
		assert.Equal(t, 2, result.Code)
		assert.Contains(t, result.Stderr, name)
	}
}

func TestAllowList(t *testing.T) {
	var reached atomic.Int32
	other := vmtest.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	url := vmtest.Serve(t, site())
	v := vmtest.New(t)
	refused := func(scripts ...string) {
		t.Helper()
		for _, script := range scripts {
			result := v.Try(script)
			assert.NotZero(t, result.Code, script)
			assert.Contains(t, result.Stderr, "`dormouse allow test 127.0.0.1`", script)
		}
	}
	refused("curl "+other, "node -e 'fetch(process.argv[1])' "+other, "node -e 'http.get(process.argv[1])' "+other)

	v.Machine().SetAllowedHosts([]string{strings.TrimPrefix(url, "http://")})
	assert.Equal(t, "a body\n", v.Run("curl "+url+"/status/200"))
	redirect := url + "/status/302?to=" + other
	refused("curl -L "+redirect, "node -e 'fetch(process.argv[1])' "+redirect)
	assert.Zero(t, reached.Load())

	shell := v.Open("curl", url+"/hang")
	shell.Expect("begun")
	v.Machine().SetAllowedHosts(nil)
	shell.Expect("not on this VM's allow-list")
}

func TestRestoreResetsARequestAndNeverSendsItAgain(t *testing.T) {
	for name, restore := range map[string]func(*vmtest.VM){"restart": (*vmtest.VM).Restart, "crash": (*vmtest.VM).Crash} {
		t.Run(name, func(t *testing.T) {
			posts := make(chan struct{}, 2)
			url := vmtest.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				posts <- struct{}{}
				<-r.Context().Done()
			}))
			v := vmtest.NewOnline(t)
			shell := v.Open()
			shell.Type("curl -d once " + url + " 2>error; echo $? >code\r")
			<-posts
			assert.Zero(t, v.Machine().Status().IdleSince, "a request in flight keeps its VM awake")
			restore(v)
			assert.Equal(t, "56\ncurl: (56) connection reset: the VM was restored while the request was in flight\n",
				v.Run("until [ -s code ]; do sleep 0.01; done; cat code error"))
			assert.Empty(t, posts)
		})
	}
}

func TestPostWaitsForItsCommit(t *testing.T) {
	var posts atomic.Int32
	url := vmtest.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	v := vmtest.NewOnline(t)
	shell := v.Open()
	v.Store.Fail(errors.New("the disk is full"))
	shell.Type("curl -d x " + url + "\r")
	shell.Expect("could not be saved first")
	v.Store.Fail(nil)
	assert.Zero(t, posts.Load())
}

func TestAReaderThatStopsHoldsTheServerBack(t *testing.T) {
	stalled := make(chan error, 1)
	url := vmtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var err error
		for chunk, count := make([]byte, 1<<20), 0; err == nil && count < 256; count++ {
			if err = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(300 * time.Millisecond)); err == nil {
				_, err = w.Write(chunk)
			}
		}
		stalled <- err
	}))
	vmtest.NewOnline(t).Open("bash", "-c", "curl "+url+" | sleep 1000")
	assert.ErrorIs(t, <-stalled, os.ErrDeadlineExceeded)
}
