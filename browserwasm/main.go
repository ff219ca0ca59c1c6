//go:build js

// Browserwasm is the kernel of the in-tab mode. It runs in the Worker that
// frontend/src/tab/worker.ts sets up, and serves the API to the page.
package main

import (
	"context"
	"runtime/debug"
	"syscall/js"

	"dormouse/browserwasm/browser"
	"dormouse/vm"
)

// memoryBudget keeps all of a tab's VMs well within the 4 GiB that the kernel's own memory can reach.
const memoryBudget = 2 << 30

func main() {
	// The collector shares the one thread with the guests, so it should run seldom while the heap is small.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(memoryBudget)

	worker := js.Global().Get("dormouse")
	img, err := openImage(context.Background(), worker)
	if err != nil {
		worker.Call("fail", err.Error())
		return
	}
	host := vm.NewHost(vm.HostConfig{
		Engine: browser.New(worker.Get("engine")), Image: img, Network: fetcher{}, CPUs: 1, MemoryBudget: memoryBudget,
	})
	listen(worker, (&tab{host, map[string]*machine{}}).methods())
	select {}
}
