package actors

import (
	"sync"

	"dormouse/proto/node"
)

// stirs lets readers of a sleeping VM wait until it wakes or is deleted.
type stirs struct {
	mu      sync.Mutex
	waiting map[string]*stir
}

type stir struct {
	happened chan struct{}
	waiters  int
}

// expect returns a channel that the VM's next stir closes, and a function that ends the wait.
func (s *stirs) expect(id string) (<-chan struct{}, func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.waiting[id]
	if next == nil {
		if s.waiting == nil {
			s.waiting = map[string]*stir{}
		}
		next = &stir{happened: make(chan struct{})}
		s.waiting[id] = next
	}
	next.waiters++
	return next.happened, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if next.waiters--; next.waiters == 0 && s.waiting[id] == next {
			delete(s.waiting, id)
		}
	}
}

func (s *stirs) signal(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if next := s.waiting[id]; next != nil {
		close(next.happened)
		delete(s.waiting, id)
	}
}

// stirred tells every node's readers. If the message is lost, they find out at their next poll.
func (n *Node) stirred(id string) {
	n.stirs.signal(id)
	for _, address := range n.members.peers() {
		n.link.tell(address, &node.Stirred{VmId: id})
	}
}
