//go:build js

package browser

import (
	"runtime"
	"sync"
	"syscall/js"
	"time"
)

// slice is how long guests may keep the Worker from its event loop.
const slice = 4 * time.Millisecond

// A gate lets the Worker take messages. Go returns to the event loop only when every goroutine is
// blocked, so once a slice is over all the busy ones wait here for a message that the gate sent itself.
type gate struct {
	channel js.Value
	posted  bool // that message is on its way
	started time.Time
	passes  int

	mu     sync.Mutex
	opened sync.Cond
}

func (g *gate) init() {
	g.channel, g.opened.L = js.Global().Get("MessageChannel").New(), &g.mu
	g.channel.Get("port2").Set("onmessage", js.FuncOf(func(js.Value, []js.Value) any {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.posted = false
		g.opened.Broadcast()
		return nil
	}))
}

// pass is for work that comes in small steps. Reading the clock costs as much as one of them.
func (g *gate) pass() {
	if g.passes++; g.passes%64 == 0 {
		g.yield()
	}
}

// yield lets other goroutines run, and the event loop if that is due.
func (g *gate) yield() {
	g.mu.Lock()
	post, wait := !g.posted, g.posted && time.Since(g.started) > slice
	if post {
		g.posted, g.started = true, time.Now()
	} else if wait {
		g.opened.Wait()
	}
	g.mu.Unlock()
	if post {
		g.channel.Get("port1").Call("postMessage", nil)
	} else if !wait {
		runtime.Gosched()
	}
}
