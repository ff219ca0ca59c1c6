package client

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// DefaultAddr is where a server listens unless told otherwise.
const DefaultAddr = "127.0.0.1:6420"

// Files in a server's data folder.
const (
	tokenFile   = "token"
	addressFile = "address" // locked while it serves
)

// DefaultDataDir is where a server keeps its data unless told otherwise. It is empty if the user has no home.
func DefaultDataDir() string {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "dormouse")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "share", "dormouse")
}

// ErrNoServer means that no address was given, and no server is running on the data folder.
var ErrNoServer = errors.New("no server is running")

// A Server is where a client calls.
type Server struct {
	// Addr is like https://127.0.0.1:443.
	Addr string `json:"addr"`
	// URL is what browsers use. It is Addr, unless a server on this machine was told of another.
	URL string `json:"url"`
	// Name is what its certificate is for, if that is not the host in Addr.
	Name string `json:"name,omitempty"`
}

// Announce tells this machine's clients about the server that owns a data folder, until withdraw is called.
func Announce(dataDir string, server Server) (withdraw func(), err error) {
	file, err := os.OpenFile(filepath.Join(dataDir, addressFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	withdraw = func() {
		os.Remove(file.Name())
		file.Close()
	}
	if err = json.NewEncoder(file).Encode(server); err == nil {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		withdraw()
		return nil, err
	}
	return withdraw, nil
}

// announced returns a data folder's server, or nothing if it is not running. A server that was
// killed leaves its file behind, but not its lock, and anyone may have its port by now.
func announced(dataDir string) (server Server) {
	file, err := os.Open(filepath.Join(dataDir, addressFile))
	if err != nil {
		return Server{}
	}
	defer file.Close()
	held := errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	if !held || json.NewDecoder(file).Decode(&server) != nil {
		return Server{}
	}
	return server
}

// Server returns what a client made from the config would call.
func (c Config) Server() (Server, error) {
	server, _, err := c.server()
	return server, err
}

// Locate returns the server and the token that a client made from the config would use.
func (c Config) Locate() (server Server, token string, err error) {
	server, local, err := c.server()
	switch {
	case err != nil:
	case c.Token != "":
		token, err = CleanToken(c.Token)
	case local:
		token, err = ReadToken(filepath.Join(c.dataDir(), tokenFile))
		if errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("the server at %s was given its own token: set DORMOUSE_TOKEN to it", server.Addr)
		}
	case c.Addr == "":
		err = fmt.Errorf("%w on the data folder %s: start one with `dormouse serve`, "+
			"or name another with DORMOUSE_ADDR and DORMOUSE_TOKEN", ErrNoServer, c.dataDir())
	default:
		err = fmt.Errorf("there is no token for %s: set DORMOUSE_TOKEN, or DORMOUSE_DATA if it runs on this machine", server.Addr)
	}
	return server, token, err
}

// TLS returns how a client made from the config would check a server's certificate.
func (c Config) TLS(server Server) *tls.Config {
	return &tls.Config{RootCAs: c.RootCAs, ServerName: server.Name}
}

func (c Config) dataDir() string { return cmp.Or(c.DataDir, DefaultDataDir()) }

// server also reports whether the address is that of the data folder's own server.
func (c Config) server() (_ Server, local bool, err error) {
	own := announced(c.dataDir())
	u, err := parseAddr(cmp.Or(strings.TrimSpace(c.Addr), own.Addr, DefaultAddr))
	if err != nil {
		return Server{}, false, err
	}
	addr := u.String()
	if own.Addr == strings.Replace(addr, "//localhost:", "//127.0.0.1:", 1) {
		return own, true, nil
	}
	return Server{Addr: addr, URL: addr}, false, nil
}

func parseAddr(addr string) (*url.URL, error) {
	text := addr
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || text != addr && u.Port() == "" {
		// What follows a # may be a token, pasted with its link.
		shown, _, _ := strings.Cut(addr, "#")
		return nil, fmt.Errorf("%q is not a server's address: write HOST:PORT, or an https:// URL", shown)
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return &url.URL{Scheme: u.Scheme, Host: net.JoinHostPort(strings.ToLower(u.Hostname()), port)}, nil
}
