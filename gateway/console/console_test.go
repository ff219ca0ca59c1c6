package console

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/gateway/client"
)

func TestReplayLosesItsQuestionsWhereverItIsSplit(t *testing.T) {
	drawn := []string{"é\x1b[1;31m", "\x1b[?1049h\x1b[>4;2m", "\x1b]0;title;?\a", "\x1b[22;2t\x1b[2 q", "\x1b[u", "\x1b]11;#000000\x1b\\", "c[6n"}
	asked := "\x1b[6n\x1b[c\x1b[>c\x1b[?12$p\x1b[>0q\x1b[?u\x1b[?4m\x1b[18t\x1b]11;?\a\x1b]4;1;?\x1b\\\x1b]52;c;aGk=\a\x1bP$qm\x1b\\\x1bP+q436f\x1b\\\x1bZ"
	old := []byte(strings.Join(drawn, asked) + "\x1b[3")
	for size := 1; size <= len(old); size++ {
		var shown bytes.Buffer
		live := &screen{out: &shown}
		for part := range slices.Chunk(old, size) {
			_, err := replay{live}.Write(part)
			require.NoError(t, err)
		}
		_, err := live.Write([]byte("2m\x1b[6n"))
		require.NoError(t, err)
		require.Equal(t, strings.Join(drawn, "")+"\x1b[32m\x1b[6n", shown.String(), "in parts of %d", size)
		require.Contains(t, live.leaveModes(), "\x1b[?1049l")
		require.NotContains(t, live.leaveModes(), "1049")
	}
}

func TestDetachKeys(t *testing.T) {
	var keys Keys
	require.NoError(t, keys.Set("Ctrl-P, ctrl-q"))
	assert.Equal(t, "ctrl-p,ctrl-q", keys.String())

	const typed = "a\x10b\x10\x10\x11never"
	for _, in := range []io.Reader{strings.NewReader(typed), iotest.OneByteReader(strings.NewReader(typed))} {
		passed, err := io.ReadAll(&keyboard{in: in, detach: keys})
		require.ErrorIs(t, err, client.ErrDetached)
		assert.Equal(t, "a\x10b\x10", string(passed))
	}

	require.NoError(t, keys.Set("none"))
	passed, err := io.ReadAll(&keyboard{in: strings.NewReader(typed), detach: keys})
	require.NoError(t, err)
	assert.Equal(t, typed, string(passed))
	assert.ErrorContains(t, keys.Set("alt-x"), `"alt-x" is not a key`)
}

func TestARedrawChangesTheSizeHoweverLateItIsTaken(t *testing.T) {
	master, terminal, err := pty.Open()
	require.NoError(t, err)
	defer master.Close()
	defer terminal.Close()
	require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Cols: 80, Rows: 24}))
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = terminal

	redraw := make(chan struct{})
	sizes := sizes(t.Context(), redraw)
	require.EqualValues(t, 80, (<-sizes).GetCols())
	redraw <- struct{}{}
	time.Sleep(2 * redrawPause)
	require.EqualValues(t, 79, (<-sizes).GetCols())
	require.EqualValues(t, 80, (<-sizes).GetCols())
}
