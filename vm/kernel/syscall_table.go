package kernel

import "dormouse/vm/linux"

// A Syscall is a row of the dispatch table, from which docs/syscalls.md is made.
type Syscall struct {
	Name    string
	handler handler
	// Caveat says how it differs from Linux.
	Caveat string
}

// Syscalls is indexed by number. Any call that it lacks fails with ENOSYS.
var Syscalls [512]Syscall

// The table's handlers lead back to it, through execve, so it cannot be a plain initializer.
func init() {
	abis["linux"] = map[string]handler{"syscall": syscall}
	Syscalls = [len(Syscalls)]Syscall{
		17:  {"getcwd", sysGetcwd, ""},
		23:  {"dup", sysDup, ""},
		24:  {"dup3", sysDup3, ""},
		25:  {"fcntl", sysFcntl, "Descriptors, flags, locks and `F_GETPIPE_SZ`. Deadlocks between locks are not detected."},
		29:  {"ioctl", sysIoctl, "Terminals, `FIONREAD`, `FIONBIO` and `FIOCLEX`."},
		32:  {"flock", sysFlock, ""},
		33:  {"mknodat", sysMknodat, "FIFOs and regular files."},
		34:  {"mkdirat", sysMkdirat, ""},
		35:  {"unlinkat", sysUnlinkat, ""},
		36:  {"symlinkat", sysSymlinkat, ""},
		37:  {"linkat", sysLinkat, "Each name after the first counts as an inode."},
		38:  {"renameat", sysRenameat, ""},
		43:  {"statfs", sysStatfs, ""},
		44:  {"fstatfs", sysFstatfs, ""},
		45:  {"truncate", sysTruncate, ""},
		46:  {"ftruncate", sysFtruncate, ""},
		47:  {"fallocate", sysFallocate, "Mode 0 only."},
		48:  {"faccessat", sysFaccessat, ""},
		49:  {"chdir", sysChdir, ""},
		50:  {"fchdir", sysFchdir, ""},
		52:  {"fchmod", sysFchmod, ""},
		53:  {"fchmodat", sysFchmodat, ""},
		54:  {"fchownat", sysFchownat, "There is one user and one group."},
		55:  {"fchown", sysFchown, "There is one user and one group."},
		56:  {"openat", sysOpenat, "Reading does not update the access time."},
		57:  {"close", sysClose, ""},
		59:  {"pipe2", sysPipe2, ""},
		61:  {"getdents64", sysGetdents64, "Entries come in order of name."},
		62:  {"lseek", sysLseek, "Holes are found to the nearest 64 KiB."},
		63:  {"read", transferring(reads, plainBuffer, false), ""},
		64:  {"write", transferring(writes, plainBuffer, false), ""},
		65:  {"readv", transferring(reads, vectorBuffer, false), ""},
		66:  {"writev", transferring(writes, vectorBuffer, false), ""},
		67:  {"pread64", transferring(reads, plainBuffer, true), ""},
		68:  {"pwrite64", transferring(writes, plainBuffer, true), ""},
		69:  {"preadv", transferring(reads, vectorBuffer, true), ""},
		70:  {"pwritev", transferring(writes, vectorBuffer, true), ""},
		72:  {"pselect6", sysPselect6, ""},
		73:  {"ppoll", sysPpoll, ""},
		78:  {"readlinkat", sysReadlinkat, ""},
		79:  {"newfstatat", sysNewfstatat, ""},
		80:  {"fstat", sysFstat, ""},
		81:  {"sync", sysSync, "Commits a checkpoint of the whole VM."},
		82:  {"fsync", sysFsync, "Commits a checkpoint of the whole VM."},
		83:  {"fdatasync", sysFsync, "Commits a checkpoint of the whole VM."},
		88:  {"utimensat", sysUtimensat, "Times run from 1678 to 2262."},
		93:  {"exit", sysExit, ""},
		94:  {"exit_group", sysExit, ""},
		95:  {"waitid", sysWaitid, ""},
		96:  {"set_tid_address", sysGetpid, "There are no threads."},
		101: {"nanosleep", sysNanosleep, ""},
		102: {"getitimer", sysGetitimer, "`ITIMER_REAL` only."},
		103: {"setitimer", sysSetitimer, "`ITIMER_REAL` only, repeating at most once a millisecond."},
		113: {"clock_gettime", sysClockGettime, "The monotonic clock goes on while the VM sleeps."},
		114: {"clock_getres", sysClockGetres, ""},
		115: {"clock_nanosleep", sysClockNanosleep, ""},
		123: {"sched_getaffinity", sysSchedGetaffinity, ""},
		124: {"sched_yield", sysSchedYield, ""},
		129: {"kill", sysKill, "Real-time signals are not queued."},
		130: {"tkill", sysTkill, ""},
		131: {"tgkill", sysTgkill, ""},
		133: {"rt_sigsuspend", sysSigsuspend, ""},
		134: {"rt_sigaction", sysSigaction, "A trap ends the process whatever its handlers."},
		135: {"rt_sigprocmask", sysSigprocmask, ""},
		136: {"rt_sigpending", sysSigpending, ""},
		137: {"rt_sigtimedwait", sysSigtimedwait, ""},
		140: {"setpriority", sysSetpriority, "One process at a time. It is recorded, and does not affect scheduling."},
		141: {"getpriority", sysGetpriority, "One process at a time."},
		143: {"setregid", settingIDs(2), "There is one group."},
		144: {"setgid", settingIDs(1), "There is one group."},
		145: {"setreuid", settingIDs(2), "There is one user."},
		146: {"setuid", settingIDs(1), "There is one user."},
		147: {"setresuid", settingIDs(3), "There is one user."},
		148: {"getresuid", sysGetresuid, ""},
		149: {"setresgid", settingIDs(3), "There is one group."},
		150: {"getresgid", sysGetresuid, ""},
		153: {"times", sysTimes, "All processor time counts as user time."},
		154: {"setpgid", sysSetpgid, ""},
		155: {"getpgid", sysGetpgid, ""},
		156: {"getsid", sysGetsid, ""},
		157: {"setsid", sysSetsid, ""},
		158: {"getgroups", sysGetgroups, ""},
		160: {"uname", sysUname, ""},
		165: {"getrusage", sysGetrusage, "Processor time and memory only."},
		166: {"umask", sysUmask, ""},
		167: {"prctl", sysPrctl, "Only turning `PR_SET_DUMPABLE` off."},
		169: {"gettimeofday", sysGettimeofday, ""},
		172: {"getpid", sysGetpid, ""},
		173: {"getppid", sysGetppid, "Orphans have parent 1, which is not a process."},
		174: {"getuid", sysGetuid, ""},
		175: {"geteuid", sysGetuid, ""},
		176: {"getgid", sysGetuid, ""},
		177: {"getegid", sysGetuid, ""},
		178: {"gettid", sysGetpid, ""},
		179: {"sysinfo", sysSysinfo, "Memory is the VM's limit."},
		205: {"getpeername", sysGetpeername, "Nothing is a socket. Bash asks, to tell whether sshd started it."},
		220: {"clone", sysClone, "`fork` and `vfork` only."},
		221: {"execve", sysExecve, "WebAssembly and `#!` scripts."},
		223: {"fadvise64", sysFadvise64, "The advice is not used."},
		260: {"wait4", sysWait4, ""},
		261: {"prlimit64", sysPrlimit64, "`CPU`, `FSIZE`, `DATA`, `AS`, `NPROC` and `NOFILE` are enforced."},
		267: {"syncfs", sysFsync, "Commits a checkpoint of the whole VM."},
		276: {"renameat2", sysRenameat2, "`RENAME_NOREPLACE` and `RENAME_EXCHANGE`."},
		278: {"getrandom", sysGetrandom, "Always reads the host's generator."},
		436: {"close_range", sysCloseRange, ""},
		439: {"faccessat2", sysFaccessat2, ""},
		452: {"fchmodat2", sysFchmodat2, ""},
		500: {"start", sysStart, "Our own: see [the guest ABI](abi.md)."},
		501: {"sigtake", sysSigtake, "Our own: see [the guest ABI](abi.md)."},
		502: {"http_open", sysHTTPOpen, "Our own: see [the guest ABI](abi.md)."},
		503: {"http_end", sysHTTPEnd, "Our own: see [the guest ABI](abi.md)."},
		504: {"http_error", sysHTTPError, "Our own: see [the guest ABI](abi.md)."},
	}
}

func syscall(p *Process, a args) (int64, error) {
	if number := a.u32(0); number < uint32(len(Syscalls)) && Syscalls[number].handler != nil {
		return Syscalls[number].handler(p, a[1:])
	}
	return 0, linux.ENOSYS
}
