package vm

import (
	"context"
	"time"

	"dormouse/vm/kernel"
	"dormouse/vm/status"
)

const (
	// transferPatience is how long a transfer waits for its next batch.
	transferPatience = 5 * time.Minute
	maxTransfers     = 256
)

// A transfer is an upload or a download that is under way. It is not saved: one
// that a sleep or a move cuts short fails, and what it held is swept on restore.
type transfer struct {
	// The batch that is wanted next. The one before it may be asked for again.
	sequence uint64
	lastUsed time.Duration
	expiry   *time.Timer
	state    interface{ release() }
}

// transferOf returns the transfer that a batch belongs to. The first makes it.
func transferOf[S interface{ release() }](m *Machine, id string, sequence uint64, begin func() S) (*transfer, S, error) {
	var none S
	t := m.transfers[id]
	if t == nil && sequence == 0 {
		if len(m.transfers) >= maxTransfers {
			return nil, none, status.Errorf(status.ResourceExhausted, "a VM can have %d transfers at once", maxTransfers)
		}
		t = &transfer{state: begin()}
		m.transfers[id] = t
		t.expiry = m.k.At(m.k.Now()+int64(transferPatience), func(*kernel.Waiter) error {
			if idle := m.k.Running() - t.lastUsed; m.transfers[id] == t && idle < transferPatience {
				t.expiry.Reset(transferPatience - idle)
			} else if m.transfers[id] == t {
				m.dropTransfer(id)
			}
			return nil
		})
	}
	if t != nil {
		if state, ok := t.state.(S); ok && (sequence == t.sequence || sequence+1 == t.sequence) {
			t.lastUsed = m.k.Running()
			return t, state, nil
		}
	}
	return nil, none, status.Errorf(status.Unavailable, "the transfer was cut short, because the VM slept or moved: start it again")
}

func (m *Machine) dropTransfer(id string) {
	if t := m.transfers[id]; t != nil {
		t.expiry.Stop()
		t.state.release()
		delete(m.transfers, id)
	}
}

func (m *Machine) endTransfer(ctx context.Context, id string) error {
	return m.k.Do(ctx, func(*kernel.Waiter) error {
		m.dropTransfer(id)
		return nil
	})
}
