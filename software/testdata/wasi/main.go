// Command wasi does a little of everything that a user's WASI program might.
// It imports little, since the race detector makes compiling it slow.
package main

import (
	"io"
	"os"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		println(err.Error())
		os.Exit(3)
	}
	return value
}

func say(text string) { must(os.Stdout.WriteString(text)) }

func main() {
	switch args := os.Args[2:]; os.Args[1] {
	case "twice":
		text := string(must(io.ReadAll(os.Stdin)))
		say(text + text)
	case "move":
		must(0, os.WriteFile(args[1]+".new", must(os.ReadFile(args[0])), 0o644))
		must(0, os.Rename(args[1]+".new", args[1]))
		must(0, os.Remove(args[0]))
	case "list":
		for _, entry := range must(os.ReadDir(args[0])) {
			say(entry.Name() + " " + entry.Type().String() + "\n")
		}
	case "world":
		start := time.Now()
		time.Sleep(10 * time.Millisecond)
		if time.Since(start) >= 10*time.Millisecond {
			say(os.Getenv("GREETING"))
		}
	case "ask":
		say("Name? ")
		line := make([]byte, 100)
		say("Hello, " + string(line[:must(os.Stdin.Read(line))]))
	case "spin":
		say("spinning\n")
		for {
		}
	}
}
