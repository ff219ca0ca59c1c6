#include <signal.h>
#include <unistd.h>
#include "fork_impl.h"
#include "lock.h"
#include "pthread_impl.h"

void __post_Fork(int pid)
{
	UNLOCK(__abort_lock);
}

pid_t _Fork(void)
{
	return syscall(SYS_clone, SIGCHLD);
}
