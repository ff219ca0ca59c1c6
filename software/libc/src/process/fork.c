#include <errno.h>
#include <unistd.h>
#include "libc.h"

static void no_handlers(int who) {}
weak_alias(no_handlers, __fork_handler);

/* With one thread there are no locks to take, and no signals to block meanwhile. */
pid_t fork(void)
{
	__fork_handler(-1);
	pid_t pid = _Fork();
	int saved = errno;
	__fork_handler(!pid);
	errno = saved;
	return pid;
}
