// Package outbound carries guests' HTTP requests from a server. It connects only
// to public addresses, and to those private ones that the operator names.
package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"dormouse/vm/network"
)

const (
	connectTimeout = 30 * time.Second
	// Each address but the last gets only this long, so that a dead one does not use up the time.
	addressTimeout = 3 * time.Second
)

// A Transport is a network.Transport that all of a server's VMs share.
type Transport struct {
	private []string
	client  *http.Transport
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// New returns a transport that may also reach each private HOST:PORT. HOST is an
// address, or a name that is then trusted whatever it resolves to.
func New(private ...string) (*Transport, error) {
	t := &Transport{resolve: net.DefaultResolver.LookupNetIP, dial: new(net.Dialer).DialContext}
	for _, entry := range private {
		host, err := network.ParseHost(entry)
		if err != nil {
			return nil, err
		}
		if _, _, err := net.SplitHostPort(host); err != nil || host[0] == '*' {
			return nil, fmt.Errorf("%q must be one host and its port, such as 127.0.0.1:8080", entry)
		}
		t.private = append(t.private, host)
	}
	// There is no Proxy: a proxy would resolve names where they cannot be judged.
	t.client = &http.Transport{
		DialContext:            t.connect,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           256,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        30 * time.Second,
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: network.MaxHead,
	}
	return t, nil
}

// connect dials the very addresses that it judged, so a name cannot change its
// answer in between. A redirect is a new request from the guest, and comes here too.
func (t *Transport) connect(ctx context.Context, _, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	addresses, err := t.resolve(ctx, "ip", host)
	if err != nil {
		// The resolver's own error names the server's DNS servers.
		return nil, network.Unreachable("could not resolve host " + host)
	}
	var permitted []string
	for _, address := range addresses {
		each := net.JoinHostPort(address.Unmap().String(), port)
		if network.Public(address) || slices.Contains(t.private, each) || slices.Contains(t.private, target) {
			permitted = append(permitted, each)
		}
	}
	if len(permitted) == 0 {
		return nil, network.Refusal(fmt.Sprintf("%s is a private address: the server's operator can allow it with `dormouse serve --allow-private %s`", host, target))
	}
	for i, address := range permitted {
		timeout := addressTimeout
		if i == len(permitted)-1 {
			timeout = connectTimeout
		}
		attempt, cancel := context.WithTimeout(ctx, timeout)
		var conn net.Conn
		conn, err = t.dial(attempt, "tcp", address)
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, network.Unreachable("could not connect to " + hideAddresses(err, target).Error())
}

// RoundTrip sends one request.
func (t *Transport) RoundTrip(ctx context.Context, r *network.Request) (*network.Response, error) {
	request := &http.Request{Method: r.Method, URL: r.URL, ContentLength: r.Length, Header: http.Header{}}
	if r.Body != nil {
		request.Body = io.NopCloser(r.Body)
	}
	for _, field := range r.Header {
		name := http.CanonicalHeaderKey(field.Name)
		if strings.HasSuffix(name, "Idempotency-Key") {
			// Go takes this header, in that spelling, as leave to send a POST again.
			name = strings.ToLower(name)
		}
		request.Header[name] = append(request.Header[name], field.Value)
	}
	response, err := t.client.RoundTrip(request.WithContext(ctx)) //nolint:bodyclose // The caller closes it.
	if err != nil {
		return nil, hideAddresses(err, r.URL.Host)
	}
	_, reason, _ := strings.Cut(response.Status, " ")
	answer := &network.Response{Status: response.StatusCode, Reason: reason, Body: body{response.Body, r.URL.Host}}
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, value := range response.Header[name] {
			answer.Header = append(answer.Header, network.Field{Name: name, Value: value})
		}
	}
	return answer, nil
}

// Close drops the connections that are kept for reuse.
func (t *Transport) Close() { t.client.CloseIdleConnections() }

type body struct {
	io.ReadCloser
	host string
}

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	return n, hideAddresses(err, b.host)
}

// hideAddresses keeps the server's own address out of an error that a guest will see.
func hideAddresses(err error, host string) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%s: %w", host, op.Err)
	}
	return err
}
