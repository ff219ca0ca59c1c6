package launch

import (
	"strings"
	"sync"
)

// Text collects output that one goroutine writes while others read it.
type Text struct {
	mu  sync.Mutex
	all strings.Builder
}

func (t *Text) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.all.Write(p)
}

func (t *Text) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.all.String()
}
