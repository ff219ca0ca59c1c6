//go:build js

package main

import (
	"context"
	"encoding/binary"
	"io"
	"path"
	"syscall/js"

	"google.golang.org/protobuf/proto"

	"dormouse/browserwasm/browser"
	"dormouse/vm/status"
)

// The packets are described in frontend/src/tab/protocol.ts.
const (
	windowSize  = 16
	frameHeader = 5
)

// A method serves one call of the API.
type method func(*call) error

// A call is a stream of messages in each direction.
type call struct {
	id     int
	worker js.Value
	ctx    context.Context
	cancel context.CancelFunc

	inbox    chan []byte   // closed after the page's last message
	unread   chan struct{} // holds one for each message that the page has not credited
	received int
}

// listen serves the page's calls. Its callback never blocks: the page keeps to the window.
func listen(worker js.Value, methods map[string]method) {
	calls := map[int]*call{}
	worker.Call("listen", js.FuncOf(func(_ js.Value, args []js.Value) any {
		packet := args[0]
		id := packet.Get("call").Int()
		switch c, kind := calls[id], packet.Get("kind").String(); {
		case kind == "start":
			c = &call{id: id, worker: worker, inbox: make(chan []byte, windowSize), unread: make(chan struct{}, windowSize)}
			c.ctx, c.cancel = context.WithCancel(context.Background())
			calls[id] = c
			name := path.Base(packet.Get("path").String())
			go func() {
				defer delete(calls, id)
				c.serve(name, methods[name])
			}()
		case c == nil:
		case kind == "message":
			c.inbox <- browser.FromBytes(packet.Get("data"))[frameHeader:]
		case kind == "end":
			close(c.inbox)
		case kind == "credit":
			for range windowSize / 2 {
				<-c.unread
			}
		default:
			c.cancel()
		}
		return nil
	}))
}

func (c *call) serve(name string, serve method) {
	defer c.cancel()
	err := status.Errorf(status.Unimplemented, "%s needs a server", name)
	if serve != nil {
		err = serve(c)
	}
	text := ""
	if err != nil {
		text = err.Error()
	}
	c.post("status", map[string]any{"code": uint32(status.CodeOf(err)), "text": text})
}

func (c *call) post(kind string, packet map[string]any) {
	packet["call"], packet["kind"] = c.id, kind
	c.worker.Call("send", packet)
}

func (c *call) send(message proto.Message) error {
	select {
	case c.unread <- struct{}{}:
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
	frame, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, frameHeader), message)
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-frameHeader))
	c.post("message", map[string]any{"data": browser.Bytes(frame)})
	return nil
}

func (c *call) receive(message proto.Message) error {
	select {
	case data, ok := <-c.inbox:
		if !ok {
			return io.EOF
		}
		if c.received++; c.received%(windowSize/2) == 0 {
			c.post("credit", map[string]any{})
		}
		return proto.Unmarshal(data, message)
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

// A stream gives a call the types that package session works with.
type stream[In, Out any] struct{ *call }

func (s stream[In, Out]) Recv() (*In, error) {
	message := new(In)
	return message, s.receive(any(message).(proto.Message))
}

func (s stream[In, Out]) Send(message *Out) error { return s.send(any(message).(proto.Message)) }

// streaming is a method that is handed its first request.
func streaming[In, Out any](serve func(first *In, s stream[In, Out]) error) method {
	return func(c *call) error {
		s := stream[In, Out]{c}
		first, err := s.Recv()
		if err != nil {
			return err
		}
		return serve(first, s)
	}
}

// replying is a method with one response.
func replying[In, Out any](serve func(first *In, s stream[In, Out]) (*Out, error)) method {
	return streaming(func(first *In, s stream[In, Out]) error {
		response, err := serve(first, s)
		if err != nil {
			return err
		}
		return s.Send(response)
	})
}

func unary[In, Out any](serve func(context.Context, *In) (*Out, error)) method {
	return replying(func(request *In, s stream[In, Out]) (*Out, error) { return serve(s.ctx, request) })
}
