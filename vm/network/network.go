// Package network says what a VM may ask of the outside world, and what it
// needs from whoever carries the request: Go's client on a server, fetch in a
// tab. It opens no connection itself.
package network

import (
	"context"
	"io"
	"net/url"
)

// A Field is one line of a header.
type Field struct{ Name, Value string }

// A Request is a guest's HTTP request, already checked and allowed.
type Request struct {
	Method string
	URL    *url.URL  // http or https, with no credentials
	Header []Field   // without those that belong to the connection
	Length int64     // of Body, or -1 if it is not known
	Body   io.Reader // nil if Length is 0
}

// A Response is a final answer, or a redirect for the guest to follow.
type Response struct {
	Status int
	Reason string
	Header []Field
	Body   io.ReadCloser
}

// A Transport carries requests. It never follows a redirect, and never sends
// a request twice unless its method is safe. Cancelling ctx ends the request and
// any read of its response.
type Transport interface {
	RoundTrip(ctx context.Context, request *Request) (*Response, error)
}

// A Refusal is the error for a request that a rule forbids. It is shown to the
// guest, and says what would allow the request if anything can.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Unreachable is the error for a request that found nobody to send it to.
type Unreachable string

func (u Unreachable) Error() string { return string(u) }
