// Bindings for files and descriptors, terminals and HTTP requests among them.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "host.h"
#include "http.h"

SYSCALL(open, open(a[0].text, a[1].number | O_CLOEXEC, (mode_t)a[2].number))
SYSCALL(close, close(a[0].number))
SYSCALL(read, a[2].number < 0 ? read(a[0].number, a[1].bytes, a[1].length) : pread(a[0].number, a[1].bytes, a[1].length, a[2].number))
SYSCALL(write, a[2].number < 0 ? write(a[0].number, a[1].bytes, a[1].length) : pwrite(a[0].number, a[1].bytes, a[1].length, a[2].number))
SYSCALL(fsync, fsync(a[0].number))
SYSCALL(ftruncate, ftruncate(a[0].number, a[1].number))
SYSCALL(fchmod, fchmod(a[0].number, a[1].number))
SYSCALL(fchown, fchown(a[0].number, a[1].number, a[2].number))
SYSCALL(access, access(a[0].text, a[1].number))
SYSCALL(chmod, chmod(a[0].text, a[1].number))
SYSCALL(chown, chown(a[0].text, a[1].number, a[2].number))
SYSCALL(lchown, lchown(a[0].text, a[1].number, a[2].number))
SYSCALL(mkdir, mkdir(a[0].text, a[1].number))
SYSCALL(rmdir, rmdir(a[0].text))
SYSCALL(unlink, unlink(a[0].text))
SYSCALL(rename, rename(a[0].text, a[1].text))
SYSCALL(link, link(a[0].text, a[1].text))
SYSCALL(symlink, symlink(a[0].text, a[1].text))
SYSCALL(chdir, chdir(a[0].text))
SYSCALL(umask, umask(a[0].number))
SYSCALL(isatty, isatty(a[0].number))
SYSCALL(setNonblocking, fcntl(a[0].number, F_SETFL, O_NONBLOCK))
SYSCALL(poll, poll((struct pollfd *)a[0].bytes, a[0].length / sizeof(struct pollfd), a[1].number))
SYSCALL(httpOpen, http_open(a[0].bytes, a[0].length, O_CLOEXEC | O_NONBLOCK))
SYSCALL(httpEnd, http_end(a[0].number))

BINDING(httpError) {
	char text[HTTP_ERROR_SIZE];
	return JS_NewString(ctx, http_error(a[0].number, text));
}

static struct timespec to_timespec(double seconds) {
	time_t whole = seconds - (seconds < (time_t)seconds);
	// Microseconds are as fine as a double holds today's times.
	long micro = (seconds - whole) * 1e6 + 0.5;
	return (struct timespec){.tv_sec = whole + micro / 1000000, .tv_nsec = micro % 1000000 * 1000};
}

#define TIMES ((struct timespec[]){to_timespec(a[1].real), to_timespec(a[2].real)})
SYSCALL(utime, utimensat(AT_FDCWD, a[0].text, TIMES, 0))
SYSCALL(lutime, utimensat(AT_FDCWD, a[0].text, TIMES, AT_SYMLINK_NOFOLLOW))
SYSCALL(futime, futimens(a[0].number, TIMES))

