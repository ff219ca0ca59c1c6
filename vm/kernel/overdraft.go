package kernel

import "time"

// Dormant reports whether a VM would stay asleep for a while if it were put to
// sleep now, given the two times that Activity returns.
func Dormant(idleSince, wakeAt, now int64) bool {
	return idleSince != 0 && (wakeAt == 0 || wakeAt-now > int64(time.Second))
}

// fits reports whether the host's budget has room for more of a kernel's memory.
//
// Dormant VMs that can be put to sleep count as room, as Linux's page cache does:
// their owner frees them moments later, and nobody should be refused for asking
// faster than that. The overdraft is bounded, in case their commits fail.
func (h *Host) fits(asker *Kernel, bytes int64) bool {
	short := h.Memory() + bytes - h.budget
	if short <= 0 || short > h.budget/2 {
		return short <= 0
	}
	h.evictable.Range(func(key, _ any) bool {
		// Waiting for another kernel's lock could deadlock, and one that is in use is hardly idle.
		if k := key.(*Kernel); k != asker && k.mu.TryLock() {
			if idleSince, wakeAt := k.Activity(); !k.stopped && Dormant(idleSince, wakeAt, k.Now()) {
				short -= k.held
			}
			k.mu.Unlock()
		}
		return short > 0
	})
	return short <= 0
}

// publish lets other kernels look at this one, which from now on needs its lock.
func (k *Kernel) publish() {
	if k.config.Evictable {
		k.host.evictable.Store(k, nil)
	}
}
