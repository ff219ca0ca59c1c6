package actors

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"time"

	"dormouse/actors/store"
)

// peerName is the name in every node's certificate. A peer proves that it can read the store, not where it is.
const peerName = "node.dormouse"

// nodeTLS issues this node a certificate from the cluster's authority, whose key the first node left in the store,
// and returns a configuration that accepts only peers with such a certificate, as client or server.
func nodeTLS(ctx context.Context, s *store.Store) (*tls.Config, error) {
	_, candidate, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	seed, err := s.Secret(ctx, "authority", candidate.Seed())
	if err != nil {
		return nil, err
	}
	if len(seed) != ed25519.SeedSize {
		return nil, errors.New("the store's certificate authority is corrupt")
	}
	authorityKey := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Dormouse cluster"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	authority, err := issue(template, template, authorityKey, authorityKey)
	if err != nil {
		return nil, err
	}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	own, err := issue(&x509.Certificate{
		DNSNames:    []string{peerName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, authority, key, authorityKey)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(authority)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{own.Raw}, PrivateKey: key}},
		ServerName:   peerName,
		RootCAs:      trusted,
		ClientCAs:    trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}, nil
}

// issue signs a certificate that does not expire, since a node's key lasts only as long as its process.
func issue(template, parent *x509.Certificate, key, parentKey ed25519.PrivateKey) (*x509.Certificate, error) {
	template.NotBefore, template.NotAfter = time.Unix(0, 0), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
