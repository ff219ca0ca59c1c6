#include_next <errno.h>

#undef errno
extern int errno;
#define errno errno
