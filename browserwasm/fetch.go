//go:build js

package main

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"syscall/js"

	"dormouse/browserwasm/browser"
	"dormouse/vm/network"
)

// maxRequestBody bounds a body, which fetch wants whole.
const maxRequestBody = 128 << 20

// fetcher carries guests' HTTP requests with the browser's fetch.
type fetcher struct{}

func (fetcher) RoundTrip(ctx context.Context, request *network.Request) (*network.Response, error) {
	abort := js.Global().Get("AbortController").New()
	stop := context.AfterFunc(ctx, func() { abort.Call("abort") })
	body := &responseBody{close: func() {
		stop()
		abort.Call("abort")
	}}
	response, err := fetch(request, abort.Get("signal"))
	if err != nil {
		body.close()
		return nil, err
	}
	if stream := response.Get("body"); !stream.IsNull() {
		body.reader = stream.Call("getReader")
	}
	answer := &network.Response{Status: response.Get("status").Int(), Reason: response.Get("statusText").String(), Body: body}
	fields := js.Global().Get("Array").Call("from", response.Get("headers"))
	for i := range fields.Length() {
		// The browser has decoded the body, so these two no longer describe it.
		if name := fields.Index(i).Index(0).String(); name != "content-encoding" && name != "content-length" {
			answer.Header = append(answer.Header, network.Field{Name: name, Value: fields.Index(i).Index(1).String()})
		}
	}
	return answer, nil
}

func fetch(request *network.Request, signal js.Value) (js.Value, error) {
	if err := checkTarget(request.URL.String()); err != nil {
		return js.Value{}, err
	}
	headers := []any{}
	for _, field := range request.Header {
		headers = append(headers, []any{field.Name, field.Value})
	}
	// A guest gets nothing of the user's: no cookies, and no redirect to a host off its list.
	options := map[string]any{
		"method": request.Method, "headers": headers, "signal": signal,
		"credentials": "omit", "redirect": "manual", "cache": "no-store", "referrerPolicy": "no-referrer",
	}
	if request.Body != nil {
		body, err := io.ReadAll(io.LimitReader(request.Body, maxRequestBody+1))
		if err != nil {
			return js.Value{}, err
		}
		if len(body) > maxRequestBody {
			return js.Value{}, network.Refusal(fmt.Sprintf("a request from a tab holds at most %d MiB", maxRequestBody>>20))
		}
		options["body"] = browser.Bytes(body)
	}
	response, err := browser.Await(js.Global().Call("fetch", request.URL.String(), options))
	if err != nil {
		return js.Value{}, network.Unreachable(fmt.Sprintf("%v (from a tab, %s must allow cross-origin requests with CORS)", err, request.URL.Host))
	}
	if response.Get("type").String() == "opaqueredirect" {
		return js.Value{}, network.Refusal("the answer is a redirect, and a browser does not tell a tab where to: ask for the final address")
	}
	return response, nil
}

// checkTarget keeps guests from the page's own site and from the user's machine and network. It
// asks the browser what the address means, since that knows more ways to spell one than Go does.
func checkTarget(address string) error {
	urls := js.Global().Get("URL")
	if !urls.Call("canParse", address).Bool() {
		return network.Refusal("the browser does not accept this address")
	}
	target := urls.New(address)
	host := strings.Trim(target.Get("hostname").String(), "[].")
	literal, notLiteral := netip.ParseAddr(host)
	switch {
	case target.Get("origin").Equal(js.Global().Get("origin")):
		return network.Refusal("a VM cannot reach the site that its page came from")
	case strings.HasSuffix("."+host, ".localhost"), notLiteral == nil && !network.Public(literal):
		return network.Refusal(host + " is a private address, which a VM in a tab cannot reach")
	}
	return nil
}

type responseBody struct {
	reader js.Value // undefined if there is no body
	chunk  []byte
	close  func()
}

func (b *responseBody) Read(p []byte) (int, error) {
	for len(b.chunk) == 0 {
		if b.reader.IsUndefined() {
			return 0, io.EOF
		}
		next, err := browser.Await(b.reader.Call("read"))
		if err != nil {
			return 0, err
		}
		if next.Get("done").Bool() {
			return 0, io.EOF
		}
		b.chunk = browser.FromBytes(next.Get("value"))
	}
	n := copy(p, b.chunk)
	b.chunk = b.chunk[n:]
	return n, nil
}

func (b *responseBody) Close() error {
	b.close()
	return nil
}
