package gateway

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
)

// A WebSocket carries one call, in improbable-eng's grpc-websockets protocol:
//
//	from the client   HEADERS   0 BYTES…   0 BYTES…   1
//	from the server   0x80 LENGTH HEADERS   BYTES…   0x80 LENGTH TRAILERS
//
// where BYTES are gRPC's own. That library's server side is not used, because it reports a lost socket as the end of
// the client's messages, which passes half an upload off as the whole, and never frees one whose headers are bad.
const (
	bytesFollow   = 0
	endOfRequests = 1
	headerFrame   = 0x80
)

var errSocketLost = errors.New("the WebSocket was lost")

// connKey finds a request's connection in its context.
type connKey struct{}

// A socket is both the request body and the response writer of its call, as gRPC's server wants them.
// The connection's deadlines bound its reads and writes, so they need no context.
type socket struct {
	ws     *websocket.Conn
	conn   net.Conn
	cancel context.CancelFunc
	grace  time.Duration

	message io.Reader // what is left of the client's latest

	header  http.Header
	started bool          // the headers have gone, so the header now holds trailers
	out     *bytes.Buffer // nil between flushes, so that an idle socket holds no buffer
	closed  sync.Once
}

func (g *gateway) serveSocket(server *grpc.Server, w http.ResponseWriter, r *http.Request) {
	// The guard in front has judged the origin, which is all that InsecureSkipVerify skips.
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"grpc-websockets"}, InsecureSkipVerify: true})
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	s := &socket{ws: ws, conn: ctx.Value(connKey{}).(net.Conn), cancel: cancel, grace: g.Bounds.Handshake, header: http.Header{}}
	context.AfterFunc(ctx, func() { s.conn.Close() })

	call := r.WithContext(ctx)
	call.Method, call.ProtoMajor, call.ProtoMinor, call.Body = http.MethodPost, 2, 0, s
	if call.Header, err = s.handshake(); err != nil {
		s.hangUp(websocket.StatusPolicyViolation, "the first message must hold the headers of a grpc-web call")
		return
	}
	// gRPC closes the body of every call but one that it refuses on its headers.
	defer s.Close()
	server.ServeHTTP(s, call)
}

// handshake reads the call's headers. Nobody has shown a token yet, so they must be small and prompt.
func (s *socket) handshake() (http.Header, error) {
	s.ws.SetReadLimit(headerBytes)
	if err := s.conn.SetReadDeadline(time.Now().Add(s.grace)); err != nil {
		return nil, err
	}
	_, text, err := s.ws.Read(context.Background())
	if err != nil {
		return nil, err
	}
	header, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(append(text, "\r\n"...)))).ReadMIMEHeader()
	codec, isWeb := strings.CutPrefix(header.Get("Content-Type"), "application/grpc-web")
	if err != nil || !isWeb || codec != "" && codec != "+proto" {
		return nil, errors.New("bad headers")
	}
	header.Set("Content-Type", "application/grpc")
	// From here messages are streamed, and gRPC bounds what it assembles from them.
	s.ws.SetReadLimit(-1)
	return http.Header(header), s.conn.SetReadDeadline(time.Time{})
}

func (s *socket) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if s.message == nil {
			if err = s.nextMessage(); err != nil {
				break
			}
		}
		if n, err = s.message.Read(p); err == io.EOF { //nolint:errorlint // a wrapped EOF is a lost connection
			s.message, err = nil, nil
		}
	}
	if err != nil && err != io.EOF { //nolint:errorlint // likewise
		s.cancel()
		err = errSocketLost
	}
	return n, err
}

// nextMessage returns io.EOF only if the client says that it has finished.
func (s *socket) nextMessage() (err error) {
	if _, s.message, err = s.ws.Reader(context.Background()); err != nil {
		return errSocketLost
	}
	var control [1]byte
	if _, err := io.ReadFull(s.message, control[:]); err != nil || control[0] > endOfRequests {
		return errSocketLost
	}
	if control[0] == bytesFollow {
		return nil
	}
	go func() {
		// Only a read can tell when the client goes away.
		defer s.cancel()
		if _, err := io.Copy(io.Discard, s.message); err == nil {
			_, _, _ = s.ws.Reader(context.Background())
		}
	}()
	return io.EOF
}

func (s *socket) Header() http.Header { return s.header }

func (s *socket) WriteHeader(int) {}

var socketBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *socket) Write(p []byte) (int, error) {
	if s.out == nil {
		s.out = socketBuffers.Get().(*bytes.Buffer)
	}
	if !s.started {
		s.started = true
		s.header.Set("Content-Type", "application/grpc-web+proto")
		s.out.Write(s.takeHeader())
	}
	return s.out.Write(p)
}

// Flush sends a gRPC message and its prefix as one WebSocket message: one packet, and one event in the page.
func (s *socket) Flush() {
	if s.out == nil {
		return
	}
	if s.ws.Write(context.Background(), websocket.MessageBinary, s.out.Bytes()) != nil {
		s.cancel()
	}
	s.out.Reset()
	socketBuffers.Put(s.out)
	s.out = nil
}

// takeHeader empties the header into a frame.
func (s *socket) takeHeader() []byte {
	var text []byte
	for name, values := range s.header {
		for _, value := range values {
			if name != "Trailer" {
				text = append(text, strings.ToLower(strings.TrimPrefix(name, http.TrailerPrefix))+": "+value+"\r\n"...)
			}
		}
	}
	clear(s.header)
	return append(binary.BigEndian.AppendUint32([]byte{headerFrame}, uint32(len(text))), text...)
}

// Close sends the call's status, and ends a Read that is waiting.
func (s *socket) Close() error {
	s.closed.Do(func() {
		s.header.Del("Content-Type")
		_, _ = s.Write(s.takeHeader()) // It only fills a buffer.
		s.Flush()
		s.hangUp(websocket.StatusNormalClosure, "")
	})
	return nil
}

// hangUp waits a while for the client to agree. Whether it does changes nothing.
func (s *socket) hangUp(code websocket.StatusCode, reason string) {
	_ = s.conn.SetReadDeadline(time.Now().Add(s.grace))
	_ = s.ws.Close(code, reason)
}
