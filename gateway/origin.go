package gateway

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// viteOrigins serve the pages under `make dev`.
var viteOrigins = []string{"http://localhost:5173", "http://127.0.0.1:5173"}

// origins keeps other sites' pages away from the gateway.
type origins struct {
	allowed map[string]bool
	// hosts are the names that a loopback port answers to. Any other was pointed here by someone else's DNS.
	// A port that is open to the network has no such list.
	hosts map[string]bool
}

// parseOrigin returns an origin as a browser writes it, or nil if it is none.
func parseOrigin(text string) *url.URL {
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(text)))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.Contains(u.Host, "*") || len(u.Path) > 1 {
		return nil
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(u.Host, defaultPort)}
}

func newOrigins(checked []string, listening net.Addr) *origins {
	o := &origins{allowed: map[string]bool{}, hosts: map[string]bool{}}
	for _, text := range slices.Concat(viteOrigins, checked) {
		u := parseOrigin(text)
		o.allowed[u.String()], o.hosts[u.Hostname()] = true, true
	}
	if tcp, ok := listening.(*net.TCPAddr); !ok || !tcp.IP.IsLoopback() {
		o.hosts = nil
	}
	return o
}

func (o *origins) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !o.answersTo(r.Host):
			http.Error(w, fmt.Sprintf("this server does not answer to %q: name it with --allow-origin", r.Host), http.StatusForbidden)
		case !o.admits(origin, r.Host):
			http.Error(w, fmt.Sprintf("pages from %q may not call this server: name it with --allow-origin", origin), http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (o *origins) answersTo(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	_, notLiteral := netip.ParseAddr(name)
	return o.hosts == nil || o.hosts[name] || notLiteral == nil || strings.HasSuffix(name, ".localhost")
}

// admits lets a request with no origin pass: it comes from no page, or only fetches one.
func (o *origins) admits(origin, host string) bool {
	_, originHost, _ := strings.Cut(origin, "://")
	return origin == "" || o.allowed[origin] || strings.EqualFold(originHost, host)
}
