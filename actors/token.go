package actors

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dormouse/actors/store"
)

// TokenFile is the file in a lone node's data folder that holds its generated token, on one line.
const TokenFile = "token"

// ReadToken returns a cluster's generated token without joining the cluster.
func ReadToken(ctx context.Context, storeURL string) (string, error) {
	config, err := Config{StoreURL: storeURL}.complete()
	if err != nil {
		return "", err
	}
	s, err := openStore(ctx, config)
	if err != nil {
		return "", err
	}
	defer s.Close()
	return storedToken(ctx, s)
}

func storedToken(ctx context.Context, s *store.Store) (string, error) {
	token, err := s.Secret(ctx, "token", []byte(rand.Text()))
	return string(token), err
}

// keptToken returns the token that was generated on the first start.
func (n *Node) keptToken(ctx context.Context) (string, error) {
	if n.clustered() {
		return storedToken(ctx, n.store)
	}
	path := filepath.Join(n.config.DataDir, TokenFile)
	line, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	// An editor may have added a byte-order mark, and a crash may have left the file empty.
	if token := strings.Trim(string(line), "\uFEFF \t\r\n"); token != "" {
		return token, nil
	}
	token := rand.Text()
	return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
}
