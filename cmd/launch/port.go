package launch

import (
	"math/rand/v2"
	"net"
	"strconv"
)

// FreeAddr returns a loopback address that nothing listens on. Its port lies below the range that Linux hands out by
// itself, so that no connection takes it while its server is stopped.
func FreeAddr() (addr string, err error) {
	for range 100 {
		addr = "127.0.0.1:" + strconv.Itoa(10000+rand.IntN(20000))
		var listener net.Listener
		if listener, err = net.Listen("tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", err
}
