package console

import (
	"bytes"
	"io"
	"sync"
)

// alternateScreen, followed by h or l, enters or leaves the screen that full-screen programs draw on.
const alternateScreen = "\x1b[?1049"

// A screen passes live output through untouched.
type screen struct {
	out  io.Writer
	held []byte // the unfinished end of a replay

	mu        sync.Mutex // keeps notices out of a write
	recent    []byte     // the last bytes shown, in which a sequence may have begun
	alternate bool
}

func (s *screen) Write(p []byte) (int, error) {
	text := p
	if len(s.held) > 0 {
		text, s.held = append(s.held, p...), nil
	}
	return len(p), s.show(text)
}

func (s *screen) show(text []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := append(s.recent, text...)
	if at := bytes.LastIndex(seen[:max(0, len(seen)-1)], []byte(alternateScreen)); at >= 0 {
		s.alternate = seen[at+len(alternateScreen)] == 'h'
	}
	s.recent = append(seen[:0], seen[max(0, len(seen)-len(alternateScreen)):]...)
	_, err := s.out.Write(text)
	return err
}

// leaveModes returns what undoes a full-screen program's settings: its scrolling region, keys, mouse, cursor and colours.
func (s *screen) leaveModes() string {
	modes := "\x1b7\x1b[r\x1b8" + "\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b>\x1b[>4;m" + "\x1b[?25h\x1b[m"
	// Leaving the alternate screen while not on it would move the cursor.
	if s.alternate {
		s.alternate = false
		return alternateScreen + "l" + modes
	}
	return modes
}
