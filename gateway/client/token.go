package client

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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
