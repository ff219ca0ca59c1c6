// Package deploy holds the Dockerfile and the Compose stack, and the tests that run servers as real processes.
package deploy

import _ "embed"

// HAProxy is the load balancer's configuration.
//
//go:embed haproxy.cfg
var HAProxy []byte
