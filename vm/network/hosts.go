package network

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"dormouse/vm/status"
)

const maxHosts = 256

// Edit returns an allow-list with some entries added and others taken out.
func Edit(hosts, allow, deny []string) ([]string, error) {
	allowed, badAllow := parseHosts(allow)
	denied, badDeny := parseHosts(deny)
	if err := cmp.Or(badAllow, badDeny); err != nil {
		return nil, err
	}
	hosts = slices.DeleteFunc(append(allowed, hosts...), func(host string) bool { return slices.Contains(denied, host) })
	slices.Sort(hosts)
	return parseHosts(slices.Compact(hosts))
}

func parseHosts(entries []string) (hosts []string, err error) {
	if len(entries) > maxHosts {
		return nil, status.Errorf(status.ResourceExhausted, "a VM's allow-list holds at most %d hosts", maxHosts)
	}
	hosts = make([]string, len(entries))
	for i, entry := range entries {
		if hosts[i], err = ParseHost(entry); err != nil {
			return nil, status.Errorf(status.InvalidArgument, "%.300v", err)
		}
	}
	return hosts, nil
}

// ParseHost checks one entry of an allow-list and returns its one spelling. An
// entry is a name or an address, "*.NAME" for all that is under a name, or "*";
// with ":PORT" it allows only that port. A URL with no path stands for its host.
func ParseHost(entry string) (string, error) {
	text := strings.TrimSpace(entry)
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.User != nil || u.RequestURI() != "/" || u.Fragment != "" {
		return "", fmt.Errorf("%q is not a host: write NAME, NAME:PORT or *.NAME", entry)
	}
	wildcard, name := "", u.Hostname()
	if rest, ok := strings.CutPrefix(name, "*."); ok {
		wildcard, name = "*.", rest
	}
	if name != "*" || wildcard != "" {
		name, err = canonicalName(name)
	}
	port, portErr := canonicalPort(u.Port())
	if err := errors.Join(err, portErr); err != nil {
		return "", fmt.Errorf("%q is not a host: %w", entry, err)
	}
	return strings.TrimSuffix(wildcard+name+":"+port, ":"), nil
}

// canonicalName spells a name in lower case with no final dot, and an IPv6
// address in brackets.
func canonicalName(name string) (string, error) {
	if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
		if address.Is6() {
			return "[" + address.String() + "]", nil
		}
		return name, nil
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
		return "", errors.New("write an international name in its xn-- form")
	}
	name = strings.TrimSuffix(strings.ToLower(name), ".")
	labels := strings.Split(name, ".")
	if len(name) > 253 || slices.Contains(labels, "") || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
		return "", errors.New("a name has letters, digits and hyphens, with dots between")
	}
	// Resolvers and browsers read names such as 0x7f.1 as addresses.
	if last := labels[len(labels)-1]; strings.HasPrefix(last, "0x") || strings.Trim(last, "0123456789") == "" {
		return "", errors.New("write an address as four decimal numbers")
	}
	return name, nil
}

func canonicalPort(port string) (string, error) {
	if port == "" {
		return "", nil
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", errors.New("a port is from 1 to 65535")
	}
	return strconv.FormatUint(number, 10), nil
}

// Port is the port that a request's URL means.
func Port(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

// Allowed reports whether any entry, as ParseHost spells it, allows a request's URL.
func Allowed(entries []string, u *url.URL) bool {
	host := strings.TrimSuffix(u.Host, ":"+u.Port())
	return slices.ContainsFunc(entries, func(entry string) bool {
		entry = strings.TrimSuffix(entry, ":"+Port(u))
		suffix, wild := strings.CutPrefix(entry, "*")
		return entry == host || wild && strings.HasSuffix(host, suffix) && !strings.Contains(suffix, ":")
	})
}

// special holds what is not on the public internet though netip calls it global,
// and IPv6 ranges that carry an IPv4 address inside.
var special = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT, and some clouds' metadata
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("2001::/32"), // Teredo
	netip.MustParsePrefix("2002::/16"), // 6to4
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// Public reports whether an address is on the public internet: not loopback,
// private, link-local or otherwise special, however it is spelled.
func Public(address netip.Addr) bool {
	if bytes := address.As16(); address.Is4In6() || nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(address) })
}
