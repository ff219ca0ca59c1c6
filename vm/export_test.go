package vm

import "time"

// SetGrace changes how long a command's output may outlast its program, before the host has machines.
func (h *Host) SetGrace(grace time.Duration) { h.grace = grace }
