#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <unistd.h>
#include "syscall.h"

/* C can do this here because return addresses are not in memory: the child
 * gets its own copy of them. */
pid_t vfork(void)
{
	return syscall(SYS_clone, CLONE_VM | CLONE_VFORK | SIGCHLD);
}
