package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLocalCLIFindsItsServerAndToken(t *testing.T) {
	data := filepath.Join(t.TempDir(), "my data")
	env := []string{"DORMOUSE_DATA=" + data, "DORMOUSE_LISTEN=127.0.0.1:0", "DORMOUSE_LOG_FORMAT=json"}
	var tokens []string
	for round := range 2 {
		server := alone(t, env, "serve")
		output := start(t, server)
		output.until("  http://")
		addr, token := output.until("/#token="), output.until("\n")
		tokens = append(tokens, token)
		assert.Equal(t, "http://"+addr+"/#token="+token+"\n", ok(t, alone(t, env, "link")))

		if round == 0 {
			ok(t, alone(t, env, "create", "dev"))
			assert.Contains(t, run(t, alone(t, env, "serve")).stderr, data)
			assert.Contains(t, run(t, alone(t, nil, "serve", "--listen", addr)).stderr, "already in use")
		}
		assert.Equal(t, strings.Repeat("run\n", round+1), ok(t, alone(t, env, "exec", "dev", "bash", "-c", "echo run >> log; cat log")))

		require.NoError(t, server.Process.Signal(os.Interrupt))
		require.Zero(t, exitCode(server))
		for line := range strings.Lines(strings.TrimSpace(output.unread)) {
			assert.True(t, json.Valid([]byte(line)), line)
			assert.NotContains(t, line, token)
		}
	}
	assert.Contains(t, run(t, alone(t, env, "list")).stderr, "no server is running")
	assert.Equal(t, tokens[0], tokens[1])
	info, err := os.Stat(data)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}

func TestTheServersEnvironmentStaysOutOfGuests(t *testing.T) {
	t.Setenv("CANARY", "sings") // the server and the CLI both inherit it, and both have DORMOUSE_TOKEN
	c := serve(t)
	shell := c.window(100, "shell", "dev")
	shell.until("$ ")
	shell.press("env; echo end-$?\r")
	for _, env := range []string{shell.until("end-0"), c.ok("exec", "dev", "env")} {
		assert.Contains(t, env, "HOME=/home/user")
		for _, private := range []string{"CANARY", "DORMOUSE_", c.Token} {
			assert.NotContains(t, env, private)
		}
	}
}

func TestServeRefusesBadSettings(t *testing.T) {
	for flags, cause := range map[string]string{
		"--listen 6420":            "--listen",
		"--idle-time -1s":          "--idle-time",
		"--max-memory lots":        "--max-memory",
		"--max-streams 0":          "streams",
		"--allow-origin *":         "not an origin",
		"--allow-private 10.0.0.1": "its port",
		"--tls-cert cert.pem":      "go together",
		"--token-file no-such":     "no-such",
		"--data=":                  "--data",
		"--log-format xml":         "text or json",
		"--store mysql://db":       "postgres://",
		"--data /dev/null/data":    "/dev/null",
	} {
		got := run(t, alone(t, []string{"DORMOUSE_LISTEN=127.0.0.1:0"}, append([]string{"serve"}, strings.Fields(flags)...)...))
		assert.Equal(t, 1, got.code, flags)
		assert.Contains(t, got.stderr, cause, flags)
	}
}

func TestTheLocalCLIReachesAServerThatHasAPublicName(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{"*.example.com"}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	both := filepath.Join(t.TempDir(), "both.pem")
	blocks := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	require.NoError(t, os.WriteFile(both, blocks, 0o600))

	env := []string{"DORMOUSE_DATA=" + t.TempDir(), "DORMOUSE_TLS_CA=" + both}
	start(t, alone(t, env, "serve", "--listen", "127.0.0.1:0", "--tls-cert", both, "--tls-key", both, "--url", "https://vms.example.com/")).until("#token=")
	assert.Equal(t, "dev\n", ok(t, alone(t, env, "create", "dev")))
	assert.Contains(t, ok(t, alone(t, env, "health")), "is ready")
	assert.Regexp(t, `^https://vms.example.com/#token=`, ok(t, alone(t, env, "link")))
}

func TestTLSAndTokenFilesSavedOnWindows(t *testing.T) {
	// httptest has a certificate for loopback.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	save := func(text []byte) string {
		file := filepath.Join(t.TempDir(), "saved")
		require.NoError(t, os.WriteFile(file, []byte("\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
		return file
	}
	cert := save(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	token := "DORMOUSE_TOKEN_FILE=" + save([]byte("a+b&c=\n"))

	output := start(t, alone(t, []string{token}, "serve", "--listen", "127.0.0.1:0",
		"--tls-cert", cert, "--tls-key", save(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	output.until(" https://")
	site := "https://" + output.until("/")
	assert.NotContains(t, output.until("\n"), "#token", "a token that the operator supplied stays out of logs")
	env := []string{token, "DORMOUSE_ADDR=" + site}
	assert.Equal(t, site+"/#token=a%2Bb%26c%3D\n", ok(t, alone(t, env, "link")))

	assert.Equal(t, "dev\n", ok(t, alone(t, env, "create", "dev", "--tls-ca", cert)))
	assert.Contains(t, ok(t, alone(t, env, "health", "--tls-ca", cert)), "is ready")
	assert.Contains(t, run(t, alone(t, env, "list")).stderr, "--tls-ca")
	assert.Contains(t, run(t, alone(t, env, "list", "--addr", strings.TrimPrefix(site, "https://"))).stderr, "https://")
}
