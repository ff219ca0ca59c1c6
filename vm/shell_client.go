package vm

import (
	"context"
	"slices"
	"time"

	"dormouse/proto/machine"
	"dormouse/vm/kernel"
)

const (
	// holdTime is how long a reader that has gone quiet keeps its place.
	holdTime = 10 * time.Second
	// lead is how far a guest may get ahead of what a reader has rendered. It is
	// more than a reader's credit, and little enough that Ctrl-C is seen at once.
	lead = 768 << 10

	maxClients = 256
	// An acknowledgement of input usually travels with its echo. This much is
	// acknowledged without waiting for one; each input counts for inputWeight more.
	promptAck   = 32 << 10
	inputWeight = 512
)

// A client is what a shell remembers of one of its users.
type client struct {
	id       string
	sequence uint64 // of its last input
	unacked  int

	holding bool
	place   uint64 // up to which it has rendered
	joined  uint64 // where the log ended when it took that hold
	polls   int
	until   int64 // when the hold lapses, once no poll is open
}

// client returns the record of an ID, which may be new.
func (s *shell) client(id string) *client {
	c := &client{id: id}
	if i := slices.IndexFunc(s.clients, func(c *client) bool { return c.id == id }); i >= 0 {
		c = s.clients[i]
		s.clients = slices.Delete(s.clients, i, i+1)
	} else if len(s.clients) >= maxClients {
		// One that has never typed has nothing to lose.
		i = max(slices.IndexFunc(s.clients, func(c *client) bool { return c.sequence == 0 && c.polls == 0 }), 0)
		s.clients = slices.Delete(s.clients, i, i+1)
	}
	s.clients = append(s.clients, c)
	return c
}

func (c *client) accept(s *shell, size int) {
	c.sequence++
	if c.unacked += size + inputWeight; c.unacked >= promptAck {
		s.terminal.Changed.Wake()
	}
}

func (c *client) holds(now int64) bool { return c.holding && (c.polls > 0 || now < c.until) }

// hold keeps the guest from overwriting what a client has yet to render.
func (s *shell) hold(c *client, place uint64) {
	now, log := s.m.k.Now(), &s.terminal.Output
	full := c.limit() <= log.End()
	if !c.holds(now) || place < c.place {
		c.holding, c.joined = true, log.End()
	}
	c.place, c.until = min(max(place, log.Start()), log.End()), now+int64(holdTime)
	if full {
		s.terminal.Flow()
	}
}

// limit lets the guest go on while a new reader replays, as far as the log allows.
func (c *client) limit() uint64 {
	return min(max(c.place, c.joined)+lead, c.place+kernel.Scrollback)
}

// limit is the terminal's Limit.
func (s *shell) limit() (offset uint64, until int64) {
	end := s.terminal.Output.End()
	offset = end + kernel.Scrollback
	for _, c := range s.clients {
		if !c.holding {
			continue
		}
		if c.limit() <= end {
			now := s.m.k.Now()
			if c.holding = c.holds(now); !c.holding {
				continue
			}
			until = kernel.Earliest(until, max(c.until, now+int64(time.Second)))
		}
		offset = min(offset, c.limit())
	}
	return offset, until
}

func (m *Machine) detachShell(ctx context.Context, r *machine.DetachShell) error {
	return m.onShell(ctx, r.ShellId, 0, func(_ *kernel.Waiter, s *shell) error {
		s.client(r.ClientId).holding = false
		s.terminal.Flow()
		return nil
	})
}
