package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/prometheus/procfs"
)

func init() {
	register(group{name: "pi", about: "Pi, against the same release on the host's Node", run: pi})
}

// piFooter is the last thing in Pi's first frame.
const piFooter = "(auto)"

func pi(b *bench) {
	stock := b.installPi()
	var stockMiB float64
	stockStart := repeat(10, func() (took time.Duration) {
		took, stockMiB = b.startStockPi(stock)
		return took
	}).median()

	s := b.serve("--idle-time", "0")
	start := func(vm string) { s.open(vm, "pi").until("", piFooter) }
	versus("Pi, to its first frame", repeat(10, func() time.Duration {
		vm := s.create()
		defer s.delete(vm)
		return timed(func() { start(vm) })
	}).median(), stockStart, atMost(0.5))

	// Each VM commits within a second of going quiet.
	settled := func() float64 {
		time.Sleep(2 * time.Second)
		s.settle()
		return s.residentMiB()
	}
	count, before := scaled(40), settled()
	for range count {
		start(s.create())
	}
	each := (settled() - before) / float64(count)
	row("Server RSS per Pi, against Node's RSS", showNumber(each)+" MiB", showNumber(stockMiB)+" MiB", each/stockMiB, "×", atMost(0.35))

	var echoes samples
	for range 3 {
		echoes = append(echoes, echoesWhileStreaming(s.open(s.create(), "pi", "--provider", "mock", "--model", "mock"))...)
	}
	b.inN("Echo while a 6 KB reply streams, p50", echoes.median(), atMost(50))
	b.inN("Echo while a 6 KB reply streams, p95", echoes.percentile(95), atMost(50))
	b.inN("Echo while a 6 KB reply streams, the slowest", echoes.percentile(100), noTarget)
}

// installPi installs the release that the image's is built from, and returns its script.
func (b *bench) installPi() string {
	dir := b.tempDir()
	for _, name := range []string{"package.json", "package-lock.json"} {
		check(os.WriteFile(filepath.Join(dir, name), must(os.ReadFile(filepath.Join("software", "node", name))), 0o644))
	}
	install := b.native(dir, "npm", "ci", "--omit=dev", "--ignore-scripts", "--prefer-offline")
	install.Env = nil // It needs the user's registry settings.
	output(install)
	return filepath.Join(dir, "node_modules", ".bin", "pi")
}

func (b *bench) startStockPi(script string) (took time.Duration, residentMiB float64) {
	cmd := b.native(b.tempDir(), "node", script, "--offline")
	cmd.Env = append(cmd.Env, "HOME="+cmd.Dir, "TERM=xterm-256color")
	var terminal *os.File
	took = timed(func() {
		terminal = must(pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24}))
		buffer := make([]byte, 64<<10)
		screen{next: func() []byte { return buffer[:must(terminal.Read(buffer))] }}.until("", piFooter)
	})
	defer cmd.Wait() //nolint:errcheck // the hang-up ends it
	defer terminal.Close()
	return took, float64(must(must(procfs.NewProc(cmd.Process.Pid)).Stat()).ResidentMemory()) / (1 << 20)
}

// echoesWhileStreaming has the mock model repeat some Markdown, and types until it is done.
func echoesWhileStreaming(pi screen) (times samples) {
	var text strings.Builder
	for i := 1; text.Len() < 6000; i++ {
		fmt.Fprintf(&text, "## Step %d\n\nThe loop in `run%d` reads **each file** once, and then writes what it found to the _log_, so that a "+
			"later pass need not open it again.\n\n- Check the result of call %d.\n- Keep the [old name](https://example.com/%d) for now.\n\n", i, i, i, i)
		if i%8 == 0 {
			fmt.Fprintf(&text, "```js\n%s```\n\n", strings.Repeat("for (const file of files) log.push(read(file, \"utf8\"));\n", 6))
		}
	}
	const end = "Finis"
	pi.until("", piFooter)
	pi.until("\x1b[200~"+text.String()+end+"\x1b[201~\r", "[MOCK")
	next, done := pi.next, false
	pi.next = func() []byte {
		data := next()
		done = done || bytes.Contains(data, []byte(end))
		return data
	}
	for typed := "Z"; !done; typed += "Z" {
		if len(typed) > 60 {
			pi.press("\x15")
			typed = "Z"
		}
		time.Sleep(20 * time.Millisecond)
		times = append(times, timed(func() { pi.until("Z", "\x1b[2K"+typed+"\x1b") }))
	}
	return times
}
