#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>

/* No file here can be spliced. On this error, unlike ENOSYS, programs read instead. */
ssize_t splice(int from, off_t *from_offset, int to, off_t *to_offset, size_t size, unsigned flags)
{
	errno = EINVAL;
	return -1;
}
