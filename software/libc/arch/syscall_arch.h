/* Every argument travels as 64 bits, so offsets need no splitting. */
#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)
#define __scc(x) (sizeof(1 ? (x) : 0ULL) < 8 ? (unsigned long)(x) : (long long)(x))
typedef long long syscall_arg_t;

long long __linux_syscall(int, long long, long long, long long, long long, long long, long long);

static inline long __syscall6(int n, long long a, long long b, long long c, long long d, long long e, long long f)
{
	return __linux_syscall(n, a, b, c, d, e, f);
}

static inline long __syscall5(int n, long long a, long long b, long long c, long long d, long long e)
{
	return __linux_syscall(n, a, b, c, d, e, 0);
}

static inline long __syscall4(int n, long long a, long long b, long long c, long long d)
{
	return __linux_syscall(n, a, b, c, d, 0, 0);
}

static inline long __syscall3(int n, long long a, long long b, long long c)
{
	return __linux_syscall(n, a, b, c, 0, 0, 0);
}

static inline long __syscall2(int n, long long a, long long b)
{
	return __linux_syscall(n, a, b, 0, 0, 0, 0);
}

static inline long __syscall1(int n, long long a)
{
	return __linux_syscall(n, a, 0, 0, 0, 0, 0);
}

static inline long __syscall0(int n)
{
	return __linux_syscall(n, 0, 0, 0, 0, 0, 0);
}

/* These names tell musl that the plain calls already take 64-bit times. */
#define SYS_clock_adjtime64 SYS_clock_adjtime
#define SYS_clock_gettime64 SYS_clock_gettime
#define SYS_clock_nanosleep_time64 SYS_clock_nanosleep
#define SYS_clock_settime64 SYS_clock_settime
#define SYS_futex_time64 SYS_futex
#define SYS_ppoll_time64 SYS_ppoll
#define SYS_pselect6_time64 SYS_pselect6
#define SYS_rt_sigtimedwait_time64 SYS_rt_sigtimedwait
#define SYS_timer_gettime64 SYS_timer_gettime
#define SYS_timer_settime64 SYS_timer_settime
#define SYS_timerfd_gettime64 SYS_timerfd_gettime
#define SYS_timerfd_settime64 SYS_timerfd_settime
#define SYS_utimensat_time64 SYS_utimensat

#define IPC_64 0
