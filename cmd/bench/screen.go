package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"time"

	"dormouse/gateway/gatewaytest"
	"dormouse/proto/api"
	"dormouse/proto/rpc"
)

// prompt is how an interactive Bash's prompt ends.
const prompt = "$ "

// A screen is a terminal at the far end of a WebSocket, ours or a peer's.
type screen struct {
	press func(keys string)
	next  func() []byte
	close func()
}

// until types the keys, waits for the text, and returns how many bytes came.
func (s screen) until(keys, text string) (count int) {
	if keys != "" {
		s.press(keys)
	}
	want := []byte(text)
	for tail := []byte{}; ; {
		data := s.next()
		count += len(data)
		if tail = append(tail, data...); bytes.Contains(tail, want) {
			return count
		}
		tail = append(tail[:0], tail[max(0, len(tail)-len(want)):]...)
	}
}

// echoes times keys typed at shells' prompts, with pauses in which a server goes quiet, as it does for a person.
// The screens take turns at a line each, so that drift in the machine falls on all.
func echoes(lines int, screens ...screen) []samples {
	times := make([]samples, len(screens))
	for range lines {
		for i, s := range screens {
			s.until("\x15#", "#")
			for range 50 {
				time.Sleep(5 * time.Millisecond)
				times[i] = append(times[i], timed(func() { s.until("a", "a") }))
			}
		}
	}
	for _, s := range screens {
		s.until("\x15#", "#") // erasing may draw the prompt again, which must not be taken for the next one
		s.until("\r", prompt)
	}
	return times
}

// open starts a program on a terminal, Bash if none is given, and attaches to it.
func (s *server) open(vm string, argv ...string) screen {
	place := &api.WatchShellRequest{Vm: vm, ClientId: rand.Text()}
	place.ShellId = must(s.OpenShell(s.b.ctx, &api.OpenShellRequest{Vm: vm, Argv: argv, ClientId: place.ClientId})).Id
	return s.attach(place)
}

// shell opens Bash and waits for its prompt.
func (s *server) shell(vm string) screen {
	screen := s.open(vm)
	screen.until("", prompt)
	return screen
}

// attach connects to a shell over grpc-web, as the page does.
func (s *server) attach(place *api.WatchShellRequest) screen {
	socket := must(gatewaytest.Call(s.b.ctx, s.Addr, rpc.VMService_AttachShell_FullMethodName, s.Token))
	check(socket.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Start{Start: place}}))

	var acked, sequence, generation uint64
	receive := func() []byte {
		var frame api.ShellFrame
		check(socket.Receive(&frame))
		if frame.GetShellExit() != nil {
			check(errors.New("the shell has exited"))
		}
		if status := frame.GetShellStatus(); status != nil {
			generation, sequence = status.Generation, max(sequence, status.InputSequence)
		}
		data := frame.GetShellData()
		if end := data.GetOffset() + uint64(len(data.GetData())); end >= acked+128<<10 {
			acked = end
			check(socket.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Ack{Ack: end}}))
		}
		return data.GetData()
	}
	for generation == 0 {
		receive()
	}
	return screen{
		press: func(keys string) {
			sequence++
			input := &api.ShellInput{Sequence: sequence, Generation: generation, Data: []byte(keys)}
			check(socket.Send(&api.AttachShellRequest{Message: &api.AttachShellRequest_Input{Input: input}}))
		},
		next: receive,
		close: func() {
			check(socket.CloseSend())
			for socket.Receive(&api.ShellFrame{}) == nil {
				continue
			}
			socket.CloseNow() //nolint:errcheck // the server may have closed it first
		},
	}
}
