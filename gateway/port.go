package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// A port sorts one listener's connections by protocol. Only gRPC speaks HTTP/2 here: browsers never do without
// TLS, and with it they are steered to HTTP/1.1, which they offer and gRPC clients do not.
type port struct {
	*gateway
	listener     net.Listener
	tls          *tls.Config
	places       chan struct{} // one for each open connection
	http1, http2 *lane
}

// http2Preface is how HTTP/2 opens, as far as it takes to tell it from every HTTP/1.1 method.
const http2Preface = "PRI"

func (g *gateway) newPort(listener net.Listener) *port {
	p := &port{
		gateway:  g,
		listener: listener,
		places:   make(chan struct{}, g.Bounds.Connections),
		http1:    newLane(listener.Addr()),
		http2:    newLane(listener.Addr()),
	}
	if g.Certificate != nil {
		p.tls = &tls.Config{Certificates: []tls.Certificate{*g.Certificate}, NextProtos: []string{"http/1.1", "h2"}}
	}
	return p
}

func (p *port) accept(ctx context.Context) error {
	for {
		socket, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			if ctx.Err() != nil {
				return nil
			}
			return err
		} else if err != nil {
			// Out of descriptors, most likely. That passes.
			p.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		select {
		case p.places <- struct{}{}:
			go p.sort(ctx, socket)
		default:
			p.metrics.refused.Inc()
			socket.Close()
		}
	}
}

func (p *port) sort(ctx context.Context, socket net.Conn) {
	if p.tls != nil {
		socket = tls.Server(socket, p.tls)
	}
	p.metrics.connections.Inc()
	c := &conn{Conn: socket, stall: p.Bounds.Stall, unread: make([]byte, len(http2Preface))}
	c.release = sync.OnceFunc(func() {
		p.metrics.connections.Dec()
		<-p.places
	})

	ctx, cancel := context.WithTimeout(ctx, p.Bounds.Handshake)
	defer cancel()
	inTime := context.AfterFunc(ctx, func() { c.Close() })
	_, err := io.ReadFull(socket, c.unread)
	switch {
	case !inTime() || err != nil:
		c.Close()
	case string(c.unread) == http2Preface:
		p.http2.hand(c)
	default:
		p.http1.hand(c)
	}
}

// A conn gives back the bytes that it was sorted by, and fails once its peer has stopped reading.
type conn struct {
	net.Conn
	unread  []byte
	stall   time.Duration
	release func()
}

func (c *conn) Read(b []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(b)
	}
	n := copy(b, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// writePiece is how much a reader must take within Bounds.Stall.
const writePiece = 256 << 10

func (c *conn) Write(b []byte) (written int, err error) {
	for written < len(b) && err == nil {
		var n int
		if err = c.SetWriteDeadline(time.Now().Add(c.stall)); err == nil {
			n, err = c.Conn.Write(b[written:min(len(b), written+writePiece)])
		}
		written += n
	}
	return written, err
}

func (c *conn) Close() error {
	defer c.release()
	return c.Conn.Close()
}

// A lane is the listener that one protocol's server sees.
type lane struct {
	addr   net.Addr
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func newLane(addr net.Addr) *lane {
	closed, cancel := context.WithCancel(context.Background())
	return &lane{addr: addr, conns: make(chan net.Conn), closed: closed, close: cancel}
}

func (l *lane) hand(c net.Conn) {
	select {
	case l.conns <- c:
	case <-l.closed.Done():
		c.Close()
	}
}

func (l *lane) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *lane) Addr() net.Addr { return l.addr }

func (l *lane) Close() error {
	l.close()
	return nil
}
