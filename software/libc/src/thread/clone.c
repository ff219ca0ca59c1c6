#define _GNU_SOURCE
#include <sched.h>
#include "pthread_impl.h"

/* The child runs on its parent's stack, below this frame, and never returns. */
int __clone(int (*run)(void *), void *stack, int flags, void *arg, ...)
{
	int pid = __syscall(SYS_clone, flags);
	if (pid) return pid;
	__syscall(SYS_exit_group, run(arg));
	__builtin_trap();
}
