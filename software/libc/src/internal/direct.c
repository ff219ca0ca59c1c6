/* Calls whose structures musl would convert for a 32-bit Linux. Dormouse takes
 * them as they are. */
#define _GNU_SOURCE
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include "syscall.h"

int __fstat(int fd, struct stat *st)
{
	return syscall(SYS_fstat, fd, st);
}

int __fstatat(int fd, const char *restrict path, struct stat *restrict st, int flags)
{
	return syscall(SYS_newfstatat, fd, path, st, flags);
}

off_t __lseek(int fd, off_t offset, int whence)
{
	off_t result = __linux_syscall(SYS_lseek, fd, offset, whence, 0, 0, 0);
	return result < 0 ? __syscall_ret(result) : result;
}

int getitimer(int which, struct itimerval *value)
{
	return syscall(SYS_getitimer, which, value);
}

int setitimer(int which, const struct itimerval *restrict value, struct itimerval *restrict old)
{
	return syscall(SYS_setitimer, which, value, old);
}

int getrusage(int who, struct rusage *usage)
{
	return syscall(SYS_getrusage, who, usage);
}

pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
	return syscall(SYS_wait4, pid, status, options, usage);
}

weak_alias(__fstat, fstat);
weak_alias(__fstatat, fstatat);
weak_alias(__lseek, lseek);
