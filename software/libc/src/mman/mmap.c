/* Mappings are blocks of the heap, so the kernel keeps no state for them. A
 * file's mapping is a copy: one that would write to the file is refused. */
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WHOLE_PAGES(n) (((n) + PAGESIZE - 1) & -PAGESIZE)

static struct mapping {
	struct mapping *next;
	char *base;
	char *start, *end; /* what is still mapped */
} *mappings;

static void *fail(int error)
{
	errno = error;
	return MAP_FAILED;
}

static int fill(char *p, size_t size, int fd, off_t offset)
{
	size_t done = 0;
	while (fd >= 0 && done < size) {
		ssize_t n = pread(fd, p + done, size - done, offset + done);
		if (n < 0) return -1;
		if (!n) break;
		done += n;
	}
	memset(p + done, 0, size - done);
	return 0;
}

void *__mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (!size || offset % PAGESIZE) return fail(EINVAL);
	if (size > PTRDIFF_MAX || flags & MAP_FIXED) return fail(ENOMEM);
	if (flags & MAP_SHARED && protection & PROT_WRITE) return fail(ENODEV);
	if (flags & MAP_ANONYMOUS) fd = -1;
	else if (fd < 0) return fail(EBADF);

	size = WHOLE_PAGES(size);
	char *p = aligned_alloc(PAGESIZE, size + sizeof *mappings);
	if (!p) return MAP_FAILED;
	if (fill(p, size, fd, offset)) {
		free(p);
		return fail(errno == EBADF ? EACCES : ENODEV);
	}
	struct mapping *m = (void *)(p + size);
	*m = (struct mapping){mappings, p, p, p + size};
	mappings = m;
	return p;
}

/* A mapping's memory is freed once all of it has been trimmed from its ends. */
int __munmap(void *address, size_t size)
{
	if (!size || (uintptr_t)address % PAGESIZE) return (intptr_t)fail(EINVAL);
	char *start = address, *end = start + WHOLE_PAGES(size);
	for (struct mapping **link = &mappings, *m; (m = *link);) {
		if (start <= m->start && end > m->start) m->start = end;
		else if (start < m->end && end >= m->end) m->end = start;
		if (m->start < m->end) {
			link = &m->next;
		} else {
			*link = m->next;
			free(m->base);
		}
	}
	return 0;
}

weak_alias(__mmap, mmap);
weak_alias(__munmap, munmap);
