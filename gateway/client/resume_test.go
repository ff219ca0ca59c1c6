package client_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/gateway/client"
	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

func TestRunLosesNothingToCutConnections(t *testing.T) {
	s := serve(t)
	c, cuts := s.flaky(2 << 20)
	input := vmtest.Noise(20 << 20)
	var stdout, stderr bytes.Buffer
	exit, err := c.Run(s.ctx, bash("echo once >> runs; cat; echo done >&2; exit 3"),
		client.Stdio{Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr})
	require.NoError(t, err)
	assert.EqualValues(t, 3, exit.Code)
	assert.True(t, bytes.Equal(input, stdout.Bytes()), "%d bytes came back of %d", stdout.Len(), len(input))
	assert.Equal(t, "done\n", stderr.String())
	assert.Equal(t, "once\n", s.bash("cat runs"))
	assert.Greater(t, cuts.Load(), int64(3))
}

func TestCallsWhoseAnswersAreLostHappenOnce(t *testing.T) {
	s := serve(t)
	c, cuts := s.flaky(700)
	req := bash("echo line >> log")
	for i := range 20 {
		_, err := c.Exec(s.ctx, req)
		require.NoError(t, err)
		_, err = c.CreateVM(s.ctx, &api.CreateVMRequest{Name: fmt.Sprint("vm", i)})
		require.NoError(t, err)
	}
	assert.Empty(t, req.RequestId, "the caller's request is left alone")
	assert.Equal(t, "20\n", s.bash("wc -l < log"))
	assert.Greater(t, cuts.Load(), int64(2))
}

// A dialogue is the far end of a command's or a shell's streams.
type dialogue struct {
	t       *testing.T
	in      *io.PipeWriter
	out     *bufio.Reader
	results chan error
	exit    *api.Exit
}

func converse(t *testing.T, run func(in io.Reader, out io.Writer) (*api.Exit, error)) *dialogue {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	t.Cleanup(func() { inW.Close(); outR.Close() })
	d := &dialogue{t: t, in: inW, out: bufio.NewReader(outR), results: make(chan error, 1)}
	go func() {
		var err error
		d.exit, err = run(inR, outW)
		outW.CloseWithError(err)
		d.results <- err
	}()
	return d
}

func (d *dialogue) say(text string) {
	_, err := io.WriteString(d.in, text)
	require.NoError(d.t, err)
}

// hear returns the output up to and with the text.
func (d *dialogue) hear(text string) string {
	d.t.Helper()
	var heard []byte
	for !bytes.HasSuffix(heard, []byte(text)) {
		b, err := d.out.ReadByte()
		require.NoError(d.t, err, "waiting for %q after %q", text, heard[max(0, len(heard)-300):])
		heard = append(heard, b)
	}
	return string(heard)
}

func (d *dialogue) end() error {
	_, _ = io.Copy(io.Discard, d.out)
	return <-d.results
}

func TestRunCarriesOnAcrossARestart(t *testing.T) {
	s := serve(t)
	d := converse(t, func(in io.Reader, out io.Writer) (*api.Exit, error) {
		return s.Run(s.ctx, bash(`while read -r n; do echo $((sum += n)); done`), client.Stdio{Stdin: in, Stdout: out})
	})
	d.say("40\n")
	require.Equal(t, "40\n", d.hear("\n"))
	require.NoError(t, s.Stop())
	d.say("2\n")
	require.NoError(t, s.Restart(s.ctx))
	require.Equal(t, "42\n", d.hear("\n"))
	d.in.Close()
	require.NoError(t, d.end())
	assert.Zero(t, d.exit.Code)
}

func TestJoiningACommandNeverMixesItsInput(t *testing.T) {
	s := serve(t)
	req := bash("tee copy")
	req.RequestId = "shared"
	first := converse(t, func(in io.Reader, out io.Writer) (*api.Exit, error) {
		return s.Run(s.ctx, req, client.Stdio{Stdin: in, Stdout: out})
	})
	var want string
	for i := range 12 {
		want += fmt.Sprintln(i)
		first.say(fmt.Sprintln(i))
		first.hear("\n")
	}

	_, err := s.Run(s.ctx, req, client.Stdio{Stdin: bytes.NewReader(vmtest.Noise(8 << 20))})
	require.Equal(t, codes.FailedPrecondition, status.Code(err), err)
	watcher := converse(t, func(_ io.Reader, out io.Writer) (*api.Exit, error) {
		return s.Run(s.ctx, req, client.Stdio{Stdout: out})
	})
	watcher.hear(want)

	first.say("last\n")
	first.in.Close()
	require.NoError(t, first.end())
	require.NoError(t, watcher.end())
	assert.Equal(t, want+"last\n", s.bash("cat copy"))
}

