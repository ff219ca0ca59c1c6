package outbound_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/vm/vmtest"
)

// backend serves a folder with the host's git http-backend. Pushing needs a password.
func backend(t *testing.T, root string) http.Handler {
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	handler := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=user"}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if moved, ok := strings.CutPrefix(r.RequestURI, "/old/"); ok {
			http.Redirect(w, r, "/"+moved, http.StatusMovedPermanently)
			return
		}
		if user, password, _ := r.BasicAuth(); strings.Contains(r.RequestURI, "receive-pack") && user+":"+password != "user:s3cret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// CGI cannot take the chunked body of a large push.
		body, _ := io.ReadAll(r.Body)
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		handler.ServeHTTP(w, r)
	})
}

func TestGit(t *testing.T) {
	root := t.TempDir()
	onHost := func(script string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "bash", "-ec", `git() { command git -c user.name=host -c user.email=host@example.com "$@"; }; `+script)
		cmd.Dir = root
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	onHost("git init -q --bare -b main repo.git; git init -q -b main work; cd work; echo one >file; git add .; git commit -qm one; git push -q ../repo.git main")
	url := vmtest.Serve(t, backend(t, root))

	v := vmtest.New(t)
	v.Run("git init -q early; git -C early commit -q --allow-empty -m early")
	for _, script := range []string{"git clone " + url + "/repo.git", "git -C early push " + url + "/repo.git main:early"} {
		result := v.Try(script)
		assert.Equal(t, 128, result.Code)
		assert.Contains(t, result.Stderr, "`dormouse allow test 127.0.0.1`")
	}

	v.Machine().SetAllowedHosts([]string{"127.0.0.1"})
	assert.Equal(t, "one\n", v.Run("git clone -q "+url+"/repo.git; cat repo/file"))
	onHost("cd work; echo two >file; git commit -qam two; git push -q ../repo.git main")
	assert.Equal(t, "two\n", v.Run("cd repo; git pull -q; cat file"))
	assert.Equal(t, "two\n", v.Run("git -c protocol.version=0 clone -q --depth 1 "+url+"/old/repo.git shallow 2>/dev/null; git -C shallow log --format=%s"))

	v.Run("cd repo; head -c 1500000 /dev/urandom >large; git add .; git commit -qm large")
	assert.Contains(t, v.Try("git -C repo push").Stderr, "could not read Username")
	assert.Contains(t, v.Try("git -C repo push "+strings.Replace(url, "//", "//user:wrong@", 1)+"/repo.git").Stderr, "Authentication failed")
	v.Run("git -C repo push -q " + strings.Replace(url, "//", "//user:s3cret@", 1) + "/repo.git")
	v.Run(`git -C repo -c credential.helper='!echo username=user; echo password=s3cret; :' push -q origin main:helped`)

	shell := v.Open("git", "-C", "repo", "push", "origin", "main:typed")
	shell.Expect("Username")
	shell.Type("user\r")
	shell.Expect("Password")
	shell.Type("s3cret\r")
	assert.Zero(t, shell.Wait().Code)

	assert.Equal(t, strings.Repeat(v.Run("git -C repo rev-parse HEAD"), 3), onHost("cd repo.git; git fsck --no-progress; git rev-parse main helped typed"))
}
