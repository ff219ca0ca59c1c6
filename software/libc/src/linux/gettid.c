#define _GNU_SOURCE
#include <unistd.h>

pid_t gettid(void)
{
	return getpid();
}
