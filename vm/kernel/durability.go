package kernel

import "dormouse/vm/blob"

const (
	// commitAfter is how much unsaved file content starts a commit early, and
	// stallAfter how much makes writers wait for it. Together they let a VM's
	// files be larger than memory.
	commitAfter = 32 << 20
	stallAfter  = 128 << 20
)

// durability is how far the store lags behind the kernel.
type durability struct {
	changes uint64 // of any kind
	dirty   bool   // since the last capture
	// An effect is a change that outlasts the process that made it, other than to a file.
	effects        uint64
	durableEffects uint64

	captures  uint64 // the number of the latest
	durable   uint64 // of the latest that was committed
	failed    uint64 // of the latest that was not
	failure   error
	inFlight  int64 // unsaved content in captures since the last commit
	committed Queue
}

// Touch notes a change that the next checkpoint should hold.
func (k *Kernel) Touch() {
	if k.changes++; !k.dirty {
		k.dirty = true
		k.config.Changed()
	}
}

// Affect is Touch for a change that an acknowledgement must wait for.
func (k *Kernel) Affect() {
	k.effects++
	k.Touch()
}

// Changes returns a count of changes, and whether any came after the last capture.
func (k *Kernel) Changes() (count uint64, dirty bool) { return k.changes, k.dirty }

func (k *Kernel) allEffects() uint64 { return k.effects + k.Files.Changes() }

// Affected reports whether a file has changed, or there has been some other
// effect, that is not yet durable.
func (k *Kernel) Affected() bool { return k.allEffects() != k.durableEffects }

// Sync waits until all that has happened so far is durable. The mark starts at
// zero, and must be kept between attempts.
func (k *Kernel) Sync(w *Waiter, mark *uint64) error {
	if *mark == 0 {
		*mark = k.captures + 1
	}
	switch {
	case k.config.Commit == nil || k.durable >= *mark:
		return nil
	case k.failed >= *mark:
		return k.failure
	case k.captures < *mark:
		k.Touch()
		k.config.Commit()
	}
	w.watch(&k.committed)
	return errBusy
}

// Throttle is called before writing to a file.
func (k *Kernel) Throttle(w *Waiter) error {
	unsaved := k.Files.Unsaved()
	if k.config.Commit == nil || unsaved+k.inFlight < commitAfter {
		return nil
	}
	k.account()
	// Every commit scans the processes that ran, so a large one that writes a large file would take
	// time in the product of the two. While the host has room, it gets longer between them.
	slack := max(min(k.memory/2, (k.host.budget-k.host.Memory())/4), 0)
	if unsaved >= commitAfter+slack {
		k.config.Commit()
	}
	if unsaved+k.inFlight < stallAfter+2*slack {
		return nil
	}
	if k.failed > k.durable {
		return k.failure
	}
	w.watch(&k.committed)
	return errBusy
}

// Committed reports how the commit of a capture went. Call it from outside the lock.
func (k *Kernel) Committed(c *Capture, batch *blob.Batch, err error) {
	if err == nil {
		k.blobs.Committed(batch)
	}
	k.Inspect(func() {
		if err == nil {
			k.durable, k.durableEffects, k.inFlight = c.number, c.effects, 0
		} else {
			k.failed, k.failure = c.number, err
			k.Touch()
		}
		k.account()
		k.committed.Wake()
	})
}

// Captures returns how many captures have begun.
func (k *Kernel) Captures() uint64 { return k.captures }
