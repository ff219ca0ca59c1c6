package client

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStoredTokenGoesOnlyToItsOwnServer(t *testing.T) {
	data := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(data, tokenFile), []byte("stored\n"), 0o600))
	withdraw, err := Announce(data, Server{Addr: "http://127.0.0.1:7000"})
	require.NoError(t, err)

	for _, addr := range []string{"", "127.0.0.1:7000", " LocalHost:7000 ", "http://127.0.0.1:7000/actor.html"} {
		server, token, err := Config{Addr: addr, DataDir: data}.Locate()
		require.NoError(t, err, addr)
		assert.Equal(t, "http://127.0.0.1:7000 stored", server.Addr+" "+token)
	}
	for _, addr := range []string{"127.0.0.1:7001", "vms.example.com:7000", "https://127.0.0.1:7000"} {
		_, _, err := Config{Addr: addr, DataDir: data}.Locate()
		assert.ErrorContains(t, err, "set DORMOUSE_TOKEN", addr)
	}

	// A server that is killed leaves the file.
	withdraw()
	require.NoError(t, os.WriteFile(filepath.Join(data, addressFile), []byte(`{"addr": "http://127.0.0.1:7000"}`), 0o600))
	_, _, err = Config{Addr: "127.0.0.1:7000", DataDir: data}.Locate()
	assert.ErrorContains(t, err, "set DORMOUSE_TOKEN")
	_, _, err = Config{DataDir: data}.Locate()
	assert.ErrorContains(t, err, "dormouse serve")
	server, token, err := Config{Addr: "https://vms.example.com", Token: "given\r\n", DataDir: data}.Locate()
	require.NoError(t, err)
	assert.Equal(t, "https://vms.example.com:443 given", server.Addr+" "+token)
}

func TestBadAddressesAreNamed(t *testing.T) {
	for _, addr := range []string{"localhost", "6420", ":6420", "grpc://host:1", "host:port"} {
		_, err := parseAddr(addr)
		assert.ErrorContains(t, err, addr)
	}
}

func TestTokenFilesAsEditorsSaveThem(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	read := func(contents string) (string, error) {
		require.NoError(t, os.WriteFile(file, []byte(contents), 0o600))
		return ReadToken(file)
	}
	for _, contents := range []string{"ab", "ab\r\n", "\xef\xbb\xbfab\n", "\n  ab\u00a0\n\n", "\xff\xfea\x00b\x00\r\x00\n\x00"} {
		token, err := read(contents)
		require.NoError(t, err, "%q", contents)
		assert.Equal(t, "ab", token)
	}
	for _, contents := range []string{"", "a b", "a\nb\n", "“ab”"} {
		_, err := read(contents)
		assert.ErrorContains(t, err, file+": a token must be one word")
	}
}
