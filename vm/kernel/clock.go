package kernel

import (
	"math"
	"time"
)

// Now is the VM's clock, in nanoseconds since 1970. It needs no lock.
func (k *Kernel) Now() int64 {
	return k.clockBase + k.caughtUp.Load() + int64(k.Running())
}

// Running is how long the kernel has run, not counting while its host was suspended.
// Those who must call every so often are timed by it, since they may have been suspended too.
func (k *Kernel) Running() time.Duration { return time.Since(k.clockStart) }

// catchUp moves the clock on to the host's time of day, if it has fallen behind.
// It goes by the monotonic clock, which stands still while a laptop is closed.
func (k *Kernel) catchUp() {
	lag := time.Now().UnixNano() - k.Now()
	if lag < int64(time.Second) {
		return
	}
	k.caughtUp.Add(lag)
	for _, p := range k.processes {
		if p.waiter.poke(); p.wokeAt != 0 {
			p.wokeAt += lag // it was not computing meanwhile
		}
	}
}

// After returns the time when a duration from now is up, or the end of time.
func (k *Kernel) After(duration int64) int64 {
	now := k.Now()
	return now + min(duration, math.MaxInt64-now)
}

// Earliest returns the earlier of two times, where zero means never.
func Earliest(a, b int64) int64 {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// At runs f as Do would, when the VM's clock reaches a time. It needs no lock.
func (k *Kernel) At(when int64, f func(*Waiter) error) *time.Timer {
	return time.AfterFunc(time.Duration(when-k.Now()), func() {
		_ = k.Do(k.ctx, f) // there is nobody to tell
	})
}
