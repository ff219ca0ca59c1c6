package client

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
)

// The server takes no more unacknowledged input than this.
const (
	outboxBytes  = 2 << 20
	outboxInputs = 4096
	inputBytes   = 256 << 10
)

// An outbox numbers a stream's input, and keeps it until it is acknowledged so that it can be sent again.
type outbox struct {
	mu      sync.Mutex
	acked   uint64  // pending[0] is number acked+1
	pending []input // a queue
	bytes   int
	// Each has room for one signal, and one goroutine that waits for it.
	added, removed chan struct{}
}

type input struct {
	sequence uint64
	data     []byte
	eof      bool
}

func newOutbox(acked uint64) *outbox {
	return &outbox{acked: acked, added: make(chan struct{}, 1), removed: make(chan struct{}, 1)}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// fill reads until the reader ends or fails, and no faster than the server acknowledges.
func (o *outbox) fill(ctx context.Context, r io.Reader) error {
	buffer := make([]byte, inputBytes)
	for {
		if err := o.await(ctx, outboxInputs-1, outboxBytes-inputBytes); err != nil {
			return err
		}
		n, err := r.Read(buffer)
		if n > 0 {
			o.add(input{data: bytes.Clone(buffer[:n])})
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// await returns once no more than so much is pending.
func (o *outbox) await(ctx context.Context, inputs, bytes int) error {
	for ctx.Err() == nil {
		o.mu.Lock()
		ok := len(o.pending) <= inputs && o.bytes <= bytes
		o.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-o.removed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (o *outbox) add(in input) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending = append(o.pending, in)
	o.bytes += len(in.data)
	signal(o.added)
}

// after returns the first pending input beyond a sequence number.
func (o *outbox) after(sequence uint64) (input, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	sequence = max(sequence, o.acked)
	if sequence-o.acked >= uint64(len(o.pending)) {
		return input{}, false
	}
	in := o.pending[sequence-o.acked]
	in.sequence = sequence + 1
	return in, true
}

// acknowledge forgets input up to a sequence number.
func (o *outbox) acknowledge(sequence uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if sequence <= o.acked {
		return
	}
	for ; o.acked < sequence && len(o.pending) > 0; o.acked++ {
		o.bytes -= len(o.pending[0].data)
		o.pending[0], o.pending = input{}, o.pending[1:]
	}
	o.acked = sequence
	signal(o.removed)
}

// restart drops all that is pending, and counts on from a sequence number.
func (o *outbox) restart(sequence uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.acked, o.pending, o.bytes = sequence, nil, 0
	signal(o.removed)
}

// sending runs send beside a stream's receiver. Calling stop ends it and waits: an outbox has one sender at a time.
// The stream must have been opened with the context that cancel ends.
func sending(cancel context.CancelFunc, send func()) (stop func()) {
	var sender sync.WaitGroup
	sender.Go(send)
	return func() {
		cancel()
		sender.Wait()
	}
}
