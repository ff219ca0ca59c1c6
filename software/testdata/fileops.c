// Makes seeded random file operations on a handful of names, and prints each
// with its result, so that two kernels can be compared line by line.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(...) ((long long[]){__VA_ARGS__})[below(COUNT(((long long[]){__VA_ARGS__})))]

static uint64_t state;
static int files[4] = {-1, -1, -1, -1};
static unsigned char buffer[200000];

static unsigned below(unsigned n)
{
	state = state * 6364136223846793005u + 1442695040888963407u;
	return (state >> 33) % n;
}

// A path never leads out of the folder: ".." only ever follows a name, and links only lead down.
static char *path(char *p, int for_link)
{
	*p = 0;
	for (int depth = PICK(1, 1, 1, 2, 2, 3); depth--;) {
		strcat(p, (char *[]){"a", "b", "c", "d"}[below(4)]);
		if (depth) strcat(p, "/");
	}
	if (!below(12)) strcat(p, (char *[]){"/", "/.", "//", "/.."}[below(for_link ? 1 : 4)]);
	printf(" %s", p);
	return p;
}

static long long number(long long n)
{
	printf(" %lld", n);
	return n;
}

static long long show(long long result)
{
	printf(result < 0 ? " = errno %lld" : " = %lld", result < 0 ? errno : result);
	return result;
}

static void describe(int result, struct stat *s)
{
	if (show(result) < 0) return;
	printf(" mode %o", s->st_mode);
	// Filesystems differ on a folder's size and link count.
	if (!S_ISDIR(s->st_mode)) printf(" size %lld names %d", (long long)s->st_size, (int)s->st_nlink);
}

static void digest(long long length)
{
	uint32_t sum = 0;
	for (long long i = 0; i < length; i++) sum = sum * 31 + buffer[i];
	printf(" sum %x", sum);
}

static int by_name(const struct dirent **a, const struct dirent **b) { return strcmp((*a)->d_name, (*b)->d_name); }

static long long extent(void)
{
	long long near = PICK(0, 0, 10, 1024, 4096, 65536, 131072);
	return number(near + below(3) - (near > 0));
}

static void on_names(void)
{
	char a[32], b[32];
	struct stat s;
	struct dirent **list;
	long long n;
	switch (below(14)) {
	case 0: case 1: printf("mkdir"), show(mkdir(path(a, 0), 0755)); break;
	case 2: printf("rmdir"), show(rmdir(path(a, 0))); break;
	case 3: printf("unlink"), show(unlink(path(a, 0))); break;
	case 4: case 5:
		printf("rename"), path(a, 0), path(b, 0);
		n = syscall(SYS_renameat2, AT_FDCWD, a, AT_FDCWD, b, (int)number(PICK(0, 0, 0, 1, 2)));
		// Versions of Linux differ on whether a closing slash is the first thing to complain of.
		if (a[strlen(a) - 1] == '/' || b[strlen(b) - 1] == '/') errno = 0;
		show(n);
		break;
	case 6: printf("link"), path(a, 0), path(b, 0), show(link(a, b)); break;
	case 7: printf("symlink"), path(a, 1), path(b, 0), show(symlink(a, b)); break;
	case 8: printf("stat"), describe(stat(path(a, 0), &s), &s); break;
	case 9: printf("lstat"), describe(lstat(path(a, 0), &s), &s); break;
	case 10: printf("readlink"), digest(show(readlink(path(a, 0), (char *)buffer, 100))); break;
	case 11:
		printf("chmod"), path(a, 1);
		show(chmod(a, number(PICK(0755, 0755, 0755, 0700, 0644, 0555, 0311, 0))));
		break;
	case 12: printf("truncate"), path(a, 0), show(truncate(a, extent())); break;
	case 13:
		printf("list"), n = show(scandir(path(a, 1), &list, 0, by_name));
		for (int i = 0; i < n; i++) printf(" %s:%d", list[i]->d_name, list[i]->d_type), free(list[i]);
		if (n >= 0) free(list);
	}
}

static void on_files(void)
{
	char a[32];
	struct stat s;
	int *fd = &files[number(below(COUNT(files)))], flags;
	long long length, offset;
	int is_folder = !fstat(*fd, &s) && S_ISDIR(s.st_mode);
	switch (below(10)) {
	case 0: case 1: case 2:
		flags = PICK(O_RDONLY, O_WRONLY, O_RDWR, O_RDWR);
		flags |= PICK(0, O_CREAT, O_CREAT, O_CREAT | O_EXCL, O_CREAT | O_TRUNC, O_DIRECTORY, O_NOFOLLOW, O_APPEND);
		printf(" open %o", flags & ~(O_DIRECTORY | O_NOFOLLOW));
		if (show((flags = open(path(a, 0), flags, 0666)) < 0 ? -1 : 0) == 0) close(*fd), *fd = flags;
		break;
	case 3: case 4:
		printf(" write"), length = extent(), offset = extent();
		memset(buffer, below(255) + 1, length);
		show(below(2) ? write(*fd, buffer, length) : pwrite(*fd, buffer, length, offset));
		break;
	case 5: case 6:
		printf(" read"), length = extent() + 1, offset = extent();
		digest(show(below(2) ? read(*fd, buffer, length) : pread(*fd, buffer, length, offset)));
		break;
	case 7:
		printf(" seek"), offset = extent() - 5, flags = number(below(3));
		if (!is_folder) show(lseek(*fd, offset, flags));
		break;
	case 8: printf(" ftruncate"), show(ftruncate(*fd, extent())); break;
	case 9: printf(" fstat"), describe(fstat(*fd, &s), &s);
	}
}

int main(int argc, char **argv)
{
	state = atoi(argv[1]);
	for (int steps = atoi(argv[2]); steps--; puts(""))
		if (below(5) < 3) on_names();
		else on_files();
}
