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
	"regexp"
	"slices"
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
	// Until "apt-get update" has run, apt knows its sources' addresses but not their labels.
	labelled, err := output(ctx, "apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
	all, allErr := output(ctx, "apt-get", "indextargets", "--format", "$(REPO_URI)", "--no-release-info")
	if mirror := chooseMirror(strings.Fields(labelled), strings.Fields(all)); mirror != "" {
		return mirror, nil
	}
	return "", errors.Join(errors.New("apt knows no Debian mirror: set DEBIAN_MIRROR to the URL of one"), err, allErr)
}

// chooseMirror picks from apt's sources, which may name a file that lists mirrors.
func chooseMirror(labelled, all []string) string {
	for i, source := range slices.Concat(labelled, all) {
		if i >= len(labelled) && (!strings.Contains(source, "debian") || strings.Contains(source, "security")) {
			continue
		}
		if path, ok := strings.CutPrefix(source, "mirror+file:"); ok {
			list, _ := os.ReadFile(filepath.Clean(path)) // A list that is missing offers no mirror.
			source = string(list)
		}
		if url := regexp.MustCompile(`(?m)^https?://\S+`).FindString(source); url != "" {
			return url
		}
	}
	return ""
}
