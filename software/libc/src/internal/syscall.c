/* The one way into the kernel, and the delivery of signals on the way out. */
#include <signal.h>
#include "port.h"
#include "syscall.h"

#define ERESTARTSYS 512

__attribute__((import_module("linux"), import_name("syscall")))
long long __kernel(int, long long, long long, long long, long long, long long, long long);

volatile int __signal_pending;

struct signal_frame {
	void *handler;
	unsigned flags;
	unsigned long long mask;
	siginfo_t info;
};

/* Runs the handlers that are due, and reports whether all had SA_RESTART. */
noinline __attribute__((export_name("__deliver_signals"))) int __deliver_signals(void)
{
	struct signal_frame frame;
	int restart = 1, sig;

	__signal_pending = 0;
	while ((sig = __kernel(SYS_sigtake, __scc(&frame), 0, 0, 0, 0, 0)) > 0) {
		if (!(frame.flags & SA_RESTART)) restart = 0;
		if (frame.flags & SA_SIGINFO) {
			ucontext_t context = {0};
			__builtin_memcpy(&context.uc_sigmask, &frame.mask, sizeof frame.mask);
			((void (*)(int, siginfo_t *, void *))frame.handler)(sig, &frame.info, &context);
		} else {
			((void (*)(int))frame.handler)(sig);
		}
		__kernel(SYS_rt_sigprocmask, SIG_SETMASK, __scc(&frame.mask), 0, sizeof frame.mask, 0, 0);
		__signal_pending = 0;
	}
	return restart;
}

/* This must keep off the C stack: a vfork child returns through it and
 * overwrites whatever its parent had there. */
long long __linux_syscall(int n, long long a, long long b, long long c, long long d, long long e, long long f)
{
	for (;;) {
		long long result = __kernel(n, a, b, c, d, e, f);
		int restart = likely(!__signal_pending) || __deliver_signals();
		if (likely(result != -ERESTARTSYS)) return result;
		if (!restart) return -EINTR;
	}
}
