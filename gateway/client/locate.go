package client

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

// Announce tells this machine's clients where the server that owns a data folder listens, until withdraw is called.
func Announce(dataDir string, server *url.URL) (withdraw func(), err error) {
	file, err := os.OpenFile(filepath.Join(dataDir, addressFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	withdraw = func() {
		os.Remove(file.Name())
		file.Close()
	}
	if _, err = fmt.Fprintln(file, server); err == nil {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		withdraw()
		return nil, err
	}
	return withdraw, nil
}

// announced returns the address of a data folder's server, or nothing if it is not running. A server that was
// killed leaves its file behind, but not its lock, and anyone may have its port by now.
func announced(dataDir string) string {
	file, err := os.Open(filepath.Join(dataDir, addressFile))
	if err != nil {
		return ""
	}
	defer file.Close()
	if !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return ""
	}
	addr, _ := ReadText(file.Name()) // It is empty if the server has just withdrawn it.
	return addr
}

// Server returns the address that a client made from the config would call.
func (c Config) Server() (*url.URL, error) {
	server, _, err := c.server()
	return server, err
}

// Locate returns the address and the token that a client made from the config would use.
func (c Config) Locate() (server *url.URL, token string, err error) {
	server, local, err := c.server()
	switch {
	case err != nil:
		return nil, "", err
	case c.Token != "":
		token, err = CleanToken(c.Token)
	case local:
		token, err = ReadToken(filepath.Join(c.dataDir(), tokenFile))
		if errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("the server at %s was given its own token: set DORMOUSE_TOKEN to it", server)
		}
	case c.Addr == "":
		err = fmt.Errorf("no server is running on the data folder %s: start one with `dormouse serve`, "+
			"or name another with DORMOUSE_ADDR and DORMOUSE_TOKEN", c.dataDir())
	default:
		err = fmt.Errorf("there is no token for %s: set DORMOUSE_TOKEN, or DORMOUSE_DATA if it runs on this machine", server)
	}
	return server, token, err
}

func (c Config) dataDir() string { return cmp.Or(c.DataDir, DefaultDataDir()) }

// server also reports whether the address is that of the data folder's own server.
func (c Config) server() (server *url.URL, local bool, err error) {
	announced := announced(c.dataDir())
	server, err = parseAddr(cmp.Or(strings.TrimSpace(c.Addr), announced, DefaultAddr))
	if err != nil {
		return nil, false, err
	}
	if own, err := parseAddr(announced); err == nil && own.String() == strings.Replace(server.String(), "//localhost:", "//127.0.0.1:", 1) {
		return own, true, nil
	}
	return server, server.String() == announced, nil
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

// ReadToken returns the token in a file.
func ReadToken(file string) (string, error) {
	line, err := ReadText(file)
	if err != nil {
		return "", err
	}
	token, err := CleanToken(line)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	return token, nil
}

// CleanToken trims a token, and refuses one that could not travel in a header.
func CleanToken(token string) (string, error) {
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("a token must be one word of printable ASCII")
	}
	return token, nil
}

// ReadText returns a short file as a person meant it, whatever editor saved it: trimmed, with no byte-order mark.
func ReadText(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.TrimSpace(string(data)), err
}
