package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// fetch returns the path of a recipe's upstream archive, checked against its hash.
func (b *builder) fetch(ctx context.Context, r *recipe) (string, error) {
	return b.cache.entry(ctx, "source-"+r.sha256, func(work, result string) error {
		var archive []byte
		var err error
		switch registry, name, _ := strings.Cut(r.source, ":"); registry {
		case "debian":
			archive, err = fromDebian(ctx, name)
		case "npm":
			archive, err = fromNPM(ctx, name, work)
		default:
			err = errors.New(`a source starts with "debian:" or "npm:"`)
		}
		if err != nil {
			return fmt.Errorf("fetching %s: %w", r.source, err)
		}
		if sum := fmt.Sprintf("%x", sha256.Sum256(archive)); sum != r.sha256 {
			return fmt.Errorf("%s has SHA-256 %s, but its recipe says %s", r.source, sum, r.sha256)
		}
		return os.WriteFile(result, archive, 0o644)
	})
}

func fromNPM(ctx context.Context, name, work string) ([]byte, error) {
	file, err := output(ctx, "npm", "pack", "--loglevel=error", "--ignore-scripts", "--pack-destination", work, name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(work, file))
}

func fromDebian(ctx context.Context, path string) ([]byte, error) {
	mirror, err := debianMirror(ctx)
	if err != nil {
		return nil, err
	}
	url := strings.TrimSuffix(mirror, "/") + "/pool/main/" + path
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func debianMirror(ctx context.Context) (string, error) {
	if mirror := os.Getenv("DEBIAN_MIRROR"); mirror != "" {
		return mirror, nil
	}
	urls, err := output(ctx, "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
	for url := range strings.FieldsSeq(urls) {
		if strings.HasPrefix(url, "http") && strings.HasSuffix(url, "/debian/") {
			return url, nil
		}
	}
	return "", errors.Join(errors.New("apt knows no Debian mirror: set DEBIAN_MIRROR to the URL of one"), err)
}
