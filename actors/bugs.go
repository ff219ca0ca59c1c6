package actors

import (
	"fmt"
	"runtime/debug"
	"strings"

	"dormouse/vm/status"
)

// A bug must not end a server that holds other VMs. So all work for one VM defers activation.contain, and the
// node's own background work defers Node.survive. The kernel and the gateway do the same for their goroutines.

// contain turns a panic into an error, and ends the activation. The VM returns from its last checkpoint.
func (a *activation) contain(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	*err = errCrashed(fmt.Errorf("panic: %v", cause))
	a.node.complain("a VM met a bug", a.id, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	select {
	case a.bug <- *err:
	default:
	}
}

// errCrashed is what a caller is told of a crash. The log has the stack.
func errCrashed(cause error) error {
	summary, _, _ := strings.Cut(cause.Error(), "\n")
	return status.Errorf(status.Internal, "the VM crashed, and is back at its last checkpoint: %s", summary)
}

// survive logs a panic, and lets the goroutine's caller carry on.
func (n *Node) survive() {
	if cause := recover(); cause != nil {
		n.log.Error("a background task met a bug", "panic", cause, "stack", string(debug.Stack()))
	}
}
