//go:build js

package browser

import (
	"runtime"
	"syscall/js"
	"time"
)

// slice is how long guests may keep the Worker from its event loop.
const slice = 4 * time.Millisecond

// A gate lets the Worker take messages. Go returns to the event loop only when every goroutine is
// blocked, so once a slice is over all the busy ones wait here for a message that the gate sent itself.
type gate struct {
	port    js.Value
	opened  chan struct{} // nil unless that message is on its way
	started time.Time
	passes  int
}

func (g *gate) init() {
	channel := js.Global().Get("MessageChannel").New()
	g.port = channel.Get("port1")
	channel.Get("port2").Set("onmessage", js.FuncOf(func(js.Value, []js.Value) any {
		close(g.opened)
		g.opened = nil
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
	switch {
	case g.opened == nil:
		g.opened, g.started = make(chan struct{}), time.Now()
		g.port.Call("postMessage", nil)
	case time.Since(g.started) > slice:
		<-g.opened
	default:
		runtime.Gosched()
	}
}
