package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"dormouse/cmd/launch"
	"dormouse/gateway/client"
	"dormouse/proto/api"
)

// TestMain gives the examples a server to find, with a VM named "example".
func TestMain(m *testing.M) {
	data, err := os.MkdirTemp("", "dormouse-")
	check(err)
	defer os.RemoveAll(data)
	server, err := launch.Start(context.Background(), launch.Options{Data: data})
	check(err)
	defer server.Kill()
	check(server.Command(context.Background(), "create", "example").Run())
	check(os.Setenv("DORMOUSE_ADDR", server.Addr))
	check(os.Setenv("DORMOUSE_TOKEN", server.Token))
	m.Run()
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	ctx := context.Background()
	c, err := client.New(client.FromEnvironment())
	check(err)
	defer c.Close()

	vm, err := c.CreateVM(ctx, &api.CreateVMRequest{})
	check(err)
	check(c.Put(ctx, vm.Id, "plan", strings.NewReader("the original\n")))

	// Try something rash in a copy.
	fork, err := c.ForkVM(ctx, &api.ForkVMRequest{Vm: vm.Id})
	check(err)
	done, err := c.Exec(ctx, &api.ExecRequest{Vm: fork.Id, Argv: []string{"rm", "-v", "plan"}})
	check(err)
	fmt.Printf("%s", done.Stdout)

	check(c.Get(ctx, vm.Id, "plan", os.Stdout))
	// Output:
	// removed 'plan'
	// the original
}

func ExampleClient_Run() {
	c, err := client.New(client.FromEnvironment())
	check(err)
	defer c.Close()

	exit, err := c.Run(context.Background(), &api.ExecRequest{Vm: "example", Argv: []string{"sort"}},
		client.Stdio{Stdin: strings.NewReader("tea\nhat\n"), Stdout: os.Stdout, Stderr: os.Stderr})
	check(err)
	fmt.Println("exit code", exit.Code)
	// Output:
	// hat
	// tea
	// exit code 0
}

func ExampleClient_Attach() {
	ctx := context.Background()
	c, err := client.New(client.FromEnvironment())
	check(err)
	defer c.Close()

	shell, err := c.OpenShell(ctx, &api.OpenShellRequest{Vm: "example"})
	check(err)
	exit, err := c.Attach(ctx, &api.WatchShellRequest{Vm: "example", ShellId: shell.Id},
		client.Terminal{Input: strings.NewReader("exit $((6 * 7))\r")})
	check(err)
	fmt.Println("exit code", exit.Code)
	// Output: exit code 42
}
