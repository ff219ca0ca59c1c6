// Package gatewaytest speaks grpc-web over a WebSocket, as the page does, for tests and the benchmark.
package gatewaytest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net/textproto"
	"net/url"
	"strconv"

	"github.com/coder/websocket"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// A Socket carries one call.
type Socket struct {
	*websocket.Conn
	stream io.Reader
	frame  []byte
}

// Connect opens a method's socket, and says nothing on it.
func Connect(ctx context.Context, addr, method string) (*Socket, error) {
	conn, _, err := websocket.Dial(ctx, "ws://"+addr+method, &websocket.DialOptions{Subprotocols: []string{"grpc-websockets"}})
	if err != nil {
		return nil, err
	}
	return &Socket{Conn: conn, stream: websocket.NetConn(ctx, conn, websocket.MessageBinary)}, nil
}

// Call opens a method's socket and sends its headers. The context bounds the whole call.
func Call(ctx context.Context, addr, method, token string) (*Socket, error) {
	s, err := Connect(ctx, addr, method)
	if err != nil {
		return nil, err
	}
	s.SetReadLimit(-1)
	headers := "content-type: application/grpc-web+proto\r\nx-grpc-web: 1\r\nauthorization: Bearer " + token + "\r\n"
	return s, s.Write(ctx, websocket.MessageBinary, []byte(headers))
}

// Frame returns a message as grpc-web sends it.
func Frame(message proto.Message) ([]byte, error) {
	return proto.MarshalOptions{}.MarshalAppend(binary.BigEndian.AppendUint32([]byte{0}, uint32(proto.Size(message))), message)
}

// Send sends a message.
func (s *Socket) Send(message proto.Message) error {
	frame, err := Frame(message)
	if err != nil {
		return err
	}
	return s.Write(context.Background(), websocket.MessageBinary, append([]byte{0}, frame...))
}

// CloseSend says that no more messages will come.
func (s *Socket) CloseSend() error {
	return s.Write(context.Background(), websocket.MessageBinary, []byte{1})
}

// Receive fills in the next message. After the last it returns the call's status, or io.EOF for OK.
func (s *Socket) Receive(message proto.Message) error {
	return receive(s.stream, &s.frame, message)
}

// Receive is Socket.Receive for the body of a fetch.
func Receive(body io.Reader, message proto.Message) error {
	return receive(body, new([]byte), message)
}

func receive(r io.Reader, frame *[]byte, message proto.Message) error {
	for {
		var prefix [5]byte
		if _, err := io.ReadFull(r, prefix[:]); err != nil {
			return status.Errorf(codes.Unknown, "the call ended with no status: %v", err)
		}
		*frame = append((*frame)[:0], make([]byte, binary.BigEndian.Uint32(prefix[1:]))...)
		if _, err := io.ReadFull(r, *frame); err != nil {
			return status.Errorf(codes.Unknown, "the call ended inside a frame: %v", err)
		}
		if prefix[0] == 0 {
			return proto.Unmarshal(*frame, message)
		}
		headers, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(append(*frame, "\r\n"...)))).ReadMIMEHeader()
		if err != nil {
			return err
		}
		if code, err := strconv.Atoi(headers.Get("grpc-status")); err == nil && code == 0 {
			return io.EOF
		} else if err == nil {
			text, _ := url.PathUnescape(headers.Get("grpc-message"))
			return status.Error(codes.Code(code), text)
		}
	}
}
