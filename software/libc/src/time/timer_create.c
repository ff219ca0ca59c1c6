#include <signal.h>
#include <stdint.h>
#include <time.h>
#include "syscall.h"

int timer_create(clockid_t clock, struct sigevent *restrict event, timer_t *restrict timer)
{
	int id;
	if (event && event->sigev_notify == SIGEV_THREAD) return __syscall_ret(-ENOSYS);
	if (syscall(SYS_timer_create, clock, event, &id) < 0) return -1;
	*timer = (timer_t)(intptr_t)id;
	return 0;
}
