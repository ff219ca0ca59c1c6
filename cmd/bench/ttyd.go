package main

import (
	"bufio"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"
)

// ttyd starts the peer on loopback, behind a password of its own, and returns what opens a shell there.
func (b *bench) ttyd(binary, dir string) func() screen {
	login := "bench:" + rand.Text()
	cmd := b.native(dir, binary, "--interface", "127.0.0.1", "--port", "0", "--writable", "--credential", login, "bash", "--norc", "--noprofile")
	cmd.Env = append(cmd.Env, "PS1="+prompt, "HISTFILE=", "LANG=C.UTF-8")
	log := must(cmd.StderrPipe())
	check(cmd.Start())
	b.cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })

	var port string
	for lines := bufio.NewScanner(log); port == ""; _, port, _ = strings.Cut(lines.Text(), "Listening on port: ") {
		if !lines.Scan() {
			check(errors.New("ttyd did not start"))
		}
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // only keeps it from blocking

	token := base64.StdEncoding.EncodeToString([]byte(login))
	options := &websocket.DialOptions{Subprotocols: []string{"tty"}, HTTPHeader: http.Header{"Authorization": {"Basic " + token}}}
	return func() screen {
		socket, _, err := websocket.Dial(b.ctx, "ws://127.0.0.1:"+port+"/ws", options) //nolint:bodyclose // the socket owns it
		check(err)
		socket.SetReadLimit(-1)
		send := func(text string) { check(socket.Write(b.ctx, websocket.MessageBinary, []byte(text))) }
		send(fmt.Sprintf(`{"AuthToken": %q, "columns": 80, "rows": 24}`, token))
		// Terminal bytes are marked with a zero, both ways.
		return screen{
			press: func(keys string) { send("0" + keys) },
			next: func() []byte {
				_, message, err := socket.Read(b.ctx)
				if check(err); len(message) == 0 || message[0] != '0' {
					return nil
				}
				return message[1:]
			},
			close: func() { socket.CloseNow() }, //nolint:errcheck // it is done with
		}
	}
}
