package network

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

func TestParseHost(t *testing.T) {
	for entry, want := range map[string]string{
		"example.com":              "example.com",
		" Example.COM.\r\n":        "example.com",
		"https://API.example.com/": "api.example.com",
		"example.com:08080":        "example.com:8080",
		"*.Example.com:443":        "*.example.com:443",
		"*":                        "*",
		"192.0.2.1:80":             "192.0.2.1:80",
		"2001:DB8:0::1":            "[2001:db8::1]",
		"[2001:db8::1]:80":         "[2001:db8::1]:80",
	} {
		if got, err := ParseHost(entry); got != want || err != nil {
			t.Errorf("ParseHost(%q) = %q, %v; want %q", entry, got, err, want)
		}
	}
	for entry, want := range map[string]string{
		"":                  "letters",
		"*example.com":      "letters",
		"a.*.com":           "letters",
		"*.*":               "letters",
		"a..b":              "letters",
		"a b":               "NAME:PORT",
		"example.com/path":  "NAME:PORT",
		"user@example.com":  "NAME:PORT",
		"example.com:70000": "65535",
		"bücher.example":    "xn--",
		"0x7f.1":            "four decimal",
		"2130706433":        "four decimal",
	} {
		if got, err := ParseHost(entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseHost(%q) = %q, %v; want an error with %q", entry, got, err, want)
		}
	}
}

func TestAllowed(t *testing.T) {
	entries := []string{"example.com", "*.example.org", "port.example:443", "*:8443", "[2001:db8::1]"}
	for target, want := range map[string]bool{
		"https://EXAMPLE.com./x":           true,
		"http://example.com:8080":          true,
		"https://www.example.com":          false,
		"https://example.com.evil.example": false,
		"https://example.com@evil.example": false,
		"https://a.b.example.org":          true,
		"https://example.org":              false,
		"https://notexample.org":           false,
		"https://port.example":             true,
		"http://port.example":              false,
		"https://any.example:8443":         true,
		"http://[2001:db8:0::1]:81":        true,
		"http://[2001:db8::2]":             false,
	} {
		request, err := ParseHead("GET " + target)
		if err != nil {
			t.Fatal(err)
		}
		if Allowed(entries, request.URL) != want || Allowed(nil, request.URL) || !Allowed([]string{"*"}, request.URL) {
			t.Errorf("Allowed(%s) is wrong; want %v", target, want)
		}
	}
}

func TestPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "192.0.2.1 203.0.113.9 2001:db8::1 ::ffff:192.0.2.1 64:ff9b::c000:201",
		false: "127.0.0.1 127.8.8.8 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1 " +
			"255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 " +
			"64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1::",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if Public(netip.MustParseAddr(address)) != want {
				t.Errorf("Public(%s) is not %v", address, want)
			}
		}
	}
}

func TestParseHead(t *testing.T) {
	for head, want := range map[string]string{
		"POST http://u:p%40@H.example/a?b#c\nContent-Length: 3\nX-A:  1 \nConnection: close\n\n": "POST http://h.example/a?b 3 [{X-A 1} {Authorization Basic dTpwQA==}]",
		"PUT https://h.example\ntransfer-encoding: chunked\nHost: h.example\n\n":                 "PUT https://h.example -1 []",
		"CONNECT https://h.example":                 `the method "CONNECT" is not supported`,
		"GET file:///etc/passwd":                    `the scheme "file" is not supported: use http or https`,
		"GET http://u:secret@h.example/%zz":         `bad URL: invalid URL escape "%zz"`,
		"GET http://h.example/?a b":                 "bad URL: write a space as %20",
		"GET http://h.example\nHost: other.example": "the Host header must be the URL's, h.example",
		"GET http://h.example\nA: 1\rB: 2":          `bad header "A"`,
		"GET http://h.example\nno colon":            `bad header "no colon"`,
		"GET http://h.example\nContent-Length: -1":  `bad Content-Length "-1"`,
	} {
		r, err := ParseHead(head)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %s %d %v", r.Method, r.URL, r.Length, r.Header)
		}
		if got != want {
			t.Errorf("ParseHead(%q) gives %s; want %s", head, got, want)
		}
	}
}
