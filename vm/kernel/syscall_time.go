package kernel

import "dormouse/vm/linux"

// expired reports whether the call's deadline, if it has one, has passed. If
// not, the process will be woken when it does.
func (p *Process) expired() bool {
	if p.deadline != 0 && p.k.Now() >= p.deadline {
		return true
	}
	p.waiter.Until(p.deadline)
	return false
}

func (p *Process) loadDuration(addr uint32) (int64, error) {
	var t linux.Timespec
	if err := p.load(addr, &t); err != nil {
		return 0, err
	}
	return t.Duration()
}

// setTimeout gives the call a deadline, on its first attempt, unless the address is null.
func (p *Process) setTimeout(addr uint32) error {
	if p.deadline != 0 || addr == 0 {
		return nil
	}
	duration, err := p.loadDuration(addr)
	if err == nil {
		p.deadline = p.k.After(duration)
	}
	return err
}

func (p *Process) storeTimeLeft(addr uint32) error {
	return p.storeIf(addr, linux.NewTimespec(max(p.deadline-p.k.Now(), 0)))
}

// epoch returns when a clock that can be slept on read zero.
func (k *Kernel) epoch(clock int) (int64, error) {
	switch clock {
	case linux.CLOCK_REALTIME, linux.CLOCK_REALTIME_COARSE:
		return 0, nil
	case linux.CLOCK_MONOTONIC, linux.CLOCK_MONOTONIC_RAW, linux.CLOCK_MONOTONIC_COARSE, linux.CLOCK_BOOTTIME:
		return k.bootTime, nil
	}
	return 0, linux.EINVAL
}

func (p *Process) clock(clock int) (int64, error) {
	if clock == linux.CLOCK_PROCESS_CPUTIME_ID || clock == linux.CLOCK_THREAD_CPUTIME_ID {
		return p.cpuTime(), nil
	}
	epoch, err := p.k.epoch(clock)
	return p.k.Now() - epoch, err
}

func sysClockGettime(p *Process, a args) (int64, error) {
	now, err := p.clock(a.int(0))
	if err != nil {
		return 0, err
	}
	return 0, p.copyOut(a.u32(1), le.AppendUint64(le.AppendUint64(p.scratch[:0], uint64(now/1e9)), uint64(now%1e9)))
}

func sysClockGetres(p *Process, a args) (int64, error) {
	if _, err := p.clock(a.int(0)); err != nil {
		return 0, err
	}
	return 0, p.storeIf(a.u32(1), linux.NewTimespec(1))
}

func sysGettimeofday(p *Process, a args) (int64, error) {
	return 0, p.storeIf(a.u32(0), linux.NewTimeval(p.k.Now()))
}

func sysNanosleep(p *Process, a args) (int64, error) {
	return sysClockNanosleep(p, args{linux.CLOCK_MONOTONIC, 0, a[0], a[1]})
}

func sysClockNanosleep(p *Process, a args) (int64, error) {
	absolute := a.u32(1)&linux.TIMER_ABSTIME != 0
	if p.deadline == 0 {
		epoch, err := p.k.epoch(a.int(0))
		if err != nil {
			return 0, err
		}
		duration, err := p.loadDuration(a.u32(2))
		if err != nil {
			return 0, err
		}
		if absolute {
			duration -= p.k.Now() - epoch
		}
		p.deadline = p.k.After(max(duration, 0))
	}
	if p.expired() {
		return 0, nil
	}
	if p.interrupted() && !absolute {
		if err := p.storeTimeLeft(a.u32(3)); err != nil {
			return 0, err
		}
	}
	return 0, p.awaitHandler()
}

func sysGetitimer(p *Process, a args) (int64, error) {
	if a.int(0) != linux.ITIMER_REAL {
		return 0, linux.EINVAL
	}
	timer := linux.Itimerval{Interval: linux.NewTimeval(p.alarm.interval)}
	if p.alarm.due != 0 {
		timer.Value = linux.NewTimeval(max(p.alarm.due-p.k.Now(), 1000))
	}
	return 0, p.storeIf(a.u32(1), &timer)
}

func sysSetitimer(p *Process, a args) (int64, error) {
	var timer linux.Itimerval
	if err := p.load(a.u32(1), &timer); err != nil {
		return 0, err
	}
	due, err := timer.Value.Duration()
	interval, intervalErr := timer.Interval.Duration()
	if err != nil || intervalErr != nil {
		return 0, linux.EINVAL
	}
	if _, err := sysGetitimer(p, args{a[0], a[2]}); err != nil {
		return 0, err
	}
	if due != 0 {
		due = p.k.After(due)
	}
	p.setAlarm(due, interval)
	return 0, nil
}

func sysTimes(p *Process, a args) (int64, error) {
	ticks := []int32{int32(p.cpuTime() / linux.Tick), 0, int32(p.childrenCPU / linux.Tick), 0}
	return (p.k.Now() - p.k.bootTime) / linux.Tick & (1<<31 - 1), p.storeIf(a.u32(0), ticks)
}