static double milliseconds(struct timespec time) {
	return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static JSValue status(JSContext *ctx, int failed, const struct stat *s) {
	if (failed)
		return result(ctx, -1);
	return NUMBERS(s->st_dev, s->st_mode, s->st_nlink, s->st_uid, s->st_gid, s->st_rdev, s->st_blksize, s->st_ino,
		s->st_size, s->st_blocks, milliseconds(s->st_atim), milliseconds(s->st_mtim), milliseconds(s->st_ctim));
}

BINDING(stat) {
	struct stat s;
	return status(ctx, stat(a[0].text, &s), &s);
}

BINDING(lstat) {
	struct stat s;
	return status(ctx, lstat(a[0].text, &s), &s);
}

BINDING(fstat) {
	struct stat s;
	return status(ctx, fstat(a[0].number, &s), &s);
}

static JSValue path_result(JSContext *ctx, const char *path) {
	return path ? JS_NewString(ctx, path) : result(ctx, -1);
}

BINDING(readlink) {
	char path[PATH_MAX];
	ssize_t length = readlink(a[0].text, path, sizeof path);
	return length < 0 ? result(ctx, -1) : JS_NewStringLen(ctx, path, length);
}

BINDING(realpath) {
	char path[PATH_MAX];
	return path_result(ctx, realpath(a[0].text, path));
}

BINDING(getcwd) {
	char path[PATH_MAX];
	return path_result(ctx, getcwd(path, sizeof path));
}

BINDING(scandir) {
	DIR *dir = opendir(a[0].text);
	if (!dir)
		return result(ctx, -1);
	JSValue entries = JS_NewArray(ctx);
	uint32_t count = 0;
	for (struct dirent *entry; (entry = readdir(dir));) {
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		JSValue pair = strings(ctx, (char *[]){entry->d_name, NULL});
		JS_SetPropertyUint32(ctx, pair, 1, JS_NewInt32(ctx, DTTOIF(entry->d_type)));
		JS_SetPropertyUint32(ctx, entries, count++, pair);
	}
	closedir(dir);
	return entries;
}

BINDING(pipe) {
	int ends[2];
	return pipe2(ends, O_CLOEXEC) ? result(ctx, -1) : NUMBERS(ends[0], ends[1]);
}

BINDING(windowSize) {
	struct winsize size;
	return ioctl(a[0].number, TIOCGWINSZ, &size) ? result(ctx, -1) : NUMBERS(size.ws_col, size.ws_row);
}

// The terminal as it was before raw mode, while raw_fd is in that mode.
static struct termios cooked;
static int raw_fd = -1;

static int leave_raw_mode(void) {
	int fd = raw_fd;
	raw_fd = -1;
	return fd < 0 ? 0 : tcsetattr(fd, TCSADRAIN, &cooked);
}

// Node's raw mode differs from cfmakeraw's in that it keeps output processing.
static int enter_raw_mode(int fd) {
	if (raw_fd < 0 && tcgetattr(fd, &cooked))
		return -1;
	raw_fd = fd;
	struct termios raw = cooked;
	cfmakeraw(&raw);
	raw.c_oflag = cooked.c_oflag | ONLCR;
	return tcsetattr(fd, TCSADRAIN, &raw);
}

SYSCALL(setRawMode, a[1].number ? enter_raw_mode(a[0].number) : leave_raw_mode())

const Binding file_bindings[] = {
	ENTRY(open, "sii"), ENTRY(close, "i"), ENTRY(read, "ibi"), ENTRY(write, "ibi"),
	ENTRY(fsync, "i"), ENTRY(ftruncate, "ii"), ENTRY(fchmod, "ii"), ENTRY(fchown, "iii"),
	ENTRY(access, "si"), ENTRY(chmod, "si"), ENTRY(chown, "sii"), ENTRY(lchown, "sii"),
	ENTRY(mkdir, "si"), ENTRY(rmdir, "s"), ENTRY(unlink, "s"), ENTRY(scandir, "s"),
	ENTRY(rename, "ss"), ENTRY(link, "ss"), ENTRY(symlink, "ss"),
	ENTRY(utime, "sdd"), ENTRY(lutime, "sdd"), ENTRY(futime, "idd"),
	ENTRY(stat, "s"), ENTRY(lstat, "s"), ENTRY(fstat, "i"),
	ENTRY(readlink, "s"), ENTRY(realpath, "s"), ENTRY(getcwd, ""), ENTRY(chdir, "s"), ENTRY(umask, "i"),
	ENTRY(pipe, ""), ENTRY(setNonblocking, "i"), ENTRY(poll, "bi"),
	ENTRY(isatty, "i"), ENTRY(windowSize, "i"), ENTRY(setRawMode, "ii"),
	ENTRY(httpOpen, "b"), ENTRY(httpEnd, "i"), ENTRY(httpError, "i"),
	{0},
};
