// Run runs one command in a fresh VM, with no server: the quickest way to try a
// guest program, or to profile one.
//
//	go run ./vm/vmtest/run [-copy FILE]… [-cpuprofile FILE] -- bash -c 'echo hi'
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"

	"dormouse/proto/api"
	"dormouse/vm"
	"dormouse/vm/session"
	"dormouse/vm/vmtest"
)

func main() {
	var files []string
	flag.Func("copy", "a `file` to put in /workspace, executable", func(name string) error {
		files = append(files, name)
		return nil
	})
	profile := flag.String("cpuprofile", "", "a `file` to write a profile to")
	flag.Parse()
	code, err := run(context.Background(), flag.Args(), files, *profile)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func run(ctx context.Context, argv, files []string, profile string) (code int, err error) {
	parts, err := vmtest.Parts()
	if err != nil {
		return 0, err
	}
	m, err := vm.NewHost(parts).Boot(vm.Config{Name: "run", Epoch: 1})
	if err != nil {
		return 0, err
	}
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			return 0, err
		}
		first := &api.WriteFileRequest{File: &api.FileInfo{Path: filepath.Base(name), Mode: new(uint32(0o755))}, Data: data}
		if _, err := session.WriteFile(ctx, m, first, vmtest.Messages[api.WriteFileRequest]()); err != nil {
			return 0, err
		}
	}
	if profile != "" {
		f, err := os.Create(profile)
		if err != nil {
			return 0, err
		}
		if err := pprof.StartCPUProfile(f); err != nil {
			return 0, err
		}
		defer pprof.StopCPUProfile()
	}
	start := &api.ExecStart{Command: &api.ExecRequest{Argv: argv}}
	err = session.ExecStream(ctx, m, start, stdin{}, vmtest.Sink[api.ExecStreamResponse](func(r *api.ExecStreamResponse) error {
		code = int(r.Exit.GetCode())
		_, outErr := os.Stdout.Write(r.Stdout)
		_, errErr := os.Stderr.Write(r.Stderr)
		return errors.Join(outErr, errErr)
	}))
	return code, errors.Join(err, m.Err())
}

type stdin struct{}

func (stdin) Recv() (*api.ExecStreamRequest, error) {
	data := make([]byte, 64<<10)
	n, err := io.ReadAtLeast(os.Stdin, data, 1)
	return &api.ExecStreamRequest{Message: &api.ExecStreamRequest_Input{Input: &api.ExecInput{Data: data[:n]}}}, err
}
