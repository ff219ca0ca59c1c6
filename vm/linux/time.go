package linux

import "math"

// Clocks, and arguments of the calls that use them.
const (
	CLOCK_REALTIME           = 0
	CLOCK_MONOTONIC          = 1
	CLOCK_PROCESS_CPUTIME_ID = 2
	CLOCK_THREAD_CPUTIME_ID  = 3
	CLOCK_MONOTONIC_RAW      = 4
	CLOCK_REALTIME_COARSE    = 5
	CLOCK_MONOTONIC_COARSE   = 6
	CLOCK_BOOTTIME           = 7

	TIMER_ABSTIME = 1
	ITIMER_REAL   = 0

	// Tick is the unit of clock_t, in nanoseconds.
	Tick = 1e7
)

// Timespec is struct timespec.
type Timespec struct {
	Sec  int64
	Nsec int32
	_    int32
}

// NewTimespec converts nanoseconds.
func NewTimespec(ns int64) Timespec {
	t := Timespec{Sec: ns / 1e9, Nsec: int32(ns % 1e9)}
	if t.Nsec < 0 {
		t.Sec, t.Nsec = t.Sec-1, t.Nsec+1e9
	}
	return t
}

// Nanoseconds saturates some 292 years from zero.
func (t Timespec) Nanoseconds() (int64, error) {
	const most = math.MaxInt64/1_000_000_000 - 1
	if t.Nsec < 0 || t.Nsec >= 1e9 {
		return 0, EINVAL
	}
	return min(max(t.Sec, -most), most)*1e9 + int64(t.Nsec), nil
}

// Duration is Nanoseconds for a span of time, which cannot be negative.
func (t Timespec) Duration() (int64, error) {
	if t.Sec < 0 {
		return 0, EINVAL
	}
	return t.Nanoseconds()
}

// Timeval is struct timeval.
type Timeval struct {
	Sec  int64
	Usec int32
	_    int32
}

// NewTimeval converts nanoseconds.
func NewTimeval(ns int64) Timeval { return Timeval{Sec: ns / 1e9, Usec: int32(ns % 1e9 / 1e3)} }

// Duration returns it in nanoseconds.
func (t Timeval) Duration() (int64, error) {
	if t.Usec < 0 || t.Usec >= 1e6 {
		return 0, EINVAL
	}
	return Timespec{Sec: t.Sec, Nsec: t.Usec * 1e3}.Duration()
}

// Itimerval is struct itimerval.
type Itimerval struct{ Interval, Value Timeval }
