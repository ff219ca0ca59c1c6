package linux

// A Signal is numbered from 1 to NSIG.
type Signal int32

// The signals below the real-time ones.
const (
	SIGHUP Signal = iota + 1
	SIGINT
	SIGQUIT
	SIGILL
	SIGTRAP
	SIGABRT
	SIGBUS
	SIGFPE
	SIGKILL
	SIGUSR1
	SIGSEGV
	SIGUSR2
	SIGPIPE
	SIGALRM
	SIGTERM
	SIGSTKFLT
	SIGCHLD
	SIGCONT
	SIGSTOP
	SIGTSTP
	SIGTTIN
	SIGTTOU
	SIGURG
	SIGXCPU
	SIGXFSZ
	SIGVTALRM
	SIGPROF
	SIGWINCH

	NSIG = 64
)

// Valid reports whether it is a signal's number.
func (s Signal) Valid() bool { return s >= 1 && s <= NSIG }

// Bit returns the set that holds only this signal.
func (s Signal) Bit() SignalSet { return 1 << (s - 1) }

// A SignalSet is sigset_t.
type SignalSet uint64

// Sets of signals that the kernel treats alike.
const (
	Unblockable      SignalSet = 1<<(SIGKILL-1) | 1<<(SIGSTOP-1)
	StopsByDefault   SignalSet = 1<<(SIGSTOP-1) | 1<<(SIGTSTP-1) | 1<<(SIGTTIN-1) | 1<<(SIGTTOU-1)
	IgnoredByDefault SignalSet = 1<<(SIGCHLD-1) | 1<<(SIGCONT-1) | 1<<(SIGURG-1) | 1<<(SIGWINCH-1)
)

// Arguments of rt_sigaction and rt_sigprocmask.
const (
	SIG_DFL = 0
	SIG_IGN = 1

	SA_NOCLDSTOP = 1
	SA_NOCLDWAIT = 2
	SA_NODEFER   = 0x40000000
	SA_RESETHAND = 0x80000000

	SIG_BLOCK   = 0
	SIG_UNBLOCK = 1
	SIG_SETMASK = 2
)

// Values of si_code.
const (
	SI_USER   = 0
	SI_KERNEL = 0x80
	SI_TKILL  = -6

	CLD_EXITED    = 1
	CLD_KILLED    = 2
	CLD_STOPPED   = 5
	CLD_CONTINUED = 6
)

// Sigaction is the kernel's struct sigaction.
type Sigaction struct {
	Handler, Flags uint32
	Mask           SignalSet
}

// Siginfo is the start of siginfo_t, which is SiginfoSize bytes long.
type Siginfo struct {
	Signal           Signal
	_                int32
	Code             int32
	PID, UID, Status int32
}

// SiginfoSize is sizeof(siginfo_t).
const SiginfoSize = 128
