#include <errno.h>
#include <pthread.h>
#include <signal.h>

int pthread_kill(pthread_t thread, int sig)
{
	return raise(sig) ? errno : 0;
}
