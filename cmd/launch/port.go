package launch

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// Ports are tried in turn from a random one on, so that one which is not yet in use is not handed out again.
var (
	firstPort = rand.Int64N(ports)
	tried     atomic.Int64
)

const lowestPort, ports = 10000, 20000

// FreeAddr returns a loopback address that nothing listens on. Its port lies below the range that Linux hands out by
// itself, so that no connection takes it while its server is stopped.
func FreeAddr() (addr string, err error) {
	for range 100 {
		addr = "127.0.0.1:" + strconv.FormatInt(lowestPort+(firstPort+tried.Add(1))%ports, 10)
		var listener net.Listener
		if listener, err = net.Listen("tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", err
}
