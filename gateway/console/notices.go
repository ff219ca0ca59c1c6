package console

import (
	"fmt"
	"os"
	"time"

	"dormouse/proto/api"
)

const (
	// replayTime is about how long a shell's whole log takes to draw.
	replayTime = 500 * time.Millisecond
	// readingTime is how long a notice about the past hides part of a full-screen program.
	readingTime = 5 * time.Second

	rolledBack = "the server crashed: the latest output and typing are lost"
)

// notices tell the user what happens to a shell's stream, among its output. The screen's lock guards them.
type notices struct {
	*screen
	onTerminal bool
	redraw     chan struct{} // has room for one request to the program
	covering   bool          // a notice hides the top row of a full-screen program
	owed       bool          // a rollback has not been reported yet
	pending    *time.Timer
}

func (n *notices) reset(reason api.ResetReason) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.onTerminal {
		// A full reset would take the scrollback of the user's own session.
		fmt.Print(n.leaveModes(), "\x1b[H\x1b[2J")
	}
	if reason != api.ResetReason_RESET_REASON_ROLLED_BACK {
		n.say("earlier output is no longer kept")
		return
	}
	// Said now, it would be taken off the screen by the replay that follows.
	n.owed = true
	n.after(replayTime, func() {
		n.owed = false
		if n.say(rolledBack); n.covering {
			n.after(readingTime, n.withdraw)
		} else {
			n.withdraw()
		}
	})
}

func (n *notices) link(lost error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if lost != nil {
		n.say("connection lost; reconnecting")
		return
	}
	if n.owed {
		return
	}
	if !n.alternate {
		n.say("connected again")
	}
	n.withdraw()
}

// close gives the terminal back as it was.
func (n *notices) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending = nil; n.onTerminal {
		fmt.Print(n.leaveModes())
	}
	if n.owed {
		n.say(rolledBack)
	}
}

// after runs f later, under the lock, unless something else is pending by then.
func (n *notices) after(wait time.Duration, f func()) {
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.pending == timer {
			f()
		}
	})
	n.pending = timer
}

func (n *notices) say(text string) {
	text = "[dormouse: " + text + "]"
	// A new line would scroll a full-screen program's drawing.
	if n.covering = n.onTerminal && n.alternate; n.covering {
		drawTopRow(text)
	} else {
		fmt.Fprint(os.Stderr, "\r\n", text, "\r\n")
	}
}

// withdraw has the program draw again what a notice hid or pushed up: its top row, or its prompt.
func (n *notices) withdraw() {
	if n.covering && n.alternate {
		drawTopRow("")
	}
	n.covering = false
	select {
	case n.redraw <- struct{}{}:
	default:
	}
}

// drawTopRow shows text in reverse video, and leaves the cursor and its colours as they were.
func drawTopRow(text string) { fmt.Print("\x1b7\x1b[H\x1b[m\x1b[2K\x1b[7m", text, "\x1b8") }
