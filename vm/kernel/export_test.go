package kernel

import (
	"maps"
	"slices"
)

// WASICalls returns the names of WASI's functions.
func WASICalls() []string { return slices.Sorted(maps.Keys(abis[wasiModule])) }

// Sabotage gives a number that no call has a handler with a bug in it.
func Sabotage(number int) {
	Syscalls[number] = Syscall{handler: func(p *Process, _ args) (int64, error) { return int64(p.children[7].pid), nil }}
}
