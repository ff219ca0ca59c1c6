package console

import (
	"regexp"
	"sync"
)

// questions matches the sequences that a terminal answers by typing, and the one that sets its clipboard.
var questions = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:Z` +
		`|\[(?:[?>=]?[0-9;]*[cnx]` + // attributes and status
		`|\??[0-9;]*\$[puw]` + // modes
		`|>[0-9]*q|\?u|\?[0-9;]*[mS]` + // version, keyboard, graphics
		`|(?:1[13-9]|2[01])(?:;[0-9]*)*t)` + // window
		`|\](?:52;[^\a\x1b]*|[0-9;]*;\?(?:;[0-9?]*)*)(?:\a|\x1b\\)` + // clipboard and colours
		`|P[$+]q[^\x1b]*\x1b\\)`) // settings and capabilities
})

// unfinished matches a sequence that the next write will complete.
var unfinished = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[ -?]*|[\]P][^\a\x1b]*\x1b?)?$`)
})

// longestQuestion bounds what is held back.
const longestQuestion = 4096

// A replay writes old output to a screen without its questions, whose answers would be typed at today's program.
type replay struct{ *screen }

func (r replay) Write(p []byte) (int, error) {
	text := append(r.held, p...)
	r.held = nil
	tail := max(0, len(text)-longestQuestion)
	if at := unfinished().FindIndex(text[tail:]); at != nil {
		text, r.held = text[:tail+at[0]], text[tail+at[0]:]
	}
	return len(p), r.show(questions().ReplaceAll(text, nil))
}
