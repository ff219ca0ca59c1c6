package network

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// MaxHead bounds the head of a request and of a response.
const MaxHead = 64 << 10

// ParseHead reads the head of a request as a guest writes it: see docs/abi.md.
// Its errors are for the guest to show.
func ParseHead(head string) (*Request, error) {
	lines := strings.Split(strings.TrimRight(head, "\n"), "\n")
	method, target, _ := strings.Cut(lines[0], " ")
	if !isToken(method) || strings.EqualFold(method, "CONNECT") {
		return nil, fmt.Errorf("the method %q is not supported", method)
	}
	u, err := parseURL(target)
	if err != nil {
		return nil, err
	}
	request := &Request{Method: method, URL: u}
	for _, line := range lines[1:] {
		if err := request.add(line); err != nil {
			return nil, err
		}
	}
	if user := u.User; user != nil && !slices.ContainsFunc(request.Header, func(f Field) bool { return strings.EqualFold(f.Name, "authorization") }) {
		password, _ := user.Password()
		request.Header = append(request.Header, Field{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))})
	}
	u.User = nil
	return request, nil
}

// parseURL gives a URL's host the spelling that allow-lists have.
func parseURL(target string) (*url.URL, error) {
	u, err := url.Parse(target)
	if err != nil {
		return nil, fmt.Errorf("bad URL: %w", errors.Unwrap(err)) // The URL itself may hold a password.
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("the scheme %q is not supported: use http or https", u.Scheme)
	}
	name, err := canonicalName(u.Hostname())
	port, portErr := canonicalPort(u.Port())
	if err := errors.Join(err, portErr); err != nil {
		return nil, fmt.Errorf("%q is not a host: %w", u.Host, err)
	}
	if strings.Contains(u.RawQuery, " ") {
		return nil, errors.New("bad URL: write a space as %20")
	}
	u.Host, u.Fragment = strings.TrimSuffix(name+":"+port, ":"), ""
	return u, nil
}

func (r *Request) add(line string) error {
	name, value, found := strings.Cut(line, ":")
	value = strings.Trim(value, " \t")
	if !found || !isToken(name) || strings.ContainsFunc(value, func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }) {
		return fmt.Errorf("bad header %q", name)
	}
	switch strings.ToLower(name) {
	case "content-length":
		length, err := strconv.ParseUint(value, 10, 63)
		if err != nil {
			return fmt.Errorf("bad Content-Length %q", value)
		}
		r.Length = int64(length)
	case "transfer-encoding":
		r.Length = -1
	case "host":
		// Another name would reach another site behind the same front end, past the allow-list.
		if !strings.EqualFold(value, r.URL.Host) {
			return fmt.Errorf("the Host header must be the URL's, %s", r.URL.Host)
		}
	case "connection", "expect", "keep-alive", "proxy-connection", "te", "trailer", "upgrade":
	default:
		r.Header = append(r.Header, Field{name, value})
	}
	return nil
}

func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool {
		return c <= ' ' || c > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c)
	})
}

// Safe reports whether the request only reads, so that sending it again does no harm.
func (r *Request) Safe() bool {
	return r.Method == "GET" || r.Method == "HEAD" //nolint:usestdlibvars // net/http would add megabytes to the tab.
}

// Head is the head of a response as a guest reads it.
func (r *Response) Head() []byte {
	head := fmt.Appendf(nil, "%03d %s\n", r.Status, r.Reason)
	for _, field := range r.Header {
		head = fmt.Appendf(head, "%s: %s\n", field.Name, field.Value)
	}
	return append(head, '\n')
}
