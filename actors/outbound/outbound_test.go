package outbound

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"dormouse/vm/network"
)

func send(t *testing.T, transport *Transport, head string) (*network.Response, error) {
	t.Helper()
	request, err := network.ParseHead(head)
	if err != nil {
		t.Fatal(err)
	}
	response, err := transport.RoundTrip(t.Context(), request)
	if err == nil {
		_, err = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	return response, err
}

// fake returns a transport that touches no network, and the addresses it dials.
// Every one of them redirects to inside.example.
func fake(t *testing.T, private ...string) (*Transport, *[]string) {
	t.Helper()
	transport, err := New(private...)
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]string{
		"public.example": "192.0.2.1",
		"inside.example": "10.0.0.1",
		"mapped.example": "::ffff:127.0.0.1",
		"mixed.example":  "169.254.0.1 192.0.2.2",
		"::1":            "::1",
	}
	transport.resolve = func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
		for text := range strings.FieldsSeq(names[host]) {
			addresses = append(addresses, netip.MustParseAddr(text))
		}
		return addresses, nil
	}
	var dialled []string
	transport.dial = func(_ context.Context, _, address string) (net.Conn, error) {
		dialled = append(dialled, address)
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			if _, err := http.ReadRequest(bufio.NewReader(far)); err == nil {
				_, _ = io.WriteString(far, "HTTP/1.0 302 Found\r\nLocation: http://inside.example/\r\n\r\n")
			}
		}()
		return near, nil
	}
	return transport, &dialled
}

func TestPrivateAddresses(t *testing.T) {
	for _, c := range []struct{ url, private, dialled string }{
		{"http://public.example", "", "192.0.2.1:80"},
		{"http://mixed.example", "", "192.0.2.2:80"},
		{"http://inside.example", "", ""},
		{"https://mapped.example", "", ""},
		{"http://[::1]", "", ""},
		{"http://inside.example", "10.0.0.1:81", ""},
		{"http://inside.example", "10.0.0.1:80", "10.0.0.1:80"},
		{"http://inside.example:81", "Inside.example:81", "10.0.0.1:81"},
		{"http://mapped.example", "inside.example:80", ""},
		{"http://[::1]", "[::1]:80", "[::1]:80"},
	} {
		transport, dialled := fake(t, strings.Fields(c.private)...)
		_, err := send(t, transport, "GET "+c.url)
		refusal, refused := errors.AsType[network.Refusal](err)
		if refused != (c.dialled == "") || !slices.Equal(*dialled, strings.Fields(c.dialled)) {
			t.Errorf("%+v: dialled %v, with error %v", c, *dialled, err)
		}
		if refused && !strings.Contains(string(refusal), "--allow-private") {
			t.Errorf("%q does not say how to allow the address", refusal)
		}
	}
}

func TestRedirectIsJudgedAgain(t *testing.T) {
	transport, dialled := fake(t)
	response, err := send(t, transport, "GET http://public.example")
	if err != nil || response.Status != http.StatusFound {
		t.Fatalf("got %v, %v; want the redirect itself", response, err)
	}
	_, err = send(t, transport, "GET "+response.Header[0].Value)
	if _, refused := errors.AsType[network.Refusal](err); !refused || len(*dialled) != 1 {
		t.Errorf("following it gave %v, and dialled %v", err, *dialled)
	}
}

func TestNewWantsOneHostAndPort(t *testing.T) {
	for _, entry := range []string{"localhost", "*:80", "*.example:80", "[::1]", "a b:80"} {
		if _, err := New(entry); err == nil {
			t.Errorf("New(%q) succeeded", entry)
		}
	}
}

func TestPostIsNotSentAgainOnAReusedConnection(t *testing.T) {
	var posts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	transport, err := New(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer transport.Close()
	if _, err := send(t, transport, "GET "+server.URL); err != nil {
		t.Fatal(err)
	}
	if _, err := send(t, transport, "POST "+server.URL+"\nIdempotency-Key: 1"); err == nil || posts.Load() != 1 {
		t.Errorf("the server saw %d requests, and the error is %v", posts.Load(), err)
	}
}
