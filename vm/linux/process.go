package linux

// Flags of clone, and options of wait4 and waitid.
const (
	CSIGNAL     = 0xff
	CLONE_VM    = 0x100
	CLONE_VFORK = 0x4000

	WNOHANG    = 1
	WSTOPPED   = 2
	WEXITED    = 4
	WCONTINUED = 8
	WNOWAIT    = 0x1000000

	P_ALL  = 0
	P_PID  = 1
	P_PGID = 2
)

// A WaitStatus is what wait4 reports.
type WaitStatus int32

// Continued is the status of a process that SIGCONT has resumed.
const Continued WaitStatus = 0xffff

// Exited returns the status of a process that called exit.
func Exited(code int) WaitStatus { return WaitStatus(code&0xff) << 8 }

// Killed returns the status of a process that a signal ended.
func Killed(s Signal) WaitStatus { return WaitStatus(s) }

// Stopped returns the status of a process that a signal stopped.
func Stopped(s Signal) WaitStatus { return WaitStatus(s)<<8 | 0x7f }

// Decode returns the si_code and si_status that say the same.
func (w WaitStatus) Decode() (code, status int32) {
	switch {
	case w == Continued:
		return CLD_CONTINUED, int32(SIGCONT)
	case w&0x7f == 0x7f:
		return CLD_STOPPED, int32(w >> 8)
	case w&0x7f != 0:
		return CLD_KILLED, int32(w)
	}
	return CLD_EXITED, int32(w >> 8)
}

// Resources of prlimit64.
const (
	RLIMIT_CPU    = 0
	RLIMIT_FSIZE  = 1
	RLIMIT_DATA   = 2
	RLIMIT_STACK  = 3
	RLIMIT_CORE   = 4
	RLIMIT_NPROC  = 6
	RLIMIT_NOFILE = 7
	RLIMIT_AS     = 9
	RLIM_NLIMITS  = 16

	RLIM_INFINITY = 1<<64 - 1
)

// Rlimit is struct rlimit64.
type Rlimit struct{ Soft, Hard uint64 }

// Rusage is struct rusage.
type Rusage struct {
	User, System Timeval
	MaxRSS       int32
	_            [13]int32
}

// Sysinfo is struct sysinfo.
type Sysinfo struct {
	Uptime            int32
	Loads             [3]uint32
	TotalRAM, FreeRAM uint32
	_                 [4]uint32
	Processes         uint16
	_                 [10]byte
	Unit              uint32
	_                 [8]byte
}

// Utsname is struct utsname.
type Utsname struct {
	System, Node, Release, Version, Machine, Domain [65]byte
}
