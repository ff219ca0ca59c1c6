// The kernel's outbound HTTP service: see "HTTP requests" in docs/abi.md.
#ifndef HTTP_H
#define HTTP_H

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

enum { HTTP_ERROR_SIZE = 1024 };

// http_open starts a request and returns its descriptor. flags may hold O_CLOEXEC and O_NONBLOCK.
static inline int http_open(const void *head, size_t size, int flags) {
	return syscall(502, head, size, flags);
}

// http_end marks the end of the request's body.
static inline int http_end(int fd) {
	return syscall(503, fd);
}

// http_error says why the request failed, in text, which holds HTTP_ERROR_SIZE bytes.
static inline const char *http_error(int fd, char *text) {
	int cause = errno;
	long length = syscall(504, fd, text, HTTP_ERROR_SIZE - 1);
	if (length <= 0)
		return strerror(cause);
	text[length] = '\0';
	return text;
}

#endif
