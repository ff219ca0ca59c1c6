package kernel

import "dormouse/vm/linux"

// ready returns a descriptor's events, and watches for more.
func (p *Process) ready(fd int) uint16 {
	f, err := p.file(fd)
	if err != nil {
		return linux.POLLNVAL
	}
	events := f.object.poll(&p.waiter, f)
	if events&linux.POLLIN != 0 {
		events |= linux.POLLRDNORM
	}
	if events&linux.POLLOUT != 0 {
		events |= linux.POLLWRNORM
	}
	return events
}

// poll is what ppoll and pselect6 share. scan counts the descriptors that are
// ready, and returns what writes the answer.
func (p *Process) poll(timeout, mask, maskSize uint32, scan func() (int64, func() error, error)) (int64, error) {
	if err := p.setTimeout(timeout); err != nil {
		return 0, err
	}
	if mask != 0 && p.signals.savedMask == nil {
		set, err := p.loadSignalSet(mask, maskSize)
		if err != nil {
			return 0, err
		}
		p.replaceMask(set)
		return 0, errAgain // the new mask may let in a signal that has no handler
	}
	count, answer, err := scan()
	switch {
	case err == nil && count == 0 && p.interrupted():
		_ = p.storeTimeLeft(timeout) // as on Linux, the timeout may be read-only
		return 0, linux.EINTR
	case err == nil && count == 0 && !p.expired():
		return 0, errBlocked
	}
	if p.restoreMask(); err != nil {
		return 0, err
	}
	_ = p.storeTimeLeft(timeout) // likewise
	return count, answer()
}

func sysPpoll(p *Process, a args) (int64, error) {
	const sizeofPollfd = 8
	if uint64(a.u32(1)) > uint64(p.maxDescriptors()) {
		return 0, linux.EINVAL
	}
	return p.poll(a.u32(2), a.u32(3), a.u32(4), func() (count int64, _ func() error, _ error) {
		list := make([]byte, sizeofPollfd*a.int(1))
		if err := p.copyIn(a.u32(0), list); err != nil {
			return 0, nil, err
		}
		for b := list; len(b) > 0; b = b[sizeofPollfd:] {
			var events uint16
			if fd := int32(le.Uint32(b)); fd >= 0 {
				events = p.ready(int(fd)) & (le.Uint16(b[4:]) | linux.POLLERR | linux.POLLHUP | linux.POLLNVAL)
			}
			if le.PutUint16(b[6:], events); events != 0 {
				count++
			}
		}
		return count, func() error { return p.copyOut(a.u32(0), list) }, nil
	})
}

// selectEvents says which events put a descriptor in each of select's sets.
var selectEvents = [3]uint16{linux.POLLIN | linux.POLLHUP | linux.POLLERR, linux.POLLOUT | linux.POLLERR, linux.POLLPRI}

func sysPselect6(p *Process, a args) (int64, error) {
	var mask [2]uint64
	if a.int(0) < 0 {
		return 0, linux.EINVAL
	}
	if a.u32(5) != 0 {
		if err := p.load(a.u32(5), mask[:]); err != nil {
			return 0, err
		}
	}
	limit := min(a.int(0), max(len(p.descriptors), p.maxDescriptors()))
	return p.poll(a.u32(4), uint32(mask[0]), uint32(mask[1]), func() (count int64, _ func() error, _ error) {
		var sets [3][]byte
		for i := range sets {
			if a.u32(1+i) == 0 {
				continue
			}
			sets[i] = make([]byte, (limit+31)/32*4)
			if err := p.copyIn(a.u32(1+i), sets[i]); err != nil {
				return 0, nil, err
			}
			ready, err := p.selectReady(sets[i], limit, selectEvents[i])
			if count += ready; err != nil {
				return 0, nil, err
			}
		}
		return count, func() (err error) {
			for i := 0; i < len(sets) && err == nil; i++ {
				err = p.copyOut(a.u32(1+i), sets[i])
			}
			return err
		}, nil
	})
}

// selectReady leaves in a set only the descriptors that are ready, and counts them.
func (p *Process) selectReady(set []byte, limit int, wanted uint16) (count int64, err error) {
	for fd := range 8 * len(set) {
		var events uint16
		bit := byte(1) << (fd % 8)
		if set[fd/8]&bit != 0 && fd < limit {
			events = p.ready(fd)
		}
		switch {
		case events&linux.POLLNVAL != 0:
			return 0, linux.EBADF
		case events&wanted != 0:
			count++
		default:
			set[fd/8] &^= bit
		}
	}
	return count, nil
}
