package session

import (
	"context"
	"sync"

	"dormouse/vm/status"
)

// Twice what the API lets a client leave unacknowledged.
const (
	maxInboxBytes = 4 << 20
	maxInboxItems = 8192
)

// An inbox holds input that the VM has no room for yet. Without it the stream
// would not be read meanwhile, and the acknowledgement or the signal that would
// make room would wait behind that input for ever.
type inbox struct {
	mu      sync.Mutex
	items   []inboxItem
	bytes   int
	changed *sync.Cond
}

type inboxItem struct {
	size    int
	deliver func() error
}

func newInbox(ctx context.Context) *inbox {
	in := new(inbox)
	in.changed = sync.NewCond(&in.mu)
	context.AfterFunc(ctx, func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.changed.Broadcast()
	})
	return in
}

// add queues an input. A client that ignores the window is simply made to wait.
func (in *inbox) add(ctx context.Context, size int, deliver func() error) error {
	if size > maxInboxBytes {
		return status.Errorf(status.ResourceExhausted, "an input of %d bytes is too large", size)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	for ctx.Err() == nil && (in.bytes+size > maxInboxBytes || len(in.items) >= maxInboxItems) {
		in.changed.Wait()
	}
	in.items, in.bytes = append(in.items, inboxItem{size, deliver}), in.bytes+size
	in.changed.Broadcast()
	return ctx.Err()
}

// deliver passes inputs on, in order, until one fails or the context ends.
func (in *inbox) deliver(ctx context.Context) error {
	for {
		in.mu.Lock()
		for ctx.Err() == nil && len(in.items) == 0 {
			in.changed.Wait()
		}
		if ctx.Err() != nil {
			in.mu.Unlock()
			return ctx.Err()
		}
		item := in.items[0]
		in.items[0] = inboxItem{}
		in.items, in.bytes = in.items[1:], in.bytes-item.size
		in.changed.Broadcast()
		in.mu.Unlock()
		if err := item.deliver(); err != nil {
			return err
		}
	}
}
