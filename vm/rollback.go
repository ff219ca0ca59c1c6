package vm

import (
	"slices"

	"dormouse/proto/checkpoint"
)

// rollbacks tells whether a reader of a log has seen bytes that a crash took back.
// Each entry is where the log ended when an epoch began. A final checkpoint is no
// exception: if the answer to its commit was lost, the VM will have carried on.
type rollbacks []*checkpoint.Rollback

const maxRollbacks = 32

func (r rollbacks) add(epoch, end uint64) rollbacks {
	if last := len(r) - 1; last >= 0 && r[last].Offset == end {
		r = r[:last]
	}
	r = append(slices.Clip(r), &checkpoint.Rollback{Epoch: epoch, Offset: end})
	if len(r) > maxRollbacks {
		// Merging the two oldest can only send a reader back when it need not go.
		r = append(rollbacks{{Epoch: r[1].Epoch, Offset: r[0].Offset}}, r[2:]...)
	}
	return r
}

// undid reports whether any of what a generation had sent before an offset is gone.
func (r rollbacks) undid(generation, offset uint64) bool {
	i := slices.IndexFunc(r, func(at *checkpoint.Rollback) bool { return at.Epoch > generation })
	return generation != 0 && i >= 0 && offset > r[i].Offset
}

// history is what tells whether a crash took back something that a command's reader saw.
type history struct {
	epoch     uint64
	sequence  uint64
	rollbacks [2]rollbacks
}

func (h history) save() *checkpoint.History {
	return &checkpoint.History{Epoch: h.epoch, InputSequence: h.sequence, StdoutRollbacks: h.rollbacks[0], StderrRollbacks: h.rollbacks[1]}
}

func restoreHistory(saved *checkpoint.History) history {
	return history{saved.GetEpoch(), saved.GetInputSequence(), [2]rollbacks{saved.GetStdoutRollbacks(), saved.GetStderrRollbacks()}}
}
