// Command wasi does a little of everything that a user's WASI program might.
package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
	return value
}

func main() {
	switch args := os.Args[2:]; os.Args[1] {
	case "upper":
		must(os.Stdout.Write(bytes.ToUpper(must(io.ReadAll(os.Stdin)))))
	case "move":
		must(0, os.WriteFile(args[1]+".new", must(os.ReadFile(args[0])), 0o644))
		must(0, os.Rename(args[1]+".new", args[1]))
		must(0, os.Remove(args[0]))
	case "list":
		for _, entry := range must(os.ReadDir(args[0])) {
			fmt.Println(entry.Name(), entry.Type())
		}
	case "world":
		start := time.Now()
		time.Sleep(10 * time.Millisecond)
		fmt.Println(os.Getenv("GREETING"), time.Since(start) >= 10*time.Millisecond, rand.Text() != rand.Text())
	case "ask":
		var name string
		fmt.Print("Name? ")
		must(fmt.Scanln(&name))
		fmt.Println("Hello,", name)
	case "spin":
		fmt.Println("spinning")
		for {
		}
	}
}