func TestRunReportsItsOwnFailures(t *testing.T) {
	s := serve(t)
	_, err := s.Run(s.ctx, bash("cat"), client.Stdio{Stdin: iotest.ErrReader(io.ErrUnexpectedEOF)})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF, "a failed read is not the end of input")

	impatient, err := client.New(client.Config{Addr: s.Addr, Token: s.Token, Patience: 1})
	require.NoError(t, err)
	defer impatient.Close()
	d := converse(t, func(_ io.Reader, out io.Writer) (*api.Exit, error) {
		return impatient.Run(s.ctx, bash("echo started; sleep 1000"), client.Stdio{Stdout: out})
	})
	d.hear("started\n")
	s.Kill()
	assert.Equal(t, codes.Unavailable, status.Code(d.end()))
	assert.Nil(t, d.exit)
}

func TestAServerThatNeverAnsweredFailsAtOnce(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		// Only the first connection is turned away. A client that tried again would hang.
		if conn, err := listener.Accept(); err == nil {
			conn.Close()
		}
	}()
	c, err := client.New(client.Config{Addr: listener.Addr().String(), Token: "any", Patience: 1 << 60})
	require.NoError(t, err)
	defer c.Close()
	_, err = c.ListVMs(t.Context(), &api.ListVMsRequest{})
	assert.Equal(t, codes.Unavailable, status.Code(err))
}

func (s *server) attach(c *client.Client, resets chan<- api.ResetReason) *dialogue {
	shell, err := s.OpenShell(s.ctx, &api.OpenShellRequest{Vm: vm})
	require.NoError(s.t, err)
	d := converse(s.t, func(in io.Reader, out io.Writer) (*api.Exit, error) {
		return c.Attach(s.ctx, &api.WatchShellRequest{Vm: vm, ShellId: shell.Id},
			client.Terminal{Input: in, Output: out, OnReset: func(why api.ResetReason) { resets <- why }})
	})
	d.hear("$ ")
	return d
}

func TestAttachLosesNothingToCutsAndRestarts(t *testing.T) {
	s := serve(t)
	c, cuts := s.flaky(600 << 10)
	resets := make(chan api.ResetReason, 100)
	d := s.attach(c, resets)

	d.say("x=42; seq 600000\r")
	d.hear("1\r\n2\r\n")
	var want strings.Builder
	for i := 3; i <= 600000; i++ {
		fmt.Fprintf(&want, "%d\r\n", i)
	}
	heard := d.hear("\n300000\r\n")
	require.NoError(t, s.Restart(s.ctx))
	heard += d.hear("\n600000\r\n")
	assert.True(t, want.String() == heard, "%d bytes came of %d", len(heard), want.Len())
	assert.Greater(t, cuts.Load(), int64(2))

	d.say("exit $x\r")
	require.NoError(t, d.end())
	assert.EqualValues(t, 42, d.exit.Code)
	assert.Empty(t, resets)
}

func TestAttachReportsARollback(t *testing.T) {
	s := serve(t)
	resets := make(chan api.ResetReason, 100)
	d := s.attach(s.Client, resets)
	d.say("x=42; echo set-$x\r")
	d.hear("set-42")
	s.bash("touch committed")

	// The crash has to come before the VM's next commit, which on a slow machine it may not.
	for len(resets) == 0 {
		d.say("echo $((6*9))\r")
		d.hear("54\r\n")
		s.Kill()
		require.NoError(t, s.Restart(s.ctx))
		lateComer := &api.WriteShellRequest{Vm: vm, Input: &api.ShellInput{Data: []byte("\x15echo back-$x\r")}}
		shells, err := s.ListShells(s.ctx, &api.ListShellsRequest{Vm: vm})
		require.NoError(t, err)
		lateComer.ShellId = shells.Shells[0].Id
		_, err = s.WriteShell(s.ctx, lateComer)
		require.NoError(t, err)
		d.hear("back-42")
	}
	assert.Equal(t, api.ResetReason_RESET_REASON_ROLLED_BACK, <-resets)
	d.say("echo again-$x\r")
	d.hear("again-42")
}

func TestPatienceStartsAgainOnceAShellHasAnswered(t *testing.T) {
	s := serve(t)
	flaky, cuts := s.flaky(1 << 20)
	// With this little patience, a second failure in one outage is the end.
	c, err := client.New(client.Config{Addr: flaky.URL(), Token: s.Token, Patience: 1})
	require.NoError(t, err)
	defer c.Close()
	d := s.attach(c, nil)
	d.say("seq 1000000\r")
	d.hear("\n1000000\r\n")
	assert.Greater(t, cuts.Load(), int64(2))
}

func TestDetachingDeliversWhatWasTypedAndLeavesTheShell(t *testing.T) {
	s := serve(t)
	d := s.attach(s.Client, nil)
	d.say("touch typed\r")
	d.in.CloseWithError(client.ErrDetached)
	require.ErrorIs(t, d.end(), client.ErrDetached)
	s.bash("until [ -e typed ]; do sleep 0.01; done")
	shells, err := s.ListShells(s.ctx, &api.ListShellsRequest{Vm: vm})
	require.NoError(t, err)
	assert.Nil(t, shells.Shells[0].Exit)
}
