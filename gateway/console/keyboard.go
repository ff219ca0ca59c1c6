package console

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"dormouse/gateway/client"
)

// Keys is a sequence of key presses. As a flag it is written like "ctrl-p,ctrl-q", or "none".
type Keys []byte

// Set parses the flag.
func (k *Keys) Set(text string) error {
	*k = nil
	if strings.EqualFold(text, "none") {
		return nil
	}
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		control, isControl := strings.CutPrefix(strings.ToUpper(name), "CTRL-")
		switch {
		case len(name) == 1:
			*k = append(*k, name[0])
		case isControl && len(control) == 1 && '@' <= control[0] && control[0] <= '_':
			*k = append(*k, control[0]-'@')
		default:
			return fmt.Errorf("%q is not a key: write a character, or ctrl- and a letter or one of @[\\]^_", name)
		}
	}
	return nil
}

func (k *Keys) String() string {
	var names []string
	for _, key := range *k {
		if key < ' ' {
			names = append(names, "ctrl-"+strings.ToLower(string(rune(key+'@'))))
		} else {
			names = append(names, string(rune(key)))
		}
	}
	return strings.Join(names, ",")
}

// Type names the flag's value in help.
func (*Keys) Type() string { return "keys" }

// A keyboard passes on what is typed, up to the detach keys.
type keyboard struct {
	in     io.Reader
	detach Keys
	mute   bool   // a viewer's keys go nowhere
	held   []byte // may be the start of the detach keys
}

func (k *keyboard) Read(p []byte) (int, error) {
	n := copy(p, k.held)
	more, err := k.in.Read(p[n:])
	typed := p[:n+more]
	k.held = k.held[:0]

	if before, _, found := bytes.Cut(typed, k.detach); found && len(k.detach) > 0 {
		typed, err = before, client.ErrDetached
	} else {
		for hold := len(k.detach) - 1; hold > 0; hold-- {
			if rest, found := bytes.CutSuffix(typed, k.detach[:hold]); found {
				typed, k.held = rest, append(k.held, k.detach[:hold]...)
				break
			}
		}
	}
	if k.mute {
		return 0, err
	}
	return len(typed), err
}
