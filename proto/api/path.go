// Package api holds the messages of dormouse.v1.
package api

import (
	"strings"
	"unicode/utf8"
)

// strayByte plus a byte's value stands for that byte in a path, since a proto string must be UTF-8
// and a file's name need not be.
const strayByte = 0x10FF00

func isStray(r rune) bool { return r >= strayByte+utf8.RuneSelf }

// EscapePath returns a path as it travels.
func EscapePath(raw string) string {
	if utf8.ValidString(raw) && !strings.ContainsFunc(raw, isStray) {
		return raw
	}
	var b strings.Builder
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		// A name that really holds one of the stand-ins is escaped too, byte by byte.
		if r == utf8.RuneError && size == 1 || isStray(r) {
			r, size = strayByte+rune(raw[0]), 1
		}
		b.WriteRune(r)
		raw = raw[size:]
	}
	return b.String()
}

// UnescapePath undoes EscapePath. It never yields a slash, a dot or a NUL that was not there.
func UnescapePath(escaped string) string {
	if !strings.ContainsFunc(escaped, isStray) {
		return escaped
	}
	var raw []byte
	for _, r := range escaped {
		if isStray(r) {
			raw = append(raw, byte(r-strayByte))
		} else {
			raw = utf8.AppendRune(raw, r)
		}
	}
	return string(raw)
}

// ExpandHome does for a typed path what a shell in the VM would do with a leading tilde. The API itself does not.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return "/home/user" + path[1:]
	}
	return path
}
