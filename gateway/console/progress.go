package console

import (
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// A Progress keeps one line on standard error up to date, if that is a terminal and the work turns out to be long.
type Progress struct {
	// Written counts the bytes that Write has been given.
	Written int64

	verb        string
	start, next time.Time
	visible     bool
	shown       bool
}

// NewProgress starts the clock. The verb is like "copied".
func NewProgress(verb string) *Progress {
	now := time.Now()
	return &Progress{verb: verb, start: now, next: now.Add(500 * time.Millisecond), visible: term.IsTerminal(int(os.Stderr.Fd()))}
}

// HideBeside turns the line off if the data itself passes through a terminal, where the two would mix.
func (p *Progress) HideBeside(data *os.File) {
	p.visible = p.visible && !term.IsTerminal(int(data.Fd()))
}

// Show reports the totals so far.
func (p *Progress) Show(files, bytes int64) {
	if !p.visible || time.Now().Before(p.next) {
		return
	}
	p.next, p.shown = time.Now().Add(100*time.Millisecond), true
	line := p.verb + " " + humanize.IBytes(uint64(bytes))
	if files > 1 {
		line += " in " + humanize.Comma(files) + " files"
	}
	fmt.Fprintf(os.Stderr, "\r%s, %s/s\x1b[K", line, humanize.IBytes(uint64(float64(bytes)/time.Since(p.start).Seconds())))
}

// Write counts bytes, for io.MultiWriter and io.TeeReader.
func (p *Progress) Write(b []byte) (int, error) {
	p.Written += int64(len(b))
	p.Show(1, p.Written)
	return len(b), nil
}

// Clear takes the line away.
func (p *Progress) Clear() {
	if p.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
